/* Starts QuickJS and hands over to packages/node/src/boot.ts. core/native.ts there describes each function. */
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>
#include "bridge.h"

#define LIBRARY "/usr/lib/node/"
/* A third of the recipe's `stackBytes` holds suspended frames, which in the parser are several times the C stack. */
#define SCRIPT_STACK_BYTES (2 << 20)
#define FIRST_COLLECTION_BYTES (8 << 20)

extern char **environ;
static JSValue native;

static JSValue call_hook(JSContext *ctx, const char *name, int argc, JSValue *argv) {
  JSValue hook = JS_GetPropertyStr(ctx, native, name);
  JSValue result = JS_Call(ctx, hook, JS_UNDEFINED, argc, argv);
  JS_FreeValue(ctx, hook);
  for (int i = 0; i < argc; i++) JS_FreeValue(ctx, argv[i]);
  return result;
}

static JSValue evaluate(JSContext *ctx, JSValueConst text, const char *name, int flags) {
  size_t size;
  const char *source = JS_ToCStringLen(ctx, &size, text);
  JSValue result = source ? JS_Eval(ctx, source, size, name, flags) : JS_EXCEPTION;
  JS_FreeCString(ctx, source);
  return result;
}

static char *resolve_import(JSContext *ctx, const char *parent, const char *specifier, void *unused) {
  JSValue url = call_hook(ctx, "onResolve", 2, (JSValue[]){JS_NewString(ctx, specifier), JS_NewString(ctx, parent)});
  if (JS_IsException(url)) return NULL;
  const char *text = JS_ToCString(ctx, url);
  char *copy = text ? js_strdup(ctx, text) : NULL;
  JS_FreeCString(ctx, text);
  JS_FreeValue(ctx, url);
  return copy;
}

static JSModuleDef *load_import(JSContext *ctx, const char *url, void *unused) {
  JSValue source = call_hook(ctx, "onLoad", 1, (JSValue[]){JS_NewString(ctx, url)});
  if (JS_IsException(source)) return NULL;
  JSValue compiled = evaluate(ctx, source, url, JS_EVAL_TYPE_MODULE | JS_EVAL_FLAG_COMPILE_ONLY);
  JS_FreeValue(ctx, source);
  if (JS_IsException(compiled)) return NULL;
  JSModuleDef *module = JS_VALUE_GET_PTR(compiled);
  JS_FreeValue(ctx, compiled); /* the context keeps it */
  JS_FreeValue(ctx, call_hook(ctx, "onMeta", 2, (JSValue[]){JS_GetImportMeta(ctx, module), JS_NewString(ctx, url)}));
  return module;
}

static void track_rejection(JSContext *ctx, JSValueConst promise, JSValueConst reason, JS_BOOL handled, void *unused) {
  JSValue details[] = {JS_DupValue(ctx, promise), JS_DupValue(ctx, reason), JS_NewBool(ctx, handled)};
  JS_FreeValue(ctx, call_hook(ctx, "onRejection", 3, details));
}

static NATIVE(run_script) {
  const char *name = JS_ToCString(ctx, argv[1]);
  int flags;
  JSValue result = !name || JS_ToInt32(ctx, &flags, argv[2]) ? JS_EXCEPTION : evaluate(ctx, argv[0], name, flags);
  JS_FreeCString(ctx, name);
  return flags & JS_EVAL_FLAG_COMPILE_ONLY && !JS_IsException(result) ? (JS_FreeValue(ctx, result), JS_UNDEFINED) : result;
}

static JSValue run_unit(JSContext *ctx, const char *name) {
  char path[256];
  struct stat status;
  snprintf(path, sizeof path, LIBRARY "%s", name);
  int fd = open(path, O_RDONLY | O_CLOEXEC);
  uint8_t *bytes = fd < 0 || fstat(fd, &status) ? NULL : malloc(status.st_size);
  JSValue code = bytes && read(fd, bytes, status.st_size) == status.st_size
                     ? JS_ReadObject(ctx, bytes, status.st_size, JS_READ_OBJ_BYTECODE)
                     : JS_ThrowInternalError(ctx, "cannot load %s: %m", path);
  free(bytes);
  close(fd);
  return JS_IsException(code) ? code : JS_EvalFunction(ctx, code);
}

static NATIVE(load_unit) {
  const char *name = JS_ToCString(ctx, argv[0]);
  JSValue result = name ? run_unit(ctx, name) : JS_EXCEPTION;
  JS_FreeCString(ctx, name);
  return result;
}

static NATIVE(run_jobs) {
  int outcome;
  JSContext *owner;
  while ((outcome = JS_ExecutePendingJob(JS_GetRuntime(ctx), &owner)) > 0) continue;
  return outcome < 0 ? JS_EXCEPTION : JS_UNDEFINED;
}

static JSValue call_first(JSContext *ctx, int argc, JSValueConst *argv) { return JS_Call(ctx, argv[0], JS_UNDEFINED, 0, NULL); }
static NATIVE(enqueue_job) { return JS_EnqueueJob(ctx, call_first, 1, argv) ? JS_EXCEPTION : JS_UNDEFINED; }
static NATIVE(set_stack_hook) { return stack_hook = JS_DupValue(ctx, argv[0]), JS_UNDEFINED; }
static NATIVE(promise_state) { return JS_NewInt32(ctx, JS_PromiseState(ctx, argv[0])); }
static NATIVE(promise_result) { return JS_PromiseResult(ctx, argv[0]); }
static NATIVE(heap_size) { return JS_NewInt64(ctx, (size_t)sbrk(0)); }

static NATIVE(set_zone) {
  const char *zone = JS_IsUndefined(argv[0]) ? NULL : JS_ToCString(ctx, argv[0]);
  zone ? setenv("TZ", zone, 1) : unsetenv("TZ");
  tzset();
  JS_FreeCString(ctx, zone);
  return JS_UNDEFINED;
}

static NATIVE(decode_latin1) {
  size_t size;
  const uint8_t *bytes = bytes_of(ctx, argv[0], &size);
  return bytes ? latin1_string(ctx, bytes, size) : JS_EXCEPTION;
}

static JSValue list_of(JSContext *ctx, char **strings) {
  JSValue list = JS_NewArray(ctx);
  for (int i = 0; strings[i]; i++) JS_SetPropertyUint32(ctx, list, i, JS_NewString(ctx, strings[i]));
  return list;
}

static const JSCFunctionListEntry functions[] = {
    JS_CFUNC_DEF("runScript", 3, run_script),         JS_CFUNC_DEF("loadUnit", 1, load_unit),
    JS_CFUNC_DEF("runJobs", 0, run_jobs),             JS_CFUNC_DEF("enqueueJob", 1, enqueue_job),
    JS_CFUNC_DEF("setStackHook", 1, set_stack_hook),  JS_CFUNC_DEF("captureFrames", 0, capture_frames),
    JS_CFUNC_DEF("promiseState", 1, promise_state),   JS_CFUNC_DEF("promiseResult", 1, promise_result),
    JS_CFUNC_DEF("classOf", 1, class_of),             JS_CFUNC_DEF("proxyDetails", 1, proxy_details),
    JS_CFUNC_DEF("decodeUtf8", 1, decode_utf8),       JS_CFUNC_DEF("decodeLatin1", 1, decode_latin1),
    JS_CFUNC_DEF("encodeText", 2, encode_text),       JS_CFUNC_DEF("heapSize", 0, heap_size),
    JS_CFUNC_DEF("copyIterator", 1, copy_iterator),   JS_CFUNC_DEF("evaluateModule", 1, evaluate_module),
    JS_CFUNC_DEF("setZone", 1, set_zone),             JS_PROP_STRING_DEF("version", CONFIG_VERSION, 0),
};

int main(int argc, char **argv) {
  JSRuntime *runtime = JS_NewRuntime();
  if (runtime) JS_SetGCThreshold(runtime, FIRST_COLLECTION_BYTES);
  JSContext *ctx = runtime ? JS_NewContext(runtime) : NULL;
  if (!ctx) return fputs("node: out of memory\n", stderr), 1;
  JS_SetMaxStackSize(runtime, SCRIPT_STACK_BYTES);
  JS_SetModuleLoaderFunc(runtime, resolve_import, load_import, NULL);
  JS_SetHostPromiseRejectionTracker(runtime, track_rejection, NULL);

  native = JS_NewObject(ctx);
  JS_SetPropertyFunctionList(ctx, native, functions, sizeof functions / sizeof *functions);
  JS_SetPropertyStr(ctx, native, "sys", system_calls(ctx));
  JS_SetPropertyStr(ctx, native, "argv", list_of(ctx, argv));
  JS_SetPropertyStr(ctx, native, "environ", list_of(ctx, environ));

  /* This returns only if the runtime itself fails. */
  JSValue boot = run_unit(ctx, "boot");
  if (!JS_IsException(boot)) JS_Call(ctx, boot, JS_UNDEFINED, 1, &native);
  JSValue failure = JS_GetException(ctx);
  const char *text = JS_ToCString(ctx, JS_IsError(ctx, failure) ? failure : JS_NewString(ctx, "out of memory"));
  fprintf(stderr, "node: %s\n", text ? text : "out of memory");
  return 1;
}
