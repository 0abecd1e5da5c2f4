/* QuickJS, with the few functions that need to see inside it. packages/node/src/core/native.ts describes them. */
#include <sched.h>
#include "quickjs.c"

#include "engine.h"

#define MAX_FRAMES 200
#define HOOK_STACK_BYTES (64 << 10)
#define REPLACEMENT 0xfffd
/* About forty calls of a small function. */
#define UNWIND_EVERY_BYTES (12 << 10)
#define EVALUATED "eval at "

JSValue stack_hook;

/* Yielding moves a process's frames from the engine's stack into its memory, and they come back only one at a time. */
static inline void note_stack_depth(uintptr_t sp) {
  static uintptr_t shallowest;
  if (sp > shallowest) shallowest = sp;
  else if (unlikely(shallowest - sp > UNWIND_EVERY_BYTES)) shallowest = sp, sched_yield();
}

char *name_evaluated(JSContext *ctx) {
  JSFunctionBytecode *code = NULL;
  for (JSStackFrame *frame = ctx->rt->current_stack_frame; frame && !code; frame = frame->prev_frame)
    code = JS_GetFunctionBytecode(frame->cur_func);
  const char *file = code && code->has_debug ? JS_AtomToCString(ctx, code->debug.filename) : NULL;
  char *name = NULL;
  if (file && asprintf(&name, "%s%s", strstart(file, EVALUATED, NULL) ? "" : EVALUATED, file) < 0) name = NULL;
  JS_FreeCString(ctx, file);
  return name;
}

static void push_frame(JSContext *ctx, JSValue frames, int at, JSValueConst function, JSValue file, int line, int column) {
  const char *name = get_func_name(ctx, function);
  JSValue entries[] = {JS_DupValue(ctx, function), JS_NewString(ctx, name ? name : ""), file, JS_NewInt32(ctx, line),
                       JS_NewInt32(ctx, column)};
  JS_FreeCString(ctx, name);
  for (int i = 0; i < 5; i++) JS_DefinePropertyValueUint32(ctx, frames, 5 * at + i, entries[i], JS_PROP_C_W_E);
}

static void push_frames(JSContext *ctx, JSValue frames, int count, JSStackFrame *frame) {
  for (; frame && count < MAX_FRAMES; frame = frame->prev_frame) {
    JSFunctionBytecode *code = JS_GetFunctionBytecode(frame->cur_func);
    BOOL placed = code && code->has_debug;
    int column = 0, line = placed ? find_line_num(ctx, code, frame->cur_pc - code->byte_code_buf - 1, &column) : 0;
    push_frame(ctx, frames, count++, frame->cur_func, placed ? JS_AtomToString(ctx, code->debug.filename) : JS_NULL, line, column);
  }
}

static BOOL describe_error(JSContext *ctx, JSValueConst error, const char *file, int line, int column, int skip) {
  static BOOL describing;
  JSRuntime *rt = ctx->rt;
  if (describing || rt->in_out_of_memory || !JS_IsObject(stack_hook)) return FALSE;
  /* The error may be on its way up already, and the stack may be full. */
  JSValue thrown = rt->current_exception;
  rt->current_exception = JS_UNINITIALIZED;
  rt->stack_limit -= HOOK_STACK_BYTES;
  describing = TRUE;

  JSValue frames = JS_NewArray(ctx);
  if (file) push_frame(ctx, frames, 0, JS_UNDEFINED, JS_NewString(ctx, file), line, column);
  push_frames(ctx, frames, file != NULL, skip ? rt->current_stack_frame->prev_frame : rt->current_stack_frame);
  JSValue outcome = JS_Call(ctx, stack_hook, JS_UNDEFINED, 2, (JSValueConst[]){error, frames});
  JS_FreeValue(ctx, frames);
  JS_FreeValue(ctx, outcome);

  describing = FALSE;
  rt->stack_limit += HOOK_STACK_BYTES;
  JS_FreeValue(ctx, rt->current_exception);
  rt->current_exception = thrown;
  return !JS_IsException(outcome);
}

NATIVE(capture_frames) {
  JSValue frames = JS_NewArray(ctx);
  push_frames(ctx, frames, 0, ctx->rt->current_stack_frame->prev_frame);
  return frames;
}

NATIVE(class_of) {
  if (!JS_IsObject(argv[0])) return JS_UNDEFINED;
  int id = JS_VALUE_GET_OBJ(argv[0])->class_id;
  if (id == JS_CLASS_MODULE_NS) return JS_NewString(ctx, "Module");
  return JS_AtomToString(ctx, id == JS_CLASS_PROXY ? JS_ATOM_Proxy : ctx->rt->class_array[id].class_name);
}

NATIVE(proxy_details) {
  JSProxyData *proxy = JS_GetOpaque(argv[0], JS_CLASS_PROXY);
  return proxy ? js_create_array(ctx, 2, (JSValueConst[]){proxy->target, proxy->handler}) : JS_UNDEFINED;
}

NATIVE(copy_iterator) {
  int id = JS_GetClassID(argv[0]);
  if (id != JS_CLASS_MAP_ITERATOR && id != JS_CLASS_SET_ITERATOR) return JS_UNDEFINED;
  JSMapIteratorData *original = JS_GetOpaque(argv[0], id), *state = js_malloc(ctx, sizeof *state);
  JSValue copy = state ? JS_NewObjectClass(ctx, id) : JS_EXCEPTION;
  if (JS_IsException(copy)) return js_free(ctx, state), copy;
  *state = *original;
  JS_DupValue(ctx, state->obj);
  if (state->cur_record) state->cur_record->ref_count++;
  JS_SetOpaque(copy, state);
  JSValue pair = js_create_array(ctx, 2, (JSValueConst[]){copy, JS_NewBool(ctx, state->kind == JS_ITERATOR_KIND_KEY_AND_VALUE)});
  JS_FreeValue(ctx, copy);
  return pair;
}

NATIVE(evaluate_module) {
  const char *name = JS_ToCString(ctx, argv[0]);
  JSModuleDef *module = name ? js_host_resolve_imported_module(ctx, name, name) : NULL;
  JS_FreeCString(ctx, name);
  if (!module) return JS_EXCEPTION;
  if (module->status == JS_MODULE_STATUS_EVALUATING) return JS_UNDEFINED;
  JSValue promise = JS_EvalFunction(ctx, JS_NewModuleValue(ctx, module));
  if (JS_IsException(promise)) return promise;
  JSValue parts[] = {promise, JS_GetModuleNamespace(ctx, module)};
  JSValue pair = JS_IsException(parts[1]) ? JS_EXCEPTION : js_create_array(ctx, 2, (JSValueConst *)parts);
  for (int i = 0; i < 2; i++) JS_FreeValue(ctx, parts[i]);
  return pair;
}

uint8_t *bytes_of(JSContext *ctx, JSValueConst view, size_t *size) {
  JSObject *object = get_typed_array(ctx, view, JS_GetClassID(view) == JS_CLASS_DATAVIEW);
  if (!object) return NULL;
  if (typed_array_is_detached(ctx, object)) return JS_ThrowTypeErrorDetachedArrayBuffer(ctx), NULL;
  JSTypedArray *array = object->u.typed_array;
  *size = array->length;
  return array->buffer->u.array_buffer->data + array->offset;
}

JSValue latin1_string(JSContext *ctx, const uint8_t *bytes, size_t size) {
  if (size > JS_STRING_LEN_MAX) return JS_ThrowRangeError(ctx, "Invalid string length");
  return js_new_string8_len(ctx, (const char *)bytes, size);
}

/* QuickJS's own decoder swallows the character after a bad byte. This one replaces bytes as the web's does. */
NATIVE(decode_utf8) {
  size_t size;
  const uint8_t *at = bytes_of(ctx, argv[0], &size);
  if (!at) return JS_EXCEPTION;
  if (count_ascii(at, size) == size) return latin1_string(ctx, at, size);
  StringBuffer text;
  if (string_buffer_init(ctx, &text, size)) return JS_EXCEPTION;
  for (const uint8_t *end = at + size; at < end;) {
    uint32_t lead = *at++, point = lead;
    if (lead >= 0x80) {
      int missing = lead < 0xc2 || lead > 0xf4 ? -1 : lead < 0xe0 ? 1 : lead < 0xf0 ? 2 : 3;
      int lowest = lead == 0xe0 ? 0xa0 : lead == 0xf0 ? 0x90 : 0x80;
      int highest = lead == 0xed ? 0x9f : lead == 0xf4 ? 0x8f : 0xbf;
      if (missing > 0) point &= 0x3f >> missing;
      for (; missing > 0 && at < end && *at >= lowest && *at <= highest; missing--, lowest = 0x80, highest = 0xbf)
        point = point << 6 | (*at++ & 0x3f);
      if (missing) point = REPLACEMENT;
    }
    string_buffer_putc(&text, point);
  }
  return string_buffer_end(&text);
}

NATIVE(encode_text) {
  JSValue string = JS_ToString(ctx, argv[0]);
  if (JS_IsException(string)) return string;
  JSString *text = JS_VALUE_GET_STRING(string);
  BOOL latin1 = JS_ToBool(ctx, argv[1]);
  DynBuf bytes;
  js_dbuf_init(ctx, &bytes);
  if (!text->is_wide_char && (latin1 || count_ascii(text->u.str8, text->len) == text->len)) {
    dbuf_put(&bytes, text->u.str8, text->len);
  } else {
    for (int at = 0; at < text->len;) {
      uint8_t unit[UTF8_CHAR_LEN_MAX];
      int point = latin1 ? string_get(text, at++) : string_getc(text, &at);
      if (latin1 || point < 0x80) dbuf_putc(&bytes, point);
      else dbuf_put(&bytes, unit, unicode_to_utf8(unit, is_surrogate(point) ? REPLACEMENT : point));
    }
  }
  JSValue buffer = dbuf_error(&bytes) ? JS_ThrowOutOfMemory(ctx) : JS_NewArrayBufferCopy(ctx, bytes.buf, bytes.size);
  dbuf_free(&bytes);
  JS_FreeValue(ctx, string);
  return buffer;
}
