/* The extension module: the part of POSIX that WASI preview 1 lacks. src/abi/posix implements it.
 *
 * Calls return a value, or a negated Linux errno. Flags, signal numbers and structs are those of Linux on x32, unless
 * they are declared here. Where a call takes `dirfd`, AT_FDCWD works, and so does "" with AT_EMPTY_PATH.
 */
#ifndef HERMITSH_IMPORTS_H
#define HERMITSH_IMPORTS_H

#include <stdint.h>

#define HERMITSH_IMPORT(name) __attribute__((import_module("hermitsh"), import_name(#name))) int32_t __hermitsh_##name

/* Paths */
HERMITSH_IMPORT(openat)(int dirfd, const char *path, int flags, int mode);
HERMITSH_IMPORT(fstatat)(int dirfd, const char *path, void *stat, int flags); /* 144 bytes, as on x86-64 */
HERMITSH_IMPORT(faccessat)(int dirfd, const char *path, int mode, int flags);
HERMITSH_IMPORT(mkdirat)(int dirfd, const char *path, int mode);
HERMITSH_IMPORT(mknodat)(int dirfd, const char *path, int mode, uint32_t device);
HERMITSH_IMPORT(unlinkat)(int dirfd, const char *path, int flags);
HERMITSH_IMPORT(renameat)(int from_dirfd, const char *from, int to_dirfd, const char *to, int flags);
HERMITSH_IMPORT(linkat)(int from_dirfd, const char *from, int to_dirfd, const char *to, int flags);
HERMITSH_IMPORT(symlinkat)(const char *target, int dirfd, const char *path);
HERMITSH_IMPORT(readlinkat)(int dirfd, const char *path, char *buffer, uint32_t size);
HERMITSH_IMPORT(fchmodat)(int dirfd, const char *path, int mode, int flags);
HERMITSH_IMPORT(fchownat)(int dirfd, const char *path, int uid, int gid, int flags);
/* `times` is null, or { seconds, nanoseconds } for access and then for modification. */
HERMITSH_IMPORT(utimensat)(int dirfd, const char *path, const int64_t times[4], int flags);
HERMITSH_IMPORT(chdirat)(int dirfd, const char *path, int flags);
HERMITSH_IMPORT(getcwd)(char *buffer, uint32_t size); /* returns the length, with the NUL */
HERMITSH_IMPORT(umask)(int mask);

struct hermitsh_statfs {
  uint64_t type, block_size, blocks, free_blocks, files, free_files, name_max;
};
HERMITSH_IMPORT(statfsat)(int dirfd, const char *path, struct hermitsh_statfs *out, int flags);

/* Descriptors. Reading, writing, seeking (also SEEK_DATA = 3, SEEK_HOLE = 4), truncating and closing are WASI's. */
HERMITSH_IMPORT(getdents)(int fd, void *buffer, uint32_t size); /* linux_dirent64 */
HERMITSH_IMPORT(dup3)(int from, int to, int flags);             /* from == to only checks it, as dup2 does */
HERMITSH_IMPORT(fcntl)(int fd, int command, uintptr_t argument);
HERMITSH_IMPORT(flock)(int fd, int operation);
HERMITSH_IMPORT(ioctl)(int fd, uint32_t request, void *argument);
HERMITSH_IMPORT(pipe2)(int fds[2], int flags);
/* Also sleep, select, pause and sigsuspend. A negative timeout waits for ever. `mask` may be null. */
HERMITSH_IMPORT(poll)(void *pollfds, uint32_t count, double timeout_ms, const uint64_t *mask);

/* Events. An epoll_event has 16 bytes, with its data in the last 8. `epoll_wait` ends as `poll` does. */
HERMITSH_IMPORT(epoll_create)(int flags);
HERMITSH_IMPORT(epoll_ctl)(int epoll_fd, int operation, int fd, const void *event);
HERMITSH_IMPORT(epoll_wait)(int epoll_fd, void *events, int capacity, double timeout_ms, const uint64_t *mask);
HERMITSH_IMPORT(eventfd)(uint32_t count, int flags);
HERMITSH_IMPORT(inotify_init)(int flags);
HERMITSH_IMPORT(inotify_add_watch)(int fd, const char *path, uint32_t mask);
HERMITSH_IMPORT(inotify_rm_watch)(int fd, int watch);

/* Named semaphores. The count is a file's first four bytes, and the kernel changes it, as no memory is shared. Like a
 * mapping, a handle outlives the descriptor, passes to a fork and ends at an exec. One file has one handle. */
HERMITSH_IMPORT(sem_attach)(int fd);
HERMITSH_IMPORT(sem_detach)(int handle);
/* Adds 1, 0 or -1, and returns the new count. It waits rather than go below zero; -ETIMEDOUT on timeout. */
HERMITSH_IMPORT(sem_add)(int handle, int change, double timeout_ms);

/* Shared mappings, which the libc copies into its heap. They pass to a fork and end at an exec. When a mapped part
 * of a file changes, the kernel sets __hermitsh_signal_due, and the libc calls `map_refresh` until that returns 0. */
HERMITSH_IMPORT(map_add)(int fd, void *start, uint32_t size, int64_t offset);
HERMITSH_IMPORT(map_remove)(void *start);
HERMITSH_IMPORT(map_refresh)(void);

/* Processes */
enum hermitsh_id {
  HERMITSH_PID, HERMITSH_PPID,
  HERMITSH_UID, HERMITSH_GID, HERMITSH_EUID, HERMITSH_EGID, HERMITSH_SAVED_UID, HERMITSH_SAVED_GID
};
struct hermitsh_sysinfo {
  uint64_t uptime_seconds, total_memory, free_memory, processes;
};
HERMITSH_IMPORT(fork)(void);
HERMITSH_IMPORT(execve)(const char *path, char *const argv[], char *const envp[]);
/* Any pointer may be null. The last two get the child's processor time and most memory. `options` takes WNOWAIT too. */
HERMITSH_IMPORT(wait)(int pid, int *status, int options, uint64_t *cpu_us, uint32_t *peak_kib);
HERMITSH_IMPORT(getid)(enum hermitsh_id which); /* never fails, and the result is unsigned */
/* setresuid for HERMITSH_UID, and setresgid for HERMITSH_GID. */
HERMITSH_IMPORT(setids)(enum hermitsh_id which, uint32_t real, uint32_t effective, uint32_t saved);
HERMITSH_IMPORT(getgroups)(int capacity, uint32_t *groups);
HERMITSH_IMPORT(setgroups)(uint32_t count, const uint32_t *groups);
HERMITSH_IMPORT(getpgid)(int pid);
HERMITSH_IMPORT(setpgid)(int pid, int pgid);
HERMITSH_IMPORT(getsid)(int pid);
HERMITSH_IMPORT(setsid)(void);
HERMITSH_IMPORT(prlimit)(int pid, int resource, const uint64_t set[2], uint64_t old[2]);
HERMITSH_IMPORT(cputime)(uint64_t self_and_children_us[2]);
HERMITSH_IMPORT(peak_memory)(int of_children); /* in KiB */
HERMITSH_IMPORT(getpriority)(int pid); /* returns 20 - nice */
HERMITSH_IMPORT(setpriority)(int pid, int nice);
HERMITSH_IMPORT(uname)(void *utsname); /* six fields of 65 bytes */
HERMITSH_IMPORT(sysinfo)(struct hermitsh_sysinfo *out);
/* Moves the end of the heap, which starts at __heap_base, and grows the memory. New bytes need not be zero. A fork
 * copies everything below the end, so keep it low. This is the only import that never suspends. */
HERMITSH_IMPORT(brk)(void *end);

/* Signals. In a mask, bit N - 1 stands for signal N. */
struct hermitsh_sigaction {
  uint32_t handler, flags;
  uint64_t mask;
};
struct hermitsh_delivery {
  uint32_t handler, flags;
  uint64_t mask_to_restore;
  int32_t code, sender_pid, sender_uid, status;
};
HERMITSH_IMPORT(sigaction)(int signal, const struct hermitsh_sigaction *set, struct hermitsh_sigaction *old);
HERMITSH_IMPORT(sigprocmask)(int how, const uint64_t *set, uint64_t *old);
HERMITSH_IMPORT(sigpending)(uint64_t *out);
/* Takes a pending signal of `set` and returns it; -EAGAIN on timeout. Fills the last four fields of `out`. */
HERMITSH_IMPORT(sigwait)(const uint64_t *set, struct hermitsh_delivery *out, double timeout_ms);
HERMITSH_IMPORT(kill)(int pid, int signal);
/* ITIMER_REAL. Each pair is { milliseconds left, interval }; either may be null. */
HERMITSH_IMPORT(setitimer)(const double set[2], double old[2]);

/* The kernel applies default actions itself. When a handler is due it sets this flag, which the libc defines and
 * exports, and a call that was waiting fails with EINTR. After each import the libc checks the flag, clears it, and
 * calls `sigtake` until that returns 0. `sigtake` returns a signal and blocks what its handler must not see; the libc
 * runs the handler and restores the mask. It repeats a call that failed with EINTR if the call is restartable and
 * every handler had SA_RESTART. */
extern volatile int32_t __hermitsh_signal_due;
HERMITSH_IMPORT(sigtake)(struct hermitsh_delivery *out);
/* The libc defines and exports this: the check above. Instrumented loops call it whenever their fuel runs out. */
void __hermitsh_run_handlers(void);

/* Threads, for the libc that is built with __HERMITSH_THREADS__. They take turns in one instance, and a turn can end
 * only after an import or where fuel runs out. A new one begins at _start, with its creator's signal mask. */
struct hermitsh_thread {
  uintptr_t stack_pointer, frame_pointer; /* the kernel keeps these two up to date */
  uintptr_t frames_start, frames_end;     /* the stack may grow down as far as the frames' end */
};
HERMITSH_IMPORT(thread_create)(struct hermitsh_thread *registers, int *tid);
HERMITSH_IMPORT(thread_exit)(volatile int *word); /* clears the word, and wakes those who wait at it */
HERMITSH_IMPORT(gettid)(void);
HERMITSH_IMPORT(tkill)(int tid, int signal);
HERMITSH_IMPORT(futex_wait)(volatile int *word, int expected, double timeout_ms);
HERMITSH_IMPORT(futex_wake)(volatile int *word, int count);
/* The libc defines and exports this. It is called before a thread runs, with null for the first, and must not suspend. */
void __hermitsh_switch_thread(struct hermitsh_thread *registers);
/* src/instrument makes code find its thread-local variables here, and replaces the two imports with constants. */
extern void *__hermitsh_thread_locals;
HERMITSH_IMPORT(thread_locals_image)(void);
HERMITSH_IMPORT(thread_locals_size)(void);

/* Side modules, for dlopen. Handle 0 is the program. */
struct hermitsh_side_module {
  uint32_t memory_bytes, alignment;
  uint32_t addresses_at; /* where in that memory it expects the address of each symbol that it imports, in order */
};
HERMITSH_IMPORT(dl_add)(const void *file, uint32_t size); /* returns a handle */
/* Has it compiled. `text` gets a list of names that ends with an empty one. Each starts with a letter: first L for the
 * libraries that it needs, and then S for symbols, or W for weak ones. With -ENOEXEC, `text` says what is wrong. */
HERMITSH_IMPORT(dl_describe)(int handle, struct hermitsh_side_module *out, char *text, uint32_t room);
/* Gives it its memory, and returns the function that fills that and runs its constructors. Null drops the module. */
HERMITSH_IMPORT(dl_place)(int handle, void *memory);
/* An address, or 0. Before the module has been placed, 1 for any symbol that it has. */
HERMITSH_IMPORT(dl_symbol)(int handle, const char *name);

/* Sockets: streams and datagrams of AF_INET, AF_INET6 and AF_UNIX. */
struct hermitsh_envelope {
  void *address; /* may be null */
  uint32_t length;
  int32_t flags; /* `recv` leaves MSG_TRUNC and MSG_CTRUNC here, or zero */
  int *fds;      /* the descriptors that go with the bytes */
  uint32_t fd_count;
};
HERMITSH_IMPORT(socket)(int domain, int type, int protocol);
HERMITSH_IMPORT(socketpair)(int domain, int type, int protocol, int fds[2]);
HERMITSH_IMPORT(bind)(int fd, const void *address, uint32_t length);
HERMITSH_IMPORT(listen)(int fd, int backlog);
HERMITSH_IMPORT(accept)(int fd, void *address, uint32_t *length, int flags);
HERMITSH_IMPORT(connect)(int fd, const void *address, uint32_t length);
HERMITSH_IMPORT(shutdown)(int fd, int how);
HERMITSH_IMPORT(getsockname)(int fd, void *address, uint32_t *length);
HERMITSH_IMPORT(getpeername)(int fd, void *address, uint32_t *length);
HERMITSH_IMPORT(getsockopt)(int fd, int level, int name, void *value, uint32_t *length);
HERMITSH_IMPORT(setsockopt)(int fd, int level, int name, const void *value, uint32_t length);
HERMITSH_IMPORT(send)(int fd, const void *bytes, uint32_t size, int flags, const struct hermitsh_envelope *to);
HERMITSH_IMPORT(recv)(int fd, void *buffer, uint32_t size, int flags, struct hermitsh_envelope *from);

/* src/instrument replaces these two with inline code, so no exception handling is needed. `setjmp` must be called
 * directly by the function that is to be resumed: it stores that function's live locals in the buffer. */
#define HERMITSH_JUMP_BYTES 256
HERMITSH_IMPORT(setjmp)(void *buffer) __attribute__((returns_twice));
HERMITSH_IMPORT(longjmp)(void *buffer, int nonzero_value);

#endif
