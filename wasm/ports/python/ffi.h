/* As much of libffi as ctypes needs to describe data, and to call functions whose arguments and result are all words. */
#ifndef FFI_H
#define FFI_H

#include <stddef.h>
#include <stdint.h>

typedef struct ffi_type {
  size_t size;
  unsigned short alignment, type;
  struct ffi_type **elements;
} ffi_type;

enum {
  FFI_TYPE_VOID, FFI_TYPE_FLOAT, FFI_TYPE_DOUBLE, FFI_TYPE_LONGDOUBLE, FFI_TYPE_UINT8, FFI_TYPE_SINT8, FFI_TYPE_UINT16,
  FFI_TYPE_SINT16, FFI_TYPE_UINT32, FFI_TYPE_SINT32, FFI_TYPE_UINT64, FFI_TYPE_SINT64, FFI_TYPE_STRUCT, FFI_TYPE_POINTER,
};

#define FFI_TYPE(name, c_type, kind) \
  __attribute__((weak)) ffi_type ffi_type_##name = {sizeof(c_type), _Alignof(c_type), FFI_TYPE_##kind}
FFI_TYPE(void, char, VOID);
FFI_TYPE(float, float, FLOAT);
FFI_TYPE(double, double, DOUBLE);
FFI_TYPE(longdouble, long double, LONGDOUBLE);
FFI_TYPE(uchar, uint8_t, UINT8);
FFI_TYPE(schar, int8_t, SINT8);
FFI_TYPE(ushort, uint16_t, UINT16);
FFI_TYPE(sshort, int16_t, SINT16);
FFI_TYPE(uint32, uint32_t, UINT32);
FFI_TYPE(sint32, int32_t, SINT32);
FFI_TYPE(uint64, uint64_t, UINT64);
FFI_TYPE(sint64, int64_t, SINT64);
FFI_TYPE(pointer, void *, POINTER);
#define ffi_type_uint ffi_type_uint32
#define ffi_type_sint ffi_type_sint32
#define ffi_type_ulong ffi_type_uint32
#define ffi_type_slong ffi_type_sint32

typedef uintptr_t ffi_arg;
typedef void ffi_closure;
typedef struct {
  unsigned count;
} ffi_cif;
enum { FFI_OK, FFI_DEFAULT_ABI };

static inline int ffi_prep_cif(ffi_cif *cif, int abi, unsigned count, ffi_type *result, ffi_type **parameters) {
  cif->count = count;
  return FFI_OK;
}

/* Only for a function that this accepts. */
int _ctypes_can_call(void *function, int count);

static inline void ffi_call(ffi_cif *cif, void *function, void *result, void **values) {
  ffi_arg **word = (ffi_arg **)values;
  *(ffi_arg *)result = cif->count == 2 ? ((ffi_arg(*)(ffi_arg, ffi_arg))function)(*word[0], *word[1])
                                       : ((ffi_arg(*)(ffi_arg, ffi_arg, ffi_arg))function)(*word[0], *word[1], *word[2]);
}

#endif
