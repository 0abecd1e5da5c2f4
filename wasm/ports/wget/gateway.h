/* The sandbox's gateway, which takes a plain request with an absolute URL and has the host fetch it. */
struct url;

bool gateway_carries(const struct url *url, const struct url *proxy);
/* Gives the socket, and the certificates to check the server against or NULL. */
uerr_t gateway_connect(const struct url *url, const struct url *proxy, int *sock, char **authorities);
char *gateway_target(const struct url *url);
/* Whether a response is the gateway's own. If so, reports it as a failure to connect. */
bool gateway_failed(const char *head, uerr_t *result);
