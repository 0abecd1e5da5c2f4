/* What the bridge needs of QuickJS that its public interface lacks. */
#include "quickjs.h"

#define NATIVE(name) JSValue name(JSContext *ctx, JSValueConst this, int argc, JSValueConst *argv)

/* Called as hook(error, frames) to set `error.stack`. Each frame is five entries: function, name, file, line, column. */
extern JSValue stack_hook;

/* The bytes of a typed array or a DataView. Throws and returns NULL for any other value. */
uint8_t *bytes_of(JSContext *ctx, JSValueConst view, size_t *size);
JSValue latin1_string(JSContext *ctx, const uint8_t *bytes, size_t size);

NATIVE(capture_frames);
NATIVE(class_of);
NATIVE(proxy_details);
NATIVE(copy_iterator);
NATIVE(evaluate_module);
NATIVE(decode_utf8);
NATIVE(encode_text);
