/* A program that counts its branches refers to these. The build reads the counts from outside, in driver/train.ts. */
#include <stdint.h>

int __llvm_profile_runtime;
void __llvm_profile_register_function(void *record) {}
void __llvm_profile_register_names_function(void *names, uint64_t size) {}
