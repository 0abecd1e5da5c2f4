// Unwinds by longjmp, for libc++abi. The other names are those that LLVM's lowering of exceptions calls.
#include <pthread.h>
#include <stdlib.h>
#include "cxa_exception.h"
#include "invoke.h"
#include "private_typeinfo.h"

using namespace __cxxabiv1;

namespace {

struct Unwinding {
  Landing *landing;
  _Unwind_Exception *exception;
  uintptr_t selector;
};

// A side module's thread-local variables are shared by all threads, so this uses a key.
pthread_key_t key;
[[gnu::constructor(101)]] void makeKey() {
  if (pthread_key_create(&key, free)) abort();
}

Unwinding &unwinding() noexcept {
  void *state = pthread_getspecific(key);
  if (!state && (!(state = calloc(1, sizeof(Unwinding))) || pthread_setspecific(key, state))) abort();
  return *static_cast<Unwinding *>(state);
}

} // namespace

Landing *&landing() noexcept { return unwinding().landing; }

void *match(std::initializer_list<const void *> handlers) noexcept {
  Unwinding &state = unwinding();
  auto *header = reinterpret_cast<__cxa_exception *>(state.exception + 1) - 1;
  void *object = __getExceptionClass(state.exception) == kOurDependentExceptionClass
                     ? reinterpret_cast<__cxa_dependent_exception *>(header)->primaryException
                     : header + 1;
  state.selector = 0;
  header->adjustedPtr = object;
  for (const void *type : handlers) {
    auto *handler = static_cast<const __shim_type_info *>(type);
    void *adjusted = object;
    if (!handler) break;
    if (!handler->can_catch(static_cast<const __shim_type_info *>(header->exceptionType), adjusted)) continue;
    header->adjustedPtr = adjusted;
    state.selector = reinterpret_cast<uintptr_t>(handler);
    break;
  }
  return state.exception;
}

extern "C" {

_Unwind_Reason_Code _Unwind_RaiseException(_Unwind_Exception *exception) {
  Unwinding &state = unwinding();
  state.exception = exception;
  if (state.landing) longjmp(state.landing->buffer, 1);
  return _URC_END_OF_STACK;
}

void _Unwind_DeleteException(_Unwind_Exception *exception) {
  exception->exception_cleanup(_URC_FOREIGN_EXCEPTION_CAUGHT, exception);
}

void __resumeException(_Unwind_Exception *exception) {
  _Unwind_RaiseException(exception);
  __cxa_begin_catch(exception);
  std::terminate();
}

uintptr_t getTempRet0() { return unwinding().selector; }
uintptr_t llvm_eh_typeid_for(void *type) { return reinterpret_cast<uintptr_t>(type); }
}
