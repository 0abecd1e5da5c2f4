/* What x86 does with floats and WebAssembly does not. It covers float32 and float64, and all errors but underflow. */
#ifndef X86_FLOATS_H
#define X86_FLOATS_H

#include <float.h>
#include <math.h>
#include <string.h>
#include "numpy/ndarraytypes.h"
#include "numpy/npy_math.h"
#include "numpy/ufuncobject.h"
#include "array_method.h"

static inline npy_int32 to_int32(double x) {
  return x > -0x1p31 - 1 && x < 0x1p31 ? (npy_int32)x : (npy_set_floatstatus_invalid(), NPY_MIN_INT32);
}

static inline npy_int64 to_int64(double x) {
  return x >= -0x1p63 && x < 0x1p63 ? (npy_int64)x : (npy_set_floatstatus_invalid(), NPY_MIN_INT64);
}

static inline npy_uint64 to_uint64(double x) { return x >= 0x1p63 ? to_int64(x - 0x1p63) ^ 1ULL << 63 : to_int64(x); }

static inline float to_float(double x) {
  if (isinf((float)x) && !isinf(x)) npy_set_floatstatus_overflow();
  return x;
}

#define CAST_AS_X86(type, x) \
  ((type)_Generic((type)0, float: to_float(x), double: (x), long double: (x), npy_uint64: to_uint64(x), \
                  npy_int64: to_int64(x), npy_uint32: to_int64(x), default: to_int32(x)))

/* What is among the operands of an operation. */
enum { A_NAN = 1, AN_INFINITY = 2, A_POLE = 4 };

static inline int kind_of(double x) { return isnan(x) ? A_NAN : isinf(x) ? AN_INFINITY : x == 0 ? A_POLE : 0; }

/* An error is a result that is not finite, where the operands do not explain that. */
static inline void raise_flags(double result, int operands) {
  if (isfinite(result) || operands & A_NAN) return;
  if (isnan(result)) npy_set_floatstatus_invalid();
  else if (operands & AN_INFINITY) return;
  else if (operands & A_POLE) npy_set_floatstatus_divbyzero();
  else npy_set_floatstatus_overflow();
}

#define AS_DOUBLE(x) _Generic(x, float: x, double: x, default: 1.0)
#define IS_ZERO(x) _Generic(x, npy_cfloat: 1, npy_cdouble: 1, npy_clongdouble: 1, default: x) == 0
#define RAISE_FLAGS_OF_SCALAR(result, a, b) \
  raise_flags(AS_DOUBLE(result), kind_of(AS_DOUBLE(a)) | kind_of(AS_DOUBLE(b)) | (IS_ZERO(b) ? A_POLE : 0))

struct column {
  char *data;
  npy_intp stride;
  int type;
};

static inline double value_at(struct column column, npy_intp at) {
  const char *value = column.data + at * column.stride;
  return column.type == NPY_DOUBLE ? *(double *)value : column.type == NPY_FLOAT ? *(float *)value : 1;
}

static inline int all_finite(struct column column, npy_intp count) {
  npy_int64 others = 0;
  if (column.type == NPY_DOUBLE && column.stride == sizeof(double))
    for (npy_intp at = 0; at < count; at++) others |= !(fabs(((double *)column.data)[at]) <= DBL_MAX);
  else
    for (npy_intp at = 0; at < count; at++) others |= !isfinite(value_at(column, at));
  return !others;
}

/* Small enough that its results are still in the cache when they are checked. */
#define BLOCK 1024

static inline void run_raising_flags(PyArrayMethod_Context *context, PyUFuncGenericFunction loop, char *const *data,
                                     const npy_intp *dimensions, const npy_intp *strides, void *extra) {
  PyUFuncObject *ufunc = (PyUFuncObject *)context->caller;
  int inputs = ufunc->nin, covered = !ufunc->core_enabled && inputs <= 2 && ufunc->nout <= 2;
  struct column columns[4];
  for (int at = 0; covered && at < ufunc->nargs; at++) {
    int type = context->descriptors[at]->type_num;
    columns[at] = (struct column){data[at], strides[at], type};
    covered = type == NPY_FLOAT || type == NPY_DOUBLE || (at != inputs && PyTypeNum_ISINTEGER(type));
  }
  if (!covered || !strcmp(ufunc->name, "spacing")) return loop((char **)data, dimensions, strides, extra);

  struct column *result = &columns[inputs];
  if (inputs == 2 && result->stride == 0 && result->data == data[0] && dimensions[0] > 1) {
    /* A reduction is not cut into blocks, which would change how it rounds. */
    int operands = kind_of(value_at(*result, 0)) & ~A_POLE;
    loop((char **)data, dimensions, strides, extra);
    if (all_finite(*result, 1)) return;
    for (npy_intp at = 0; at < dimensions[0] && !(operands & A_NAN); at++) operands |= kind_of(value_at(columns[1], at));
    return raise_flags(value_at(*result, 0), strstr(ufunc->name, "divide") ? operands : operands & ~A_POLE);
  }

  int pole = !strcmp(ufunc->name, "log1p") || !strcmp(ufunc->name, "arctanh") ? A_POLE : 0;
  for (npy_intp left = dimensions[0], count; left > 0; left -= count) {
    count = left < BLOCK ? left : BLOCK;
    char *block[4];
    double overwritten[BLOCK];
    struct column operands[2];
    for (int at = 0; at < ufunc->nargs; at++) block[at] = columns[at].data;
    for (int at = 0; at < inputs; at++) {
      operands[at] = columns[at];
      if (block[at] != result->data) continue;
      for (npy_intp index = 0; index < count; index++) overwritten[index] = value_at(columns[at], index);
      operands[at] = (struct column){(char *)overwritten, sizeof(double), NPY_DOUBLE};
    }
    loop(block, &count, strides, extra);
    for (npy_intp at = all_finite(*result, count) ? count : 0; at < count; at++) {
      if (isfinite(value_at(*result, at))) continue;
      int kinds = kind_of(value_at(operands[0], at)) | kind_of(value_at(operands[inputs - 1], at));
      raise_flags(value_at(*result, at), kinds | pole);
    }
    for (int at = 0; at < ufunc->nargs; at++) columns[at].data += count * columns[at].stride;
  }
}

#undef BLOCK
#endif
