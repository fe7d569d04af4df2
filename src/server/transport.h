/* A client's socket, plain or under TLS, with a buffer each way. It knows nothing of the protocol.
 * Writes go straight to the socket, so a round trip costs one read and one write. Reading pauses
 * while the input holds more than its owner needs. Thread: loop. */
#pragma once

#include "base/buffer.h"
#include "base/mailbox.h"

#include <event2/event.h>
#include <openssl/ssl.h>

typedef struct Transport {
    Buffer output; /* The owner appends to it, then calls transport_send(). */
    SSL *tls;      /* NULL while plain. */
    bool ended;    /* The peer is gone, or will send no more. */

    int socket;
    Buffer input;
    size_t taken, sent; /* How much of each buffer is done with. */
    size_t needed;      /* Input that the owner waits for. */
    bool paused, blocked, broken, read_needs_write;
    struct event *readable, *writable, *probe;
    Callback ready;
} Transport;

/* Owns the non-blocking socket. `ready` runs when there is new input, room for output or an end; it
 * may deinit the transport. */
void transport_init(Transport *transport, struct event_base *events, int socket, Callback ready);
void transport_deinit(Transport *transport);
/* All further bytes are under TLS, starting with the client's handshake. Both buffers are empty. */
void transport_start_tls(Transport *transport, SSL_CTX *context);

/* The input not yet taken. Its bytes stay in place until control returns to the event loop. */
Slice transport_input(const Transport *transport);
/* Whether the input holds `size` bytes. If not, they will be read however many they are. */
bool transport_await(Transport *transport, size_t size);
void transport_take(Transport *transport, size_t size);

/* Writes as much as the socket accepts. The rest follows by itself. */
void transport_send(Transport *transport);

static inline size_t transport_unsent(const Transport *transport)
{
    return transport->output.length - transport->sent;
}
