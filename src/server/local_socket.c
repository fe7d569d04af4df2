#include "server/local_socket.h"

#include <errno.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

static bool is_abandoned(const struct sockaddr_un *address)
{
    struct stat info;
    if (lstat(address->sun_path, &info) != 0 || !S_ISSOCK(info.st_mode))
        return false;
    int probe = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (probe < 0)
        return false;
    bool refused = connect(probe, (const struct sockaddr *)address, sizeof *address) != 0 &&
                   errno == ECONNREFUSED;
    close(probe);
    return refused;
}

struct evconnlistener *local_socket_listen(struct event_base *events, const char *folder, int port,
                                           evconnlistener_cb accept, void *context, Error *err)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    int length =
        snprintf(address.sun_path, sizeof address.sun_path, "%s/.s.PGSQL.%d", folder, port);
    if (length >= (int)sizeof address.sun_path) {
        error_set(err, SQLSTATE_CONFIG_ERROR,
                  "the path of a socket in \"%s\" would be longer than %zu bytes", folder,
                  sizeof address.sun_path - 1);
        return NULL;
    }
    if (is_abandoned(&address))
        unlink(address.sun_path);
    struct evconnlistener *listener = evconnlistener_new_bind(
        events, accept, context, LEV_OPT_CLOSE_ON_FREE | LEV_OPT_CLOSE_ON_EXEC, SOMAXCONN,
        (struct sockaddr *)&address, sizeof address);
    if (listener == NULL)
        error_set_errno(err, "could not listen on \"%s\"", address.sun_path);
    else /* As on loopback, anyone may try a password. The folder's mode can narrow that. */
        chmod(address.sun_path, ACCESSPERMS);
    return listener;
}

void local_socket_close(struct evconnlistener *listener)
{
    if (listener == NULL)
        return;
    struct sockaddr_un address = {0};
    socklen_t size = sizeof address;
    if (getsockname(evconnlistener_get_fd(listener), (struct sockaddr *)&address, &size) == 0)
        unlink(address.sun_path);
    evconnlistener_free(listener);
}
