#include "server/http/request.h"

#include "base/clock.h"
#include "formats/record.h"

#include <event2/buffer.h>
#include <event2/keyvalq_struct.h>

#define SEND_THRESHOLD (64 * KIB)
/* How long one request may keep the loop from the others. */
#define TURN_US US_PER_MS

static const struct timeval quiet_time = {.tv_sec = 5};
static const struct timeval next_turn = {0};

static const char *const standard_headers[][2] = {
    {"Content-Security-Policy",
     "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; "
     "font-src 'self'; connect-src 'self'; base-uri 'none'; form-action 'self'; "
     "frame-ancestors 'none'"},
    {"X-Content-Type-Options", "nosniff"},
    {"Cross-Origin-Resource-Policy", "same-origin"},
    {"Referrer-Policy", "same-origin"},
    {"Cache-Control", "no-store"},
};

static void destroy(Request *request)
{
    for (const Cleanup *cleanup = request->cleanups; cleanup != NULL; cleanup = cleanup->next)
        callback_run(cleanup->callback);
    event_free(request->resume);
    event_free(request->quiet);
    buffer_deinit(&request->output);
    arena_deinit(&request->arena);
    free(request);
}

void request_abandon(Request *request)
{
    struct evhttp_request *exchange = request->exchange;
    destroy(request);
    /* If the client has left, libevent has parted the request from its connection, for us to free.
     */
    if (evhttp_request_get_connection(exchange) == NULL)
        evhttp_request_free(exchange);
}

void request_defer(Request *request, void (*run)(void *context), void *context)
{
    Cleanup cleanup = {{run, context}, request->cleanups};
    request->cleanups = arena_copy(&request->arena, &cleanup, sizeof cleanup);
}

static struct evbuffer *stage_output(Request *request)
{
    struct evbuffer *staged = evhttp_request_get_output_buffer(request->exchange);
    if (request->output.length > 0 &&
        evhttp_request_get_command(request->exchange) != EVHTTP_REQ_HEAD)
        INVARIANT(evbuffer_add(staged, request->output.data, request->output.length) == 0);
    request->output.length = 0;
    return staged;
}

static void on_drained(struct evhttp_connection *parser UNUSED, void *context)
{
    const Channel *channel = context;
    if (channel->request != NULL)
        request_wake(channel->request);
}

static void flush(Request *request)
{
    if (request->output.length == 0)
        return;
    evhttp_send_reply_chunk_with_cb(request->exchange, stage_output(request), on_drained,
                                    request->channel);
    evtimer_add(request->quiet, &quiet_time);
}

/* Sending the last of an answer may close the channel, so the request goes first. */
static void conclude(Request *request)
{
    struct evhttp_request *exchange = request->exchange;
    bool is_streaming = request->is_streaming;
    int status = request->status;
    if (is_streaming) {
        flush(request);
    } else {
        request->http->answer_counts[status / 100]++;
        stage_output(request);
    }
    channel_end_answer(request->channel);
    destroy(request);
    if (is_streaming)
        evhttp_send_reply_end(exchange);
    else
        evhttp_send_reply(exchange, status, NULL, NULL);
}

static bool take_step(Request *request)
{
    if (request->keepalive.length > 0 && request->output.length >= SEND_THRESHOLD) {
        request_start_streaming(request);
        flush(request);
    }
    return (request->cancel != NULL || !channel_is_behind(request->channel)) &&
           request->task(request);
}

static void on_resume(evutil_socket_t socket UNUSED, short what UNUSED, void *context)
{
    Request *request = context;
    int64_t turn_end_us = clock_steady_us() + TURN_US;
    bool busy = true;
    while (busy && request->status == 0 && clock_steady_us() < turn_end_us)
        busy = take_step(request);
    if (request->status != 0) {
        conclude(request);
        return;
    }
    if (request->is_streaming)
        flush(request);
    if (busy)
        evtimer_add(request->resume, &next_turn);
}

static void on_quiet(evutil_socket_t socket UNUSED, short what UNUSED, void *context)
{
    Request *request = context;
    request_start_streaming(request);
    if (request->output.length == 0 && !channel_is_behind(request->channel))
        buffer_append_slice(&request->output, request->keepalive);
    evtimer_add(request->quiet, &quiet_time);
    request_wake(request);
}

void request_start(Channel *channel, struct evhttp_request *exchange, RequestTask task)
{
    struct event_base *events = channel->http->clients->events;
    Request *request = channel->request = NEW(Request);
    const struct evhttp_uri *uri = evhttp_request_get_evhttp_uri(exchange);
    *request = (Request){
        .channel = channel,
        .http = channel->http,
        .exchange = exchange,
        .resume = evtimer_new(events, on_resume, request),
        .quiet = evtimer_new(events, on_quiet, request),
        .path = (uri == NULL ? NULL : evhttp_uri_get_path(uri)) ?: "",
        .task = task,
    };
    for (size_t i = 0; i < LENGTH_OF(standard_headers); i++)
        request_set_header(request, standard_headers[i][0], standard_headers[i][1]);
    request_wake(request);
}

void request_wake(Request *request)
{
    event_active(request->resume, EV_TIMEOUT, 0);
}

void request_cancel(Request *request, const Error *cause)
{
    if (request->cancel == NULL)
        request->cancel = arena_copy(&request->arena, cause, sizeof *cause);
    request_wake(request);
}

const char *request_header(const Request *request, const char *name)
{
    return evhttp_find_header(evhttp_request_get_input_headers(request->exchange), name);
}

const char *request_parameter(Request *request, const char *name)
{
    const char *query = evhttp_uri_get_query(evhttp_request_get_evhttp_uri(request->exchange));
    struct evkeyvalq parameters;
    if (query == NULL || evhttp_parse_query_str(query, &parameters) != 0)
        return NULL;
    const char *value = arena_strdup(&request->arena, evhttp_find_header(&parameters, name));
    evhttp_clear_headers(&parameters);
    return value;
}

bool request_has_type(const Request *request, const char *type)
{
    const char *given = request_header(request, "Content-Type") ?: "";
    size_t length = strcspn(given, "; \t");
    return length == strlen(type) && strncasecmp(given, type, length) == 0;
}

size_t request_body_size(const Request *request)
{
    return evbuffer_get_length(evhttp_request_get_input_buffer(request->exchange));
}

Slice request_take_body(Request *request)
{
    size_t size = request_body_size(request);
    char *body = arena_alloc(&request->arena, size + RECORD_PADDING);
    evbuffer_remove(evhttp_request_get_input_buffer(request->exchange), body, size);
    memset(body + size, 0, RECORD_PADDING);
    return (Slice){body, size};
}

void request_set_header(Request *request, const char *name, const char *value)
{
    struct evkeyvalq *headers = evhttp_request_get_output_headers(request->exchange);
    evhttp_remove_header(headers, name);
    evhttp_add_header(headers, name, value);
}

void request_allow_streaming(Request *request, Slice keepalive)
{
    request->keepalive = keepalive;
    evtimer_add(request->quiet, &quiet_time);
}

void request_start_streaming(Request *request)
{
    if (request->is_streaming)
        return;
    request->is_streaming = true;
    request->http->answer_counts[HTTP_OK / 100]++;
    /* HTTP/1.0 has no chunks, so only closing can end the body; and 1.1 keeps alive unasked. */
    if (strcasecmp(request_header(request, "Connection") ?: "", "keep-alive") == 0)
        evhttp_remove_header(evhttp_request_get_input_headers(request->exchange), "Connection");
    request_set_header(request, "X-Accel-Buffering", "no"); /* Or nginx would hold rows back. */
    evhttp_send_reply_start(request->exchange, HTTP_OK, NULL);
}

bool request_answer(Request *request, int status, const char *type)
{
    request->status = status;
    if (type != NULL)
        request_set_header(request, "Content-Type", type);
    return true;
}
