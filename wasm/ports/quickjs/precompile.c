/* Runs on the build machine: `precompile NAME... ` replaces each script by its bytecode, which is called node:NAME. */
#include <stdio.h>
#include <stdlib.h>
#include "quickjs.h"

int main(int argc, char **argv) {
  JSRuntime *runtime = JS_NewRuntime();
  JSContext *ctx = JS_NewContext(runtime);
  JS_SetMaxStackSize(runtime, 0);
  JS_SetStripInfo(runtime, JS_STRIP_SOURCE);
  for (int i = 1; i < argc; i++) {
    char *source = NULL, name[256];
    size_t size;
    FILE *file = fopen(argv[i], "r");
    ssize_t length = file ? getdelim(&source, &size, 0, file) : -1;
    if (length < 0) return perror(argv[i]), 1;
    snprintf(name, sizeof name, "node:%s", argv[i]);
    JSValue code = JS_Eval(ctx, source, length, name, JS_EVAL_FLAG_COMPILE_ONLY);
    if (JS_IsException(code)) return fprintf(stderr, "%s: %s\n", argv[i], JS_ToCString(ctx, JS_GetException(ctx))), 1;
    uint8_t *bytecode = JS_WriteObject(ctx, &size, code, JS_WRITE_OBJ_BYTECODE);
    file = freopen(argv[i], "w", file);
    if (!file || fwrite(bytecode, 1, size, file) != size || fclose(file)) return perror(argv[i]), 1;
  }
  return 0;
}
