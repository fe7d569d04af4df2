#include "server/transport.h"

#include "base/clock.h"

#include <errno.h>
#include <openssl/err.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

/* A whole TLS record fits, so OpenSSL never holds back input that the socket no longer signals. */
#define MIN_READ_SIZE (16 * KIB)
#define MAX_READ_SIZE (256 * KIB)
#define READ_AHEAD (256 * KIB)
#define MAX_IDLE_CAPACITY MIB

static const struct timeval probe_interval = {.tv_usec = 200 * US_PER_MS};

Slice transport_input(const Transport *transport)
{
    return (Slice){transport->input.data + transport->taken,
                   transport->input.length - transport->taken};
}

/* Drops the bytes that are done with, once that moves no more than it frees. */
static void compact(Buffer *buffer, size_t *done)
{
    if (*done < buffer->length - *done)
        return;
    buffer_consume(buffer, *done);
    *done = 0;
    if (buffer->length == 0 && buffer->capacity > MAX_IDLE_CAPACITY)
        buffer_deinit(buffer);
}

static void regulate_reading(Transport *transport)
{
    bool full = transport_input(transport).length >= MAX(transport->needed, READ_AHEAD);
    if (full == transport->paused || transport->ended)
        return;
    transport->paused = full;
    event_del(full ? transport->readable : transport->probe);
    event_add(full ? transport->probe : transport->readable, full ? &probe_interval : NULL);
}

static void note_end(Transport *transport)
{
    transport->ended = true;
    event_del(transport->readable);
    event_del(transport->probe);
}

/* These two return the bytes moved, 0 if the socket is not ready, and -1 at the end. */
static ssize_t plain_outcome(ssize_t count)
{
    if (count > 0)
        return count;
    return count < 0 && (errno == EAGAIN || errno == EINTR) ? 0 : -1;
}

static ssize_t tls_outcome(const SSL *tls, int count)
{
    if (count > 0)
        return count;
    int cause = SSL_get_error(tls, count);
    ERR_clear_error();
    return cause == SSL_ERROR_WANT_READ || cause == SSL_ERROR_WANT_WRITE ? 0 : -1;
}

static void receive(Transport *transport)
{
    Buffer *input = &transport->input;
    compact(input, &transport->taken);
    char *room = buffer_reserve(input, MIN_READ_SIZE);
    size_t size = MIN(input->capacity - input->length, MAX_READ_SIZE);
    ssize_t count = transport->tls == NULL
                        ? plain_outcome(recv(transport->socket, room, size, 0))
                        : tls_outcome(transport->tls, SSL_read(transport->tls, room, (int)size));
    if (count < 0) {
        note_end(transport);
        return;
    }
    input->length += (size_t)count;
    if ((size_t)count == size && size < MAX_READ_SIZE) /* A bulk load: read more at a time. */
        buffer_reserve(input, size);
    transport->read_needs_write =
        count == 0 && transport->tls != NULL && SSL_want_write(transport->tls);
    if (transport->read_needs_write)
        event_add(transport->writable, NULL);
    regulate_reading(transport);
}

void transport_send(Transport *transport)
{
    while (transport_unsent(transport) > 0 && !transport->blocked && !transport->broken) {
        const char *data = transport->output.data + transport->sent;
        size_t size = MIN(transport_unsent(transport), GIB);
        ssize_t count =
            transport->tls == NULL
                ? plain_outcome(send(transport->socket, data, size, MSG_NOSIGNAL))
                : tls_outcome(transport->tls, SSL_write(transport->tls, data, (int)size));
        if (count < 0) {
            transport->broken = true;
            note_end(transport);
        } else if (count == 0) {
            transport->blocked = true;
            event_add(transport->writable, NULL);
        } else {
            transport->sent += (size_t)count;
        }
    }
    compact(&transport->output, &transport->sent);
}

static void on_readable(evutil_socket_t socket UNUSED, short what UNUSED, void *context)
{
    Transport *transport = context;
    receive(transport);
    callback_run(transport->ready);
}

static void on_writable(evutil_socket_t socket UNUSED, short what UNUSED, void *context)
{
    Transport *transport = context;
    transport->blocked = false;
    if (transport->read_needs_write)
        receive(transport);
    transport_send(transport);
    callback_run(transport->ready);
}

/* Notices a peer that leaves while reading is paused. libevent's EV_CLOSED misses a reset. */
static void on_probe(evutil_socket_t socket UNUSED, short what UNUSED, void *context)
{
    Transport *transport = context;
    struct pollfd peer = {.fd = transport->socket, .events = POLLRDHUP};
    if (poll(&peer, 1, 0) > 0) {
        note_end(transport);
        callback_run(transport->ready);
    }
}

void transport_init(Transport *transport, struct event_base *events, int socket, Callback ready)
{
    *transport = (Transport){
        .socket = socket,
        .readable = event_new(events, socket, EV_READ | EV_PERSIST, on_readable, transport),
        .writable = event_new(events, socket, EV_WRITE, on_writable, transport),
        .probe = event_new(events, -1, EV_PERSIST, on_probe, transport),
        .ready = ready,
    };
    buffer_reserve(&transport->input, MIN_READ_SIZE);
    event_add(transport->readable, NULL);
}

void transport_deinit(Transport *transport)
{
    if (transport->tls != NULL && !transport->ended)
        SSL_shutdown(transport->tls);
    SSL_free(transport->tls);
    ERR_clear_error();
    event_free(transport->readable);
    event_free(transport->writable);
    event_free(transport->probe);
    close(transport->socket);
    buffer_deinit(&transport->input);
    buffer_deinit(&transport->output);
}

void transport_start_tls(Transport *transport, SSL_CTX *context)
{
    transport->tls = SSL_new(context);
    INVARIANT(transport->tls != NULL && SSL_set_fd(transport->tls, transport->socket) == 1);
    SSL_set_mode(transport->tls, SSL_MODE_ENABLE_PARTIAL_WRITE |
                                     SSL_MODE_ACCEPT_MOVING_WRITE_BUFFER |
                                     SSL_MODE_RELEASE_BUFFERS);
    SSL_set_accept_state(transport->tls);
}

bool transport_await(Transport *transport, size_t size)
{
    if (transport_input(transport).length >= size)
        return true;
    transport->needed = size;
    regulate_reading(transport);
    return false;
}

void transport_take(Transport *transport, size_t size)
{
    transport->taken += size;
    transport->needed = 0;
    if (transport->paused && transport_input(transport).length < READ_AHEAD / 2)
        regulate_reading(transport);
}
