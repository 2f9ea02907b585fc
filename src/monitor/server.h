/* --listen: two processes without privilege. One serves, and the other starts it again if it dies.
 * Both end when the monitor does, however that ends. The monitor reads nothing that they send. */
#pragma once

#include "base/error.h"

struct server;

/* It forks, so call it while there is one thread and no BPF. `user` is a name or a number, or NULL
 * for the default. NULL means an error. */
struct server *server__start(const char *address, const char *user, GError **error);
void server__stop(struct server *server);

/* HOST:PORT, with the port that the kernel chose for 0. It stays the server's. */
const char *server__address(const struct server *server);

/* It never waits. `page` stays the caller's. */
void server__publish(struct server *server, GBytes *page);

/* False if it has died for good. */
bool server__check(struct server *server, GError **error);
