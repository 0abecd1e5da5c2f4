/* Finds side modules and binds their symbols. The kernel compiles them. As in musl, none is ever unloaded. */
#include <dlfcn.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include "kernel.h"

#define SYSTEM_FOLDERS "/usr/local/lib:/usr/lib"
#define FIRST_ROOM 4096

hidden void __dl_seterr(const char *, ...);

struct library {
  struct library *next, **needed; /* `needed` ends with null */
  int handle;
  dev_t device;
  ino_t inode;
  bool is_global, is_bound;
  unsigned seen_in;
  char path[];
};

static struct library program = {.is_global = true, .is_bound = true, .needed = (struct library *[]){0}};
/* A constructor may call dlopen. */
static pthread_mutex_t lock = {.__u.__i[0] = PTHREAD_MUTEX_RECURSIVE};
static unsigned searches;

static void *own_symbol(struct library *library, const char *name) {
  long address = CALL(__hermitsh_dl_symbol(library->handle, name));
  return address > 0 ? (void *)address : 0;
}

static void *global_symbol(const char *name) {
  void *found = 0;
  for (struct library *library = &program; library && !found; library = library->next)
    if (library->is_global) found = own_symbol(library, name);
  return found;
}

static void *search(struct library *library, const char *name) {
  if (library->seen_in == searches) return 0;
  library->seen_in = searches;
  void *found = own_symbol(library, name);
  for (struct library **needed = library->needed; *needed && !found; needed++) found = search(*needed, name);
  return found;
}

/* In the library, or in those that it needs. */
static void *local_symbol(struct library *library, const char *name) { return searches++, search(library, name); }

static void make_global(struct library *library) {
  if (library->is_global) return;
  library->is_global = true;
  for (struct library **needed = library->needed; *needed; needed++) make_global(*needed);
}

static int open_in(const char *folders, const char *name) {
  for (const char *end; folders && *folders; folders = end + (*end == ':')) {
    char path[PATH_MAX];
    end = strchrnul(folders, ':');
    if (snprintf(path, sizeof path, "%.*s%s%s", (int)(end - folders), folders, end == folders ? "" : "/", name) >= sizeof path) continue;
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd >= 0) return fd;
  }
  return -1;
}

static int find(const char *name) {
  if (strchr(name, '/')) return open(name, O_RDONLY | O_CLOEXEC);
  int fd = open_in(secure_getenv("LD_LIBRARY_PATH"), name);
  return fd >= 0 ? fd : open_in(SYSTEM_FOLDERS, name);
}

/* Gives a handle, or a negated errno. */
static long add_file(int fd, off_t size) {
  char *bytes = size <= SSIZE_MAX ? malloc(size) : 0;
  if (!bytes) return -ENOMEM;
  size_t done = 0;
  ssize_t count = 0;
  while (done < size && (count = TEMP_FAILURE_RETRY(read(fd, bytes + done, size - done))) > 0) done += count;
  long handle = count < 0 ? -errno : CALL(__hermitsh_dl_add(bytes, done));
  free(bytes);
  return handle;
}

static const char *next_name(const char *name) { return name + strlen(name) + 1; }

static struct library *load(const char *name, int flags);

static bool load_needed(struct library *library, const char *names) {
  size_t count = 0;
  for (const char *name = names; *name == 'L'; name = next_name(name)) count++;
  if (!(library->needed = calloc(count + 1, sizeof *library->needed))) return __dl_seterr("%s: %m", library->path), false;
  for (size_t i = 0; i < count; i++, names = next_name(names))
    if (!(library->needed[i] = load(names + 1, 0))) return false;
  return true;
}

/* Without `addresses`, it only checks that it could. */
static bool bind_symbols(struct library *library, const char *names, void **addresses) {
  for (const char *name = names; *name; name = next_name(name)) {
    if (*name == 'L') continue;
    void *found = global_symbol(name + 1) ?: local_symbol(library, name + 1);
    if (!found && *name != 'W') return __dl_seterr("%s: undefined symbol: %s", library->path, name + 1), false;
    if (addresses) *addresses++ = found;
  }
  return true;
}

/* Gives the names, to be freed. The file's size says nothing of their length: a package's file only names its module. */
static char *describe(struct library *library, struct hermitsh_side_module *needs) {
  for (size_t room = FIRST_ROOM;; room *= 4) {
    char *names = malloc(room);
    long outcome = names ? CALL(__hermitsh_dl_describe(library->handle, needs, names, room)) : -ENOMEM;
    if (outcome >= 0) return names;
    if (outcome != -ERANGE) __dl_seterr("%s: %s", library->path, outcome == -ENOEXEC ? names : strerror(-outcome));
    free(names);
    if (outcome != -ERANGE) return 0;
  }
}

static bool start(struct library *library, const char *names, struct hermitsh_side_module needs) {
  if (!load_needed(library, names) || !bind_symbols(library, names, 0)) return false;
  char *memory = aligned_alloc(needs.alignment, needs.memory_bytes);
  long outcome = memory ? CALL(__hermitsh_dl_place(library->handle, memory)) : -ENOMEM;
  if (outcome < 0) return free(memory), __dl_seterr("%s: %s", library->path, strerror(-outcome)), false;
  memset(memory, 0, needs.memory_bytes);
  bind_symbols(library, names, (void **)(memory + needs.addresses_at));
  library->is_bound = true;
  ((void (*)(void))outcome)();
  return true;
}

static struct library **link_to(struct library *library) {
  struct library **link = &program.next;
  while (*link != library) link = &(*link)->next;
  return link;
}

static struct library *load_file(const char *name, int fd, const struct stat *file) {
  long handle = add_file(fd, file->st_size);
  close(fd);
  if (handle < 0) return __dl_seterr("%s: cannot read file data: %s", name, strerror(-handle)), (void *)0;
  struct library *library = calloc(1, sizeof *library + strlen(name) + 1);
  bool started = false;
  if (library) {
    *library = (struct library){.handle = handle, .device = file->st_dev, .inode = file->st_ino};
    strcpy(library->path, name);
    *link_to(0) = library;
    struct hermitsh_side_module needs;
    char *names = describe(library, &needs);
    if (!(started = names && start(library, names, needs))) *link_to(library) = library->next;
    free(names);
  } else __dl_seterr("%s: %m", name);
  if (started) return library;
  CALL(__hermitsh_dl_place(handle, 0));
  if (library) free(library->needed);
  free(library);
  return 0;
}

static struct library *load(const char *name, int flags) {
  struct stat file;
  int fd = find(name);
  if (fd < 0) return __dl_seterr("%s: cannot open shared object file: %m", name), (void *)0;
  fstat(fd, &file);
  struct library *known = program.next;
  while (known && (known->inode != file.st_ino || known->device != file.st_dev)) known = known->next;
  if (!known && !(flags & RTLD_NOLOAD)) return load_file(name, fd, &file);
  close(fd);
  if (known && !known->is_bound) return __dl_seterr("%s: it needs itself, through the libraries that it needs", name), (void *)0;
  return known;
}

void *dlopen(const char *name, int flags) {
  if (!(flags & (RTLD_LAZY | RTLD_NOW))) return __dl_seterr("%s: invalid mode for dlopen(): Invalid argument", name ?: ""), (void *)0;
  if (!name) return &program;
  int cancelling;
  pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancelling);
  pthread_mutex_lock(&lock);
  struct library *library = load(name, flags);
  if (library && flags & RTLD_GLOBAL) make_global(library);
  pthread_mutex_unlock(&lock);
  pthread_setcancelstate(cancelling, 0);
  return library;
}

int __dl_invalid_handle(void *handle) {
  for (struct library *library = &program; library; library = library->next)
    if (library == handle) return 0;
  return __dl_seterr("invalid handle %p", handle), 1;
}

void *dlsym(void *restrict handle, const char *restrict name) {
  if (handle == RTLD_NEXT) return __dl_seterr("RTLD_NEXT is not supported"), (void *)0;
  struct library *library = handle ?: &program;
  pthread_mutex_lock(&lock);
  void *found = 0;
  if (!__dl_invalid_handle(library) && !(found = library == &program ? global_symbol(name) : local_symbol(library, name)))
    __dl_seterr("%s: undefined symbol: %s", library == &program ? program_invocation_name : library->path, name);
  pthread_mutex_unlock(&lock);
  return found;
}

/* The program offers all of the libc, but wasm-ld takes a static variable in musl's archive for this one. */
weak char *index(const char *text, int character) { return strchr(text, character); }
