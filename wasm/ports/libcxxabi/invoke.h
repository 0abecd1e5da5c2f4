// A call that comes back if its callee throws.
#include <initializer_list>
#include <setjmp.h>
#include <stdint.h>

// LLVM's code reads this as soon as the call returns, so no other thread can come between.
extern "C" uintptr_t __THREW__;

struct Landing {
  jmp_buf buffer;
  Landing *outer;
};

// The thread's innermost one.
Landing *&landing() noexcept;

// Chooses among the types of a frame's handlers, where null is `catch (...)`, and gives the exception.
void *match(std::initializer_list<const void *> handlers) noexcept;

template <class Result, class... Parameters> Result invoke(Result (*callee)(Parameters...), Parameters... arguments) {
  struct Scope : Landing {
    Landing *&innermost = landing();
    Scope() { outer = innermost, innermost = this; }
    ~Scope() { innermost = outer; }
  } scope;
  if (!setjmp(scope.buffer)) return callee(arguments...);
  __THREW__ = 1;
  return Result();
}
