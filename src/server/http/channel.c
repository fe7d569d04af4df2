#include "server/http/channel.h"

#include "base/log.h"
#include "server/http/request.h"
#include "server/listener.h"

#include <event2/buffer.h>
#include <event2/bufferevent.h>
#include <event2/bufferevent_ssl.h>

/* libevent holds a whole body before anyone can look at its login, so all share this much. */
#define MAX_RECEIVED (8 * MAX_BODY_SIZE)
/* So small a request is taken however much the others hold. */
#define SMALL_REQUEST_SIZE (64 * KIB)
/* Connections beyond the limit that are told so. Any more are closed unheard. */
#define SPARE_CHANNELS 32
#define MAX_UNSENT (256 * KIB)
/* What a client must send or read in each --login-timeout, unless it waits for the server. */
#define MIN_PROGRESS (64 * KIB)

static void watch_progress(Channel *channel)
{
    channel->moved = 0;
    struct timeval period = {.tv_sec = channel->http->clients->config.login_timeout_seconds};
    evtimer_add(channel->check, &period);
}

/* For callers that libevent goes on using the connection after. */
static void close_soon(Channel *channel)
{
    channel->is_doomed = true;
    event_active(channel->check, EV_TIMEOUT, 0);
}

static void on_check(evutil_socket_t socket UNUSED, short what UNUSED, void *context)
{
    Channel *channel = context;
    if (channel->is_doomed || (channel->request == NULL && channel->moved < MIN_PROGRESS))
        channel_close(channel);
    else if (channel->request == NULL)
        watch_progress(channel);
}

static void on_input(struct evbuffer *input UNUSED, const struct evbuffer_cb_info *change,
                     void *context)
{
    Channel *channel = context;
    channel->moved += change->n_added;
    channel->received += change->n_added;
    channel->http->received += change->n_added;
    if (channel->http->received <= MAX_RECEIVED || channel->received <= SMALL_REQUEST_SIZE ||
        channel->is_answering || channel->is_doomed)
        return;
    log_warning("closed an HTTP connection from %s: requests under way hold more than %zu MB",
                channel->peer.text, MAX_RECEIVED / MIB);
    close_soon(channel);
}

static void on_output(struct evbuffer *output UNUSED, const struct evbuffer_cb_info *change,
                      void *context)
{
    Channel *channel = context;
    channel->moved += change->n_deleted;
}

static void forget_received(Channel *channel)
{
    channel->http->received -= channel->received;
    channel->received = 0;
}

static void on_closed(struct evhttp_connection *parser UNUSED, void *context)
{
    Channel *channel = context;
    if (channel->request != NULL)
        request_abandon(channel->request);
    evbuffer_remove_cb(bufferevent_get_input(channel->socket), on_input, channel);
    evbuffer_remove_cb(bufferevent_get_output(channel->socket), on_output, channel);
    forget_received(channel);
    channel->http->channels.items[channel->descriptor] = NULL;
    channel->http->clients->count--;
    event_free(channel->check);
    free(channel);
}

static void enrol(Channel *channel)
{
    HttpServer *http = channel->http;
    channel->descriptor = bufferevent_getfd(channel->socket);
    while (http->channels.count <= (size_t)channel->descriptor)
        list_push(&http->channels, NULL);
    list_at(&http->channels, channel->descriptor) = channel;

    struct sockaddr_storage address = {.ss_family = AF_INET};
    socklen_t size = sizeof address;
    getpeername(channel->descriptor, (struct sockaddr *)&address, &size);
    channel->peer = address_describe((struct sockaddr *)&address, size);
    listener_tune_socket(channel->descriptor);

    evhttp_connection_set_closecb(channel->parser, on_closed, channel);
    evbuffer_add_cb(bufferevent_get_input(channel->socket), on_input, channel);
    evbuffer_add_cb(bufferevent_get_output(channel->socket), on_output, channel);
    bufferevent_set_max_single_write(channel->socket, MAX_UNSENT);
    channel->check = evtimer_new(http->clients->events, on_check, channel);
    watch_progress(channel);
}

/* libevent tells of no new connection, but makes it the context of the socket's callbacks. This
 * runs right after it has, and before the socket is first polled. */
static void on_opened(evutil_socket_t socket UNUSED, short what UNUSED, void *context)
{
    Channel *channel = context;
    Clients *clients = channel->http->clients;
    void *parser;
    bufferevent_getcb(channel->socket, NULL, NULL, NULL, &parser);
    bufferevent_decref(channel->socket);
    if (parser == NULL) { /* It has given the connection up. */
        clients->count--;
        free(channel);
        return;
    }
    channel->parser = parser;
    enrol(channel);
    if (clients->stopping || clients->count > clients->config.max_connections + SPARE_CHANNELS)
        channel_close(channel);
}

struct bufferevent *channel_open(struct event_base *events, void *http)
{
    Channel *channel = NEW(Channel);
    channel->http = http;
    Clients *clients = channel->http->clients;
    channel->socket =
        channel->http->uses_tls
            ? bufferevent_openssl_socket_new(events, -1, SSL_new(clients->tls),
                                             BUFFEREVENT_SSL_ACCEPTING, BEV_OPT_CLOSE_ON_FREE)
            : bufferevent_socket_new(events, -1, BEV_OPT_CLOSE_ON_FREE);
    INVARIANT(channel->socket != NULL);
    bufferevent_incref(channel->socket);
    clients->count++;
    INVARIANT(event_base_once(events, -1, EV_TIMEOUT, on_opened, channel, NULL) == 0);
    return channel->socket;
}

void channel_close(Channel *channel)
{
    evhttp_connection_free(channel->parser);
}

static void on_answered(struct evhttp_request *exchange UNUSED, void *context)
{
    Channel *channel = context;
    channel->is_answering = false;
    forget_received(channel);
    bufferevent_setwatermark(channel->socket, EV_READ, 0, 0);
    watch_progress(channel);
    if (channel->http->clients->stopping)
        close_soon(channel);
}

/* Only reading shows that a client has left. What it sends meanwhile waits for its turn. */
static void watch_for_leaving(Channel *channel)
{
    bufferevent_data_cb on_write;
    bufferevent_event_cb on_event;
    bufferevent_getcb(channel->socket, NULL, &on_write, &on_event, NULL);
    bufferevent_setcb(channel->socket, NULL, on_write, on_event, channel->parser);
    bufferevent_setwatermark(channel->socket, EV_READ, 0, SMALL_REQUEST_SIZE);
    bufferevent_enable(channel->socket, EV_READ);
}

Channel *channel_begin_answer(HttpServer *http, struct evhttp_request *exchange)
{
    struct bufferevent *socket =
        evhttp_connection_get_bufferevent(evhttp_request_get_connection(exchange));
    Channel *channel = list_at(&http->channels, bufferevent_getfd(socket));
    channel->is_answering = true;
    evhttp_request_set_on_complete_cb(exchange, on_answered, channel);
    watch_for_leaving(channel);
    return channel;
}

void channel_end_answer(Channel *channel)
{
    channel->request = NULL;
    watch_progress(channel);
}

bool channel_is_behind(const Channel *channel)
{
    return evbuffer_get_length(bufferevent_get_output(channel->socket)) >= MAX_UNSENT;
}
