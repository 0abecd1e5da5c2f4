#include <setjmp.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>
#include "kernel.h"
#include "ksigaction.h"

#define FIRST_REALTIME_SIGNAL 34 /* as in glibc, which keeps 32 and 33 */

volatile int32_t __hermitsh_signal_due;
extern bool __has_posix_timer, __has_shared_mapping;

static siginfo_t describe(int signal, const struct hermitsh_delivery *delivery) {
  siginfo_t info = {.si_signo = signal, .si_code = delivery->code};
  if (signal == SIGALRM && info.si_code == SI_KERNEL && __has_posix_timer) info.si_code = SI_TIMER;
  info.si_pid = delivery->sender_pid;
  info.si_uid = delivery->sender_uid;
  info.si_status = delivery->status;
  return info;
}

bool __deliver_signals(void) {
  bool restart = true;
  for (;;) {
    struct hermitsh_delivery delivery;
    __hermitsh_signal_due = 0;
    if (__has_shared_mapping)
      while (__hermitsh_map_refresh() > 0) {}
    int signal = __hermitsh_sigtake(&delivery);
    if (signal <= 0) return restart;
    if (!(delivery.flags & SA_RESTART)) restart = false;
    if (delivery.flags & SA_SIGINFO) {
      siginfo_t info = describe(signal, &delivery);
      ((void (*)(int, siginfo_t *, void *))delivery.handler)(signal, &info, 0);
    } else {
      ((void (*)(int))delivery.handler)(signal);
    }
    __hermitsh_sigprocmask(SIG_SETMASK, &delivery.mask_to_restore, 0);
  }
}

void __hermitsh_run_handlers(void) {
  if (__hermitsh_signal_due) __deliver_signals();
}

static uint64_t handled;

/* posix_spawn resets these in the child. */
void __get_handler_set(sigset_t *set) { memcpy(set, &handled, sizeof handled); }

int __libc_sigaction(int signal, const struct sigaction *restrict set, struct sigaction *restrict old) {
  struct hermitsh_sigaction wanted, previous;
  if (set) {
    wanted = (struct hermitsh_sigaction){(uintptr_t)set->sa_handler, set->sa_flags};
    __builtin_memcpy(&wanted.mask, &set->sa_mask, sizeof wanted.mask);
    if (wanted.handler > (uintptr_t)SIG_IGN) handled |= 1ULL << (signal - 1);
  }
  if (__syscall_ret(CALL(__hermitsh_sigaction(signal, set ? &wanted : 0, old ? &previous : 0)))) return -1;
  if (old) {
    old->sa_handler = (void (*)(int))previous.handler;
    old->sa_flags = previous.flags;
    __builtin_memcpy(&old->sa_mask, &previous.mask, sizeof previous.mask);
  }
  return 0;
}

static bool is_public(int signal) { return signal > 0 && signal < _NSIG && (signal < 32 || signal >= FIRST_REALTIME_SIGNAL); }

int __sigaction(int signal, const struct sigaction *restrict set, struct sigaction *restrict old) {
  return is_public(signal) ? __libc_sigaction(signal, set, old) : __syscall_ret(-EINVAL);
}
weak_alias(__sigaction, sigaction);

int __libc_current_sigrtmin(void) { return FIRST_REALTIME_SIGNAL; }

weak int sigaddset(sigset_t *set, int signal) {
  if (!is_public(signal)) return __syscall_ret(-EINVAL);
  set->__bits[(signal - 1) / 32] |= 1UL << (signal - 1) % 32;
  return 0;
}

weak int sigdelset(sigset_t *set, int signal) {
  if (!is_public(signal)) return __syscall_ret(-EINVAL);
  set->__bits[(signal - 1) / 32] &= ~(1UL << (signal - 1) % 32);
  return 0;
}

weak int sigfillset(sigset_t *set) {
  set->__bits[0] = 0x7fffffff;
  set->__bits[1] = 0xfffffffe;
  return 0;
}

SYSCALL(rt_sigprocmask, int, how, const uint64_t *, set, uint64_t *, old) { return CALL(__hermitsh_sigprocmask(how, set, old)); }

weak int sigprocmask(int how, const sigset_t *restrict set, sigset_t *restrict old) {
  return __syscall_ret(sys_rt_sigprocmask(how, (const uint64_t *)set, (uint64_t *)old));
}

/* Only abort comes this way, to restore the default. */
SYSCALL(rt_sigaction, int, signal, const struct k_sigaction *, set) {
  return CALL(__hermitsh_sigaction(signal, &(struct hermitsh_sigaction){(uintptr_t)set->handler}, 0));
}

SYSCALL(rt_sigpending, uint64_t *, out) { return CALL(__hermitsh_sigpending(out)); }
SYSCALL(rt_sigsuspend, const uint64_t *, mask) { return CALL(__hermitsh_poll(0, 0, -1, mask)); }
SYSCALL(pause, void) { return sys_rt_sigsuspend(0); }
SYSCALL(kill, int, pid, int, signal) { return CALL(__hermitsh_kill(pid, signal)); }

weak int raise(int signal) { return syscall(SYS_tkill, __syscall(SYS_gettid), signal); }

SYSCALL(rt_sigtimedwait, const uint64_t *, set, siginfo_t *, info, const struct timespec *, timeout) {
  struct hermitsh_delivery delivery;
  if (timeout && !is_valid_timespec(timeout)) return -EINVAL;
  long signal = CALL(__hermitsh_sigwait(set, &delivery, milliseconds_of(timeout)));
  if (signal > 0 && info) *info = describe(signal, &delivery);
  return signal;
}

_Static_assert(sizeof(__jmp_buf) == HERMITSH_JUMP_BYTES, "bits/setjmp.h disagrees with the kernel");

void *__sigsetjmp_prepare(struct __jmp_buf_tag *buffer, int save_mask) {
  buffer->__fl = save_mask;
  if (save_mask) sys_rt_sigprocmask(SIG_BLOCK, 0, (uint64_t *)buffer->__ss);
  return buffer;
}

_Noreturn void longjmp(jmp_buf buffer, int value) {
  if (buffer->__fl) sys_rt_sigprocmask(SIG_SETMASK, (uint64_t *)buffer->__ss, 0);
  __hermitsh_longjmp(buffer, value ? value : 1);
  __builtin_trap();
}
weak_alias(longjmp, _longjmp);
weak_alias(longjmp, siglongjmp);
