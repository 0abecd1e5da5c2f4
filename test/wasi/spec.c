/* What the specification of preview 1 says and POSIX does not. It prints each expectation that fails. */
#include <stdio.h>
#include <string.h>
#include <wasi/api.h>

static int checks;
#define EXPECT(call, wanted) do { \
    long long got = (call); \
    checks++; \
    if (got != (wanted)) printf("line %d: %s gave %lld, not %s\n", __LINE__, #call, got, #wanted); \
  } while (0)
#define OK(call) EXPECT(call, 0)
#define FAILS(call, name) EXPECT(call, __WASI_ERRNO_##name)
#define R(name) __WASI_RIGHTS_##name

enum { HERE = 3, CLOSED = 99 };
static const __wasi_rights_t ALL = (1 << 30) - 1;
static char text[300];
static __wasi_iovec_t iov = {(uint8_t *)text, 4};
#define CIOV ((__wasi_ciovec_t *)&iov)
static __wasi_size_t size;
static __wasi_filesize_t offset;
static __wasi_fdstat_t fdstat;
static __wasi_filestat_t info;
static __wasi_fd_t fd;

static __wasi_fd_t open_with(const char *path, int oflags, __wasi_rights_t rights, __wasi_rights_t inheriting) {
  __wasi_fd_t opened = -1;
  OK(__wasi_path_open(HERE, 0, path, oflags, rights, inheriting, 0, &opened));
  return opened;
}

static void file_rights(void) {
  __wasi_fd_t none = open_with("f", __WASI_OFLAGS_CREAT, 0, 0);
  FAILS(__wasi_fd_read(none, &iov, 1, &size), NOTCAPABLE);
  FAILS(__wasi_fd_write(none, CIOV, 1, &size), NOTCAPABLE);
  FAILS(__wasi_fd_seek(none, 1, __WASI_WHENCE_SET, &offset), NOTCAPABLE);
  FAILS(__wasi_fd_tell(none, &offset), NOTCAPABLE);
  FAILS(__wasi_fd_sync(none), NOTCAPABLE);
  FAILS(__wasi_fd_datasync(none), NOTCAPABLE);
  FAILS(__wasi_fd_advise(none, 0, 0, 0), NOTCAPABLE);
  FAILS(__wasi_fd_allocate(none, 0, 1), NOTCAPABLE);
  FAILS(__wasi_fd_fdstat_set_flags(none, 0), NOTCAPABLE);
  FAILS(__wasi_fd_filestat_get(none, &info), NOTCAPABLE);
  FAILS(__wasi_fd_filestat_set_size(none, 0), NOTCAPABLE);
  FAILS(__wasi_fd_filestat_set_times(none, 0, 0, 0), NOTCAPABLE);
  FAILS(__wasi_fd_fdstat_set_rights(none, R(FD_READ), 0), NOTCAPABLE);

  __wasi_fd_t file = open_with("f", 0, ALL, 0);
  OK(__wasi_fd_fdstat_get(file, &fdstat));
  EXPECT(fdstat.fs_filetype, __WASI_FILETYPE_REGULAR_FILE);
  OK(fdstat.fs_rights_base & R(PATH_OPEN));
  OK(__wasi_fd_fdstat_set_rights(file, R(FD_READ) | R(FD_WRITE) | R(FD_SEEK), 0));
  OK(__wasi_fd_tell(file, &offset));
  OK(__wasi_fd_pwrite(file, CIOV, 1, 0, &size));
  file = open_with("f", 0, R(FD_READ) | R(FD_TELL), 0);
  OK(__wasi_fd_seek(file, 0, __WASI_WHENCE_CUR, &offset));
  FAILS(__wasi_fd_seek(file, 1, __WASI_WHENCE_CUR, &offset), NOTCAPABLE);
  FAILS(__wasi_fd_pread(file, &iov, 1, 0, &size), NOTCAPABLE);
  FAILS(__wasi_path_open(file, 0, "x", 0, 0, 0, 0, &fd), NOTDIR);
  FAILS(__wasi_fd_readdir(file, (uint8_t *)text, 100, 0, &size), NOTDIR);
}

static void folder_rights(void) {
  __wasi_fd_t none = open_with(".", __WASI_OFLAGS_DIRECTORY, 0, 0);
  FAILS(__wasi_path_open(none, 0, "f", 0, 0, 0, 0, &fd), NOTCAPABLE);
  FAILS(__wasi_path_create_directory(none, "d"), NOTCAPABLE);
  FAILS(__wasi_path_remove_directory(none, "d"), NOTCAPABLE);
  FAILS(__wasi_path_unlink_file(none, "f"), NOTCAPABLE);
  FAILS(__wasi_path_filestat_get(none, 0, "f", &info), NOTCAPABLE);
  FAILS(__wasi_path_filestat_set_times(none, 0, "f", 0, 0, 0), NOTCAPABLE);
  FAILS(__wasi_path_link(none, 0, "f", HERE, "g"), NOTCAPABLE);
  FAILS(__wasi_path_link(HERE, 0, "f", none, "g"), NOTCAPABLE);
  FAILS(__wasi_path_rename(none, "f", HERE, "g"), NOTCAPABLE);
  FAILS(__wasi_path_rename(HERE, "f", none, "g"), NOTCAPABLE);
  FAILS(__wasi_path_symlink("f", none, "g"), NOTCAPABLE);
  FAILS(__wasi_path_readlink(none, "f", (uint8_t *)text, 9, &size), NOTCAPABLE);
  FAILS(__wasi_fd_readdir(none, (uint8_t *)text, 100, 0, &size), NOTCAPABLE);

  __wasi_fd_t opener = open_with(".", 0, R(PATH_OPEN), R(FD_READ));
  OK(__wasi_path_open(opener, 0, "f", 0, R(FD_READ), 0, 0, &fd));
  FAILS(__wasi_path_open(opener, 0, "f", 0, R(FD_WRITE), 0, 0, &fd), NOTCAPABLE);
  FAILS(__wasi_path_open(opener, 0, "f", 0, 0, R(FD_WRITE), 0, &fd), NOTCAPABLE);
  FAILS(__wasi_path_open(opener, 0, "g", __WASI_OFLAGS_CREAT, 0, 0, 0, &fd), NOTCAPABLE);
  FAILS(__wasi_path_open(opener, 0, "f", __WASI_OFLAGS_TRUNC, 0, 0, 0, &fd), NOTCAPABLE);
  OK(__wasi_path_open(opener, 0, "f", 0, 0, 0, __WASI_FDFLAGS_SYNC, &fd));
  OK(__wasi_fd_fdstat_get(fd, &fdstat));
  EXPECT(fdstat.fs_flags, __WASI_FDFLAGS_SYNC);
  FAILS(__wasi_path_open(opener, 0, "f", 0, 0, 0, __WASI_FDFLAGS_RSYNC, &fd), NOTCAPABLE);
  FAILS(__wasi_path_open(opener, 0, "f", 0, 0, 0, __WASI_FDFLAGS_DSYNC, &fd), NOTCAPABLE);
  FAILS(__wasi_path_open(HERE, 0, "/tmp", 0, 0, 0, 0, &fd), NOTCAPABLE);
}

static void bad_arguments(void) {
  __wasi_fd_t file = open_with("f", 0, ALL, 0);
  void *outside = (void *)0xfffffff0;
  __wasi_timestamp_t time;
  FAILS(__wasi_fd_close(CLOSED), BADF);
  FAILS(__wasi_fd_read(-1, &iov, 1, &size), BADF);
  FAILS(__wasi_fd_read(file, outside, 1, &size), FAULT);
  FAILS(__wasi_fd_filestat_get(file, outside), FAULT);
  FAILS(__wasi_fd_seek(file, 0, 3, &offset), INVAL);
  FAILS(__wasi_fd_advise(file, 0, 0, 6), INVAL);
  FAILS(__wasi_fd_fdstat_set_flags(file, 32), INVAL);
  FAILS(__wasi_fd_filestat_set_times(file, 0, 0, __WASI_FSTFLAGS_ATIM | __WASI_FSTFLAGS_ATIM_NOW), INVAL);
  FAILS(__wasi_fd_filestat_set_times(file, 0, 0, __WASI_FSTFLAGS_MTIM | __WASI_FSTFLAGS_MTIM_NOW), INVAL);
  FAILS(__wasi_path_open(HERE, 0, "f", 16, 0, 0, 0, &fd), INVAL);
  FAILS(__wasi_path_open(HERE, 0, "", 0, 0, 0, 0, &fd), NOENT);
  FAILS(__wasi_clock_res_get(4, &time), INVAL);
  FAILS(__wasi_clock_time_get(4, 0, &time), INVAL);
  FAILS(__wasi_random_get(outside, 100), FAULT);
  FAILS(__wasi_sock_shutdown(file, __WASI_SDFLAGS_RD), NOTSOCK);
  FAILS(__wasi_sock_shutdown(CLOSED, __WASI_SDFLAGS_RD), BADF);
  FAILS(__wasi_sock_accept(file, 0, &fd), NOTSOCK);
  FAILS(__wasi_sock_send(file, CIOV, 1, 0, &size), NOTSOCK);
  FAILS(__wasi_sock_recv(file, &iov, 1, 0, &size, (__wasi_roflags_t *)text), NOTSOCK);
  OK(__wasi_sched_yield());
}

static void descriptors(void) {
  __wasi_prestat_t prestat;
  __wasi_fd_t file = open_with("f", 0, ALL, 0), folder = open_with(".", 0, R(FD_READDIR), 0);
  OK(__wasi_fd_prestat_get(HERE, &prestat));
  FAILS(__wasi_fd_prestat_dir_name(HERE, (uint8_t *)text, prestat.u.dir.pr_name_len - 1), NAMETOOLONG);
  FAILS(__wasi_fd_prestat_get(folder, &prestat), BADF);
  OK(__wasi_fd_fdstat_set_flags(file, __WASI_FDFLAGS_APPEND | __WASI_FDFLAGS_SYNC));
  OK(__wasi_fd_filestat_set_times(file, 5, 1234567890123456789, __WASI_FSTFLAGS_MTIM));
  OK(__wasi_fd_filestat_get(file, &info));
  EXPECT(info.mtim, 1234567890123456789);
  OK(info.atim == 5);
  FAILS(__wasi_fd_renumber(file, CLOSED), BADF);
  OK(__wasi_fd_renumber(file, folder));
  FAILS(__wasi_fd_close(file), BADF);
  OK(__wasi_fd_fdstat_get(folder, &fdstat));
  EXPECT(fdstat.fs_flags, __WASI_FDFLAGS_APPEND | __WASI_FDFLAGS_SYNC);
}

/* The folder holds ".", ".." and "f". */
static void cookies(void) {
  __wasi_dirent_t entry;
  __wasi_dircookie_t cookie = 0;
  for (int index = 0; index < 3; index++, cookie = entry.d_next) {
    OK(__wasi_fd_readdir(HERE, (uint8_t *)text, 30, cookie, &size));
    EXPECT(size, index < 2 ? 30 : 25);
    memcpy(&entry, text, sizeof entry);
  }
  EXPECT(text[24], 'f');
  EXPECT(entry.d_type, __WASI_FILETYPE_REGULAR_FILE);
  OK(__wasi_path_filestat_get(HERE, 0, "f", &info));
  EXPECT(entry.d_ino, info.ino);
  OK(__wasi_fd_readdir(HERE, (uint8_t *)text, 300, cookie, &size));
  EXPECT(size, 0);
  OK(__wasi_fd_readdir(HERE, (uint8_t *)text, 300, 0, &size));
  EXPECT(size, 3 * 24 + 4);
}

static void polling(void) {
  __wasi_event_t events[2];
  __wasi_timestamp_t before, after;
  __wasi_subscription_t wanted[2] = {
    {7, {__WASI_EVENTTYPE_CLOCK, {.clock = {__WASI_CLOCKID_MONOTONIC, 3600000000000}}}},
    {~0ull, {__WASI_EVENTTYPE_CLOCK, {.clock = {__WASI_CLOCKID_REALTIME, 0, 0, 1}}}},
  };
  FAILS(__wasi_poll_oneoff(wanted, events, 0, &size), INVAL);
  OK(__wasi_clock_time_get(__WASI_CLOCKID_REALTIME, 0, &before));
  wanted[1].u.u.clock.timeout = before + 5000000;
  OK(__wasi_poll_oneoff(wanted, events, 2, &size));
  OK(__wasi_clock_time_get(__WASI_CLOCKID_REALTIME, 0, &after));
  EXPECT(size == 1 && events[0].userdata == ~0ull && events[0].error == 0 && after >= before + 5000000, 1);

  wanted[1].u = (__wasi_subscription_u_t){__WASI_EVENTTYPE_FD_READ, {.fd_read = {open_with("f", 0, ALL, 0)}}};
  OK(__wasi_poll_oneoff(wanted, events, 2, &size));
  EXPECT(size == 1 && events[0].type == __WASI_EVENTTYPE_FD_READ && events[0].fd_readwrite.nbytes == 4, 1);
  wanted[1].u.u.fd_read.file_descriptor = open_with("f", 0, R(FD_READ), 0);
  OK(__wasi_poll_oneoff(wanted, events, 2, &size));
  FAILS(events[0].error, NOTCAPABLE);
  wanted[1].u.u.fd_read.file_descriptor = CLOSED;
  OK(__wasi_poll_oneoff(wanted, events, 2, &size));
  FAILS(events[0].error, BADF);
  /* Standard input is a pipe with no writer. */
  wanted[1].u.u.fd_read.file_descriptor = 0;
  OK(__wasi_poll_oneoff(wanted, events, 2, &size));
  EXPECT(events[0].fd_readwrite.flags, __WASI_EVENTRWFLAGS_FD_READWRITE_HANGUP);
}

/* Standard input is a socket whose peer echoes. */
static void socket(void) {
  __wasi_roflags_t flags;
  OK(__wasi_fd_fdstat_get(0, &fdstat));
  EXPECT(fdstat.fs_filetype, __WASI_FILETYPE_SOCKET_STREAM);
  OK(__wasi_sock_send(0, &(__wasi_ciovec_t){(uint8_t *)"ping\n", 5}, 1, 0, &size));
  for (int peek = 1; peek >= 0; peek--) {
    text[0] = 0;
    OK(__wasi_sock_recv(0, &iov, 1, peek | __WASI_RIFLAGS_RECV_WAITALL, &size, &flags));
    OK(memcmp(text, "ping", 4));
  }
  FAILS(__wasi_sock_accept(0, 0, &fd), INVAL);
  FAILS(__wasi_sock_shutdown(0, 0), INVAL);
  OK(__wasi_sock_shutdown(0, __WASI_SDFLAGS_WR));
}

int main(int argc, char **argv) {
  if (argc > 1) socket();
  else file_rights(), folder_rights(), bad_arguments(), descriptors(), cookies(), polling();
  puts(checks ? "done" : "nothing was checked");
}
