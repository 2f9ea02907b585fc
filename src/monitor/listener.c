#include "monitor/listener.h"

#include <errno.h>
#include <netdb.h>
#include <netinet/in.h>
#include <string.h>
#include <unistd.h>

/* Returns the socket or a negative errno. */
static int listen_at(const struct addrinfo *place)
{
    int fd = socket(place->ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    int on = 1, off = 0;

    if (fd < 0)
        return -errno;
    setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &on, sizeof(on));
    if (place->ai_family == AF_INET6)
        setsockopt(fd, IPPROTO_IPV6, IPV6_V6ONLY, &off, sizeof(off));
    if (!bind(fd, place->ai_addr, place->ai_addrlen) && !listen(fd, SOMAXCONN))
        return fd;

    int result = -errno;
    close(fd);
    return result;
}

static int listen_on(const char *address, const char *host, const char *port, GError **error)
{
    struct addrinfo wanted = {.ai_flags = AI_NUMERICSERV, .ai_socktype = SOCK_STREAM}, *found;
    int code = getaddrinfo(host, port, &wanted, &found);

    if (code) {
        error__fail(error, "--listen: cannot find the address of '%s': %s; give it in digits", host,
                    gai_strerror(code));
        return -1;
    }

    int fd = listen_at(found);
    for (const struct addrinfo *next = found->ai_next;
         next && (fd == -EAFNOSUPPORT || fd == -EADDRNOTAVAIL); next = next->ai_next)
        fd = listen_at(next);
    freeaddrinfo(found);
    if (fd < 0)
        error__fail(error, "cannot listen on %s: %s; choose another %s", address, g_strerror(-fd),
                    fd == -EADDRINUSE || fd == -EACCES ? "port" : "address");
    return MAX(fd, -1);
}

int listener__open(const char *address, GError **error)
{
    const char *colon = strrchr(address, ':');
    bool bracketed = *address == '[' && colon && colon[-1] == ']';
    g_autofree char *host =
        colon ? g_strndup(address + bracketed, colon - address - (bracketed ? 2 : 0)) : NULL;

    if (!colon || !g_ascii_string_to_unsigned(colon + 1, 10, 0, G_MAXUINT16, NULL, NULL) ||
        strpbrk(host, bracketed ? "[]" : "[]:")) {
        error__usage(error, "--listen: '%s' is not ADDR:PORT; write 127.0.0.1:19464 or [::1]:19464",
                     address);
        return -1;
    }
    if (*host)
        return listen_on(address, host, colon + 1, error);

    int fd = listen_on(address, "::", colon + 1, NULL);
    return fd >= 0 ? fd : listen_on(address, "0.0.0.0", colon + 1, error);
}

char *listener__name(int listener)
{
    struct sockaddr_storage address;
    socklen_t length = sizeof(address);
    char host[NI_MAXHOST] = "?", port[NI_MAXSERV] = "?";

    if (!getsockname(listener, (struct sockaddr *)&address, &length))
        getnameinfo((struct sockaddr *)&address, length, host, sizeof(host), port, sizeof(port),
                    NI_NUMERICHOST | NI_NUMERICSERV);
    return strchr(host, ':') ? g_strdup_printf("[%s]:%s", host, port)
                             : g_strdup_printf("%s:%s", host, port);
}
