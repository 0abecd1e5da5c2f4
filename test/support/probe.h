/* For the programs of probes.ts. */
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#define SHOW(call) show(#call, (call))

static void show(const char *call, long result) {
  if (result < 0) printf("%s: %s\n", call, strerror(errno));
  else printf("%s = %ld\n", call, result);
}

/* Waits until `awaited` is reported, so that nothing depends on how soon Linux delivers. */
static int events_of(int fd, int awaited) {
  struct pollfd one = {fd, awaited};
  if (awaited) poll(&one, 1, 5000);
  one.events = POLLIN | POLLOUT | POLLRDHUP;
  poll(&one, 1, 0);
  return one.revents;
}
