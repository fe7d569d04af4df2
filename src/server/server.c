#include "server/server.h"

#include "base/clock.h"
#include "base/log.h"
#include "commands/saved/saved.h"
#include "runtime/stores.h"
#include "server/connection.h"
#include "server/http/http.h"
#include "server/listener.h"
#include "server/local_socket.h"
#include "server/login.h"
#include "server/reply.h"
#include "server/tls.h"

#include <errno.h>
#include <signal.h>
#include <sys/eventfd.h>
#include <sys/resource.h>
#include <unistd.h>

/* Sockets allowed beyond the limit, so that a full server still takes cancel requests. */
#define SPARE_SOCKETS 64

static const int stop_signals[] = {SIGTERM, SIGINT};
static const struct timeval accept_pause = {.tv_usec = 100 * US_PER_MS};
/* How long a stopping server waits to tell clients how their commits ended. */
static const struct timeval stop_grace = {.tv_sec = 5};

struct Server {
    Clients clients;
    struct evconnlistener *listener; /* NULL once it stops. */
    struct evconnlistener *local;    /* The same, and NULL if there is no Unix socket. */
    HttpServer *http;                /* NULL if it is off. */
    Endpoint endpoint;
    bool accept_failing;
    int doorbell; /* An eventfd that other threads ring when they post to the loop. */
    struct event *mail, *accept_again, *grace_over, *hangup, *signals[LENGTH_OF(stop_signals)];
};

static void ring(void *context)
{
    const Server *server = context;
    eventfd_write(server->doorbell, 1);
}

static void on_mail(evutil_socket_t socket UNUSED, short what UNUSED, void *context)
{
    Server *server = context;
    mailbox_serve(server->clients.services.loop, 0);
}

static void turn_away(const Clients *clients, int socket)
{
    Error err;
    login_refuse_excess(clients, &err);
    Buffer out = {0};
    reply_report(&out, SEVERITY_FATAL, &err, (Slice){0});
    send(socket, out.data, out.length, MSG_NOSIGNAL);
    buffer_deinit(&out);
    close(socket);
}

static void on_accept(struct evconnlistener *listener UNUSED, evutil_socket_t socket,
                      struct sockaddr *address, int size, void *context)
{
    Server *server = context;
    Clients *clients = &server->clients;
    server->accept_failing = false;
    if (clients->count >= clients->config.max_connections + SPARE_SOCKETS) {
        turn_away(clients, socket);
        return;
    }
    listener_tune_socket(socket);
    Endpoint peer = address_describe(address, (socklen_t)size);
    connection_open(clients, socket, &peer);
}

/* Most likely there are no descriptors left, and trying again at once would spin. */
static void on_accept_error(struct evconnlistener *listener, void *context)
{
    Server *server = context;
    if (!server->accept_failing)
        log_warning("could not accept a connection: %s", strerror(errno));
    server->accept_failing = true;
    evconnlistener_disable(listener);
    evtimer_add(server->accept_again, &accept_pause);
}

static void on_accept_again(evutil_socket_t socket UNUSED, short what UNUSED, void *context)
{
    Server *server = context;
    evconnlistener_enable(server->listener);
    if (server->local != NULL)
        evconnlistener_enable(server->local);
}

static void on_signal(evutil_socket_t signal UNUSED, short what UNUSED, void *context)
{
    Server *server = context;
    if (server->clients.stopping)
        return;
    log_info("shutting down");
    server->clients.stopping = true;
    stores_hurry(server->clients.services.runtime);
    evconnlistener_free(server->listener);
    local_socket_close(server->local);
    server->listener = server->local = NULL;
    evtimer_del(server->accept_again);
    evtimer_add(server->grace_over, &stop_grace);
    for (Connection *connection = LIST_FIRST(&server->clients.all); connection != NULL;
         connection = LIST_NEXT(connection, link))
        connection_cancel(connection);
    if (server->http != NULL)
        http_stop(server->http);
    saved_queries_stop(&server->clients.services);
}

static bool load_certificate(Clients *clients, Error *err)
{
    SSL_CTX *tls =
        tls_context_create(clients->config.tls_certificate, clients->config.tls_key, err);
    if (tls == NULL)
        return false;
    SSL_CTX_free(clients->tls);
    clients->tls = tls;
    return true;
}

static void on_hangup(evutil_socket_t signal UNUSED, short what UNUSED, void *context)
{
    Clients *clients = context;
    Error err;
    if (load_certificate(clients, &err))
        log_info("reloaded certificate \"%s\"", clients->config.tls_certificate);
    else
        log_error("keeping the present certificate: %s", err.message);
}

static void on_grace_over(evutil_socket_t socket UNUSED, short what UNUSED, void *context)
{
    Server *server = context;
    while (!LIST_EMPTY(&server->clients.all))
        connection_destroy(LIST_FIRST(&server->clients.all));
    if (server->http != NULL)
        http_close_all(server->http);
}

/* Raises the limit on descriptors, and keeps a quarter of them for the data. */
static int fit_connections(int wanted)
{
    struct rlimit files;
    getrlimit(RLIMIT_NOFILE, &files);
    files.rlim_cur = files.rlim_max;
    setrlimit(RLIMIT_NOFILE, &files);
    rlim_t room = files.rlim_max - files.rlim_max / 4;
    if (room >= (rlim_t)wanted)
        return wanted;
    log_warning("the limit of %d open files allows only %d connections", (int)files.rlim_max,
                (int)room);
    return (int)room;
}

static bool start_listening(Server *server, const ServerConfig *config, Error *err)
{
    ListenerRequest request = {config->listen, config->port, on_accept, server};
    server->listener = listener_open(server->clients.events, request, &server->endpoint, err);
    if (server->listener != NULL)
        evconnlistener_set_error_cb(server->listener, on_accept_error);
    return server->listener != NULL;
}

static bool start_listening_locally(Server *server, const char *folder, Error *err)
{
    if (folder == NULL)
        return true;
    server->local = local_socket_listen(server->clients.events, folder, server->endpoint.port,
                                        on_accept, server, err);
    if (server->local != NULL)
        evconnlistener_set_error_cb(server->local, on_accept_error);
    return server->local != NULL;
}

Server *server_create(const ServerConfig *config, Error *err)
{
    Server *server = NEW(Server);
    Clients *clients = &server->clients;
    clients->config = *config;
    clients->config.max_connections = fit_connections(config->max_connections);
    clients->services.loop = mailbox_create((Callback){ring, server});

    struct event_base *events = clients->events = event_base_new();
    server->doorbell = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    INVARIANT(events != NULL && server->doorbell >= 0);
    /* Each ring is a new edge, so the counter need not be read. */
    server->mail =
        event_new(events, server->doorbell, EV_READ | EV_ET | EV_PERSIST, on_mail, server);
    event_add(server->mail, NULL);
    server->accept_again = evtimer_new(events, on_accept_again, server);
    server->grace_over = evtimer_new(events, on_grace_over, server);
    for (size_t i = 0; i < LENGTH_OF(stop_signals); i++) {
        server->signals[i] = evsignal_new(events, stop_signals[i], on_signal, server);
        evsignal_add(server->signals[i], NULL);
    }
    server->hangup = evsignal_new(events, SIGHUP, on_hangup, clients);
    evsignal_add(server->hangup, NULL);
    if (load_certificate(clients, err) && start_listening(server, config, err) &&
        start_listening_locally(server, config->socket_dir, err) &&
        (!config->serves_http || (server->http = http_create(clients, err)) != NULL))
        return server;
    server_destroy(server);
    return NULL;
}

void server_destroy(Server *server)
{
    http_destroy(server->http);
    saved_queries_destroy(&server->clients.services);
    mailbox_destroy(server->clients.services.loop);
    if (server->listener != NULL)
        evconnlistener_free(server->listener);
    local_socket_close(server->local);
    for (size_t i = 0; i < LENGTH_OF(stop_signals); i++)
        event_free(server->signals[i]);
    event_free(server->hangup);
    event_free(server->grace_over);
    event_free(server->accept_again);
    event_free(server->mail);
    event_base_free(server->clients.events);
    close(server->doorbell);
    SSL_CTX_free(server->clients.tls);
    free(server);
}

const Endpoint *server_endpoint(const Server *server)
{
    return &server->endpoint;
}

const char *server_http_url(const Server *server)
{
    return server->http == NULL ? NULL : http_url(server->http);
}

void server_run(Server *server, Catalog *catalog, Runtime *runtime)
{
    ASSERT_THREAD(THREAD_LOOP);
    Clients *clients = &server->clients;
    clients->services.catalog = catalog;
    clients->services.runtime = runtime;
    if (clients->config.queries_dir != NULL)
        saved_queries_start(&clients->services, clients->config.queries_dir,
                            clients->config.queries_role);
    while (!clients->stopping || clients->count > 0 || clients->services.work_under_way > 0) {
        INVARIANT(event_base_loop(clients->events, EVLOOP_ONCE) >= 0);
        if (server->http != NULL)
            http_review_logins(server->http);
    }
}
