#include "server/http/channel.h"

#include "base/clock.h"
#include "base/log.h"
#include "server/http/logins.h"
#include "server/http/request.h"
#include "server/listener.h"
#include "types/scan.h"

#include <event2/buffer.h>
#include <event2/bufferevent.h>
#include <event2/bufferevent_ssl.h>

/* How much of a request is searched for its Authorization header. */
#define HEAD_SIZE (4 * KIB)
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

static void forget_received(Channel *channel)
{
    channel->http->received -= channel->received;
    channel->received = 0;
    channel->is_known = false;
    buffer_deinit(&channel->head);
}

/* libevent holds a whole body before anyone can look at it, so all share this much. */
static size_t most_received(const HttpServer *http)
{
    size_t share = runtime_memory_limit(http->clients->services.runtime) / 4;
    return MIN(MAX(share, 2 * MAX_BODY_SIZE), 8 * MAX_BODY_SIZE);
}

/* The input ends with the bytes that were just added. */
static void keep_head(Channel *channel, struct evbuffer *input, size_t added)
{
    size_t size = MIN(added, HEAD_SIZE - channel->head.length);
    struct evbuffer_ptr start;
    if (size > 0 &&
        evbuffer_ptr_set(input, &start, evbuffer_get_length(input) - added, EVBUFFER_PTR_SET) == 0)
        evbuffer_copyout_from(input, &start, buffer_extend(&channel->head, size), size);
}

/* This only ranks the request. Its login is checked like any other once it has arrived. */
static bool shows_known_login(Channel *channel)
{
    static const char name[] = "\nAuthorization:";
    const char *header = strcasestr(buffer_text(&channel->head), name);
    if (header == NULL)
        return false;
    const char *value = header + strlen(name);
    return logins_know(channel->http->logins, CREDENTIAL_HEADER,
                       slice_trim((Slice){value, strcspn(value, "\r\n")}));
}

static bool is_sending_much(const Channel *channel)
{
    return channel->received > SMALL_REQUEST_SIZE && !channel->is_answering && !channel->is_doomed;
}

/* The stranger that has been sending longest gives way, so that it takes a login to crowd anybody
 * out by just holding on. */
static void make_room(Channel *sender)
{
    HttpServer *http = sender->http;
    Channel *chosen = sender;
    list_each (place, &http->channels) {
        Channel *other = *place;
        if (other != NULL && is_sending_much(other) && !other->is_known &&
            (chosen->is_known || other->started_us < chosen->started_us))
            chosen = other;
    }
    log_warning("closed an HTTP connection from %s: requests under way hold more than %zu MB",
                chosen->peer.text, most_received(http) / MIB);
    forget_received(chosen);
    close_soon(chosen);
}

static void on_input(struct evbuffer *input, const struct evbuffer_cb_info *change, void *context)
{
    Channel *channel = context;
    size_t added = change->n_added, before = channel->received;
    if (added == 0)
        return;
    if (before == 0)
        channel->started_us = clock_steady_us();
    keep_head(channel, input, added);
    channel->moved += added;
    channel->received += added;
    channel->http->received += added;
    if (before <= SMALL_REQUEST_SIZE && channel->received > SMALL_REQUEST_SIZE)
        channel->is_known = shows_known_login(channel);
    while (is_sending_much(channel) && channel->http->received > most_received(channel->http))
        make_room(channel);
}

static void on_output(struct evbuffer *output UNUSED, const struct evbuffer_cb_info *change,
                      void *context)
{
    Channel *channel = context;
    channel->moved += change->n_deleted;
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
