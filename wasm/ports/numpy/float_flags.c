/* A thread's floating-point errors. They are in the interpreter, since one module of numpy raises what another reads. */
__attribute__((visibility("default"))) int *numpy_float_flags(void) {
  static _Thread_local int flags;
  return &flags;
}
