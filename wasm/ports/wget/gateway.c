/* Stands in for wget's TLS library: the host makes those connections. */
#include "wget.h"

#include <errno.h>
#include <netdb.h>
#include <netinet/in.h>
#include <sys/socket.h>
#include <sys/un.h>
#include "gateway.h"
#include "ssl.h"
#include "url.h"
#include "utils.h"

bool ssl_init(void) { return true; }
void ssl_cleanup(void) {}
bool ssl_check_certificate(int fd, const char *host) { return false; }

/* Only FTPS comes here. */
bool ssl_connect_wget(int fd, const char *host, int *session) {
  logputs(LOG_NOTQUIET, "The sandbox's host makes TLS connections, and only for HTTPS.\n");
  return false;
}

/* Asks by binding, since a server would notice a trial connection. */
static bool served_in_sandbox(const struct url *url) {
  struct addrinfo *found, wanted = {.ai_socktype = SOCK_STREAM};
  if (getaddrinfo(url->host, number_to_static_string(url->port), &wanted, &found)) return false;
  bool served = false;
  for (struct addrinfo *address = found; address && !served; address = address->ai_next) {
    int on = 1, probe = socket(address->ai_family, SOCK_STREAM, 0);
    if (probe < 0) continue;
    setsockopt(probe, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
    served = bind(probe, address->ai_addr, address->ai_addrlen) && errno == EADDRINUSE;
    close(probe);
  }
  freeaddrinfo(found);
  return served;
}

bool gateway_carries(const struct url *url, const struct url *proxy) {
  return url->scheme == SCHEME_HTTPS || (!proxy && !served_in_sandbox(url));
}

static const char *unmet_demand(const struct url *url, const struct url *proxy) {
  if (proxy) return "a proxy";
  if (opt.bind_address) return "--bind-address";
  if (url->scheme != SCHEME_HTTPS) return NULL;
  if (opt.cert_file || opt.private_key) return "a client certificate";
  if (opt.ca_directory) return "a folder of certificates";
  if (opt.crl_file) return "a revocation list";
  if (opt.pinnedpubkey) return "a pinned key";
  if (opt.tls_ciphers_string || opt.secure_protocol == secure_protocol_pfs) return "a choice of ciphers";
  if (opt.secure_protocol == secure_protocol_tlsv1_3) return "a version other than 1.2 or later";
  return NULL;
}

static char *encoded_authorities(void) {
  struct file_memory *file = wget_read_file(opt.ca_cert);
  if (!file) return NULL;
  char *encoded = NULL;
  if (file->length > 0) wget_base64_encode(file->content, file->length, encoded = xmalloc(BASE64_LENGTH(file->length) + 1));
  wget_read_file_free(file);
  return encoded;
}

uerr_t gateway_connect(const struct url *url, const struct url *proxy, int *sock, char **authorities) {
  static const struct sockaddr_un gateway = {AF_UNIX, "/dev/network"};
  const char *demand = unmet_demand(url, proxy);
  *authorities = NULL;
  if (demand) {
    logprintf(LOG_NOTQUIET, "%s: the sandbox's host makes this connection, and cannot use %s\n", exec_name, demand);
    return CONIMPOSSIBLE;
  }
  if (url->scheme == SCHEME_HTTPS && opt.ca_cert && opt.check_cert == CHECK_CERT_ON) {
    if (!(*authorities = encoded_authorities())) {
      logprintf(LOG_NOTQUIET, "ERROR: Failed to open cert %s.\n", opt.ca_cert);
      return VERIFCERTERR;
    }
  }
  logprintf(LOG_VERBOSE, "Connecting to %s:%d... ", escnonprint_uri(url->host), url->port);
  int fd = socket(AF_UNIX, SOCK_STREAM, 0);
  if (fd < 0 || connect(fd, (const struct sockaddr *)&gateway, sizeof gateway)) {
    logprintf(LOG_NOTQUIET, "failed: %s.\n", strerror(errno));
    if (fd >= 0) close(fd);
    return CONIMPOSSIBLE;
  }
  logputs(LOG_VERBOSE, "connected to the sandbox's gateway.\n");
  *sock = fd;
  return RETROK;
}

char *gateway_target(const struct url *url) {
  char *path = url_full_path(url);
  const char *format = strchr(url->host, ':') ? "%s://[%s]:%d%s" : "%s://%s:%d%s";
  char *target = aprintf(format, url->scheme == SCHEME_HTTPS ? "https" : "http", url->host, url->port, path);
  xfree(path);
  return target;
}

bool gateway_failed(const char *head, uerr_t *result) {
  static const char mark[] = "\nHermitsh-Error: ";
  const char *reason = strchr(head, '\n');
  if (!reason || strncmp(reason, mark, sizeof mark - 1)) return false;
  reason += sizeof mark - 1;
  int length = strcspn(reason, "\r\n");
  char code[48] = "";
  sscanf(reason + length, " Hermitsh-Code: %47s", code);
  logputs(LOG_VERBOSE, "\n");
  logprintf(LOG_NOTQUIET, "%s: %.*s\n", exec_name, length, reason);
  /* What wget would have made of the host's error, had it met that by itself. It tries again after the last two. */
  if (strstr(code, "CERT") || strstr(code, "UNABLE_TO_VERIFY")) *result = VERIFCERTERR;
  else if (strstr(code, "UND_ERR_SOCKET") || strstr(code, "ECONNRESET")) *result = HEOF;
  else if (opt.retry_connrefused && strstr(code, "ECONNREFUSED")) *result = CONERROR;
  else *result = CONIMPOSSIBLE;
  return true;
}
