/* What clang's code for setjmp calls. wasi-sdk has these in libsetjmp, which Debian's wasi-libc lacks. */
struct place { void *activation; int label; void *thrown; int value; };

void __wasm_setjmp(struct place *place, int label, void *activation) {
  place->activation = activation;
  place->label = label;
}

int __wasm_setjmp_test(struct place *place, void *activation) {
  return place->activation == activation ? place->label : 0;
}

void __wasm_longjmp(struct place *place, int value) {
  place->thrown = place;
  place->value = value;
  __builtin_wasm_throw(1, &place->thrown);
}
