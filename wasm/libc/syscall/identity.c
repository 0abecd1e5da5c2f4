/* Users and groups. The kernel knows setresuid and setresgid, and the older calls are cases of those. */
#include <unistd.h>
#include "kernel.h"

#define KEEP ((uint32_t)-1)

/* `kind` is HERMITSH_UID or HERMITSH_GID. */
static uint32_t real_id(int kind) { return CALL(__hermitsh_getid(kind)); }
static uint32_t effective_id(int kind) { return CALL(__hermitsh_getid(kind + HERMITSH_EUID - HERMITSH_UID)); }
static uint32_t saved_id(int kind) { return CALL(__hermitsh_getid(kind + HERMITSH_SAVED_UID - HERMITSH_UID)); }
static bool is_root(void) { return effective_id(HERMITSH_UID) == 0; }

static long get_three(int kind, uint32_t *real, uint32_t *effective, uint32_t *saved) {
  *real = real_id(kind);
  *effective = effective_id(kind);
  *saved = saved_id(kind);
  return 0;
}

static long set_three(int kind, uint32_t real, uint32_t effective, uint32_t saved) {
  return CALL(__hermitsh_setids(kind, real, effective, saved));
}

static long set_two(int kind, uint32_t real, uint32_t effective) {
  uint32_t old_real = real_id(kind), old_effective = effective_id(kind);
  if (real != KEEP && real != old_real && real != old_effective && !is_root()) return -EPERM;
  bool saves = real != KEEP || (effective != KEEP && effective != old_real);
  return set_three(kind, real, effective, !saves ? KEEP : effective != KEEP ? effective : old_effective);
}

static long set_one(int kind, uint32_t id) {
  if (id == KEEP) return -EINVAL;
  if (is_root()) return set_three(kind, id, id, id);
  return id == real_id(kind) || id == saved_id(kind) ? set_three(kind, KEEP, id, KEEP) : -EPERM;
}

SYSCALL(getuid, void) { return real_id(HERMITSH_UID); }
SYSCALL(getgid, void) { return real_id(HERMITSH_GID); }
SYSCALL(geteuid, void) { return effective_id(HERMITSH_UID); }
SYSCALL(getegid, void) { return effective_id(HERMITSH_GID); }
SYSCALL(getresuid, uid_t *, real, uid_t *, effective, uid_t *, saved) { return get_three(HERMITSH_UID, real, effective, saved); }
SYSCALL(getresgid, gid_t *, real, gid_t *, effective, gid_t *, saved) { return get_three(HERMITSH_GID, real, effective, saved); }
SYSCALL(setuid, uid_t, uid) { return set_one(HERMITSH_UID, uid); }
SYSCALL(setgid, gid_t, gid) { return set_one(HERMITSH_GID, gid); }
SYSCALL(getgroups, int, capacity, gid_t *, groups) { return CALL(__hermitsh_getgroups(capacity, groups)); }
SYSCALL(setgroups, size_t, count, const gid_t *, groups) { return CALL(__hermitsh_setgroups(count, groups)); }

int __setxid(int call, int first, int second, int third) {
  int kind = call == SYS_setuid || call == SYS_setreuid || call == SYS_setresuid ? HERMITSH_UID : HERMITSH_GID;
  if (call == SYS_setuid || call == SYS_setgid) return __syscall_ret(set_one(kind, first));
  if (call == SYS_setreuid || call == SYS_setregid) return __syscall_ret(set_two(kind, first, second));
  return __syscall_ret(set_three(kind, first, second, third));
}
