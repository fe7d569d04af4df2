#include "base/log.h"
#include "server/http/logins.h"
#include "server/http/routes.h"
#include "server/listener.h"

#include <errno.h>

#define MAX_HEADERS_SIZE (64 * KIB)

static const struct timeval accept_pause = {.tv_sec = 1};

static void on_request(struct evhttp_request *exchange, void *context)
{
    request_start(channel_begin_answer(context, exchange), exchange, route_request);
}

static void on_accept_again(evutil_socket_t socket UNUSED, short what UNUSED, void *listener)
{
    evconnlistener_enable(listener);
}

/* Most likely there are no descriptors left, and trying again at once would spin. */
static void on_accept_error(struct evconnlistener *listener, void *context UNUSED)
{
    log_warning("could not accept an HTTP connection: %s", strerror(errno));
    evconnlistener_disable(listener);
    event_base_once(evconnlistener_get_base(listener), -1, EV_TIMEOUT, on_accept_again, listener,
                    &accept_pause);
}

/* A second server on one machine should start without having to know of this port. */
static struct evconnlistener *open_port(const Clients *clients, Endpoint *bound, Error *err)
{
    const ServerConfig *config = &clients->config;
    ListenerRequest wanted = {config->listen, config->http_port};
    struct evconnlistener *listener = listener_open(clients->events, wanted, bound, err);
    if (listener != NULL || !error_is(err, SQLSTATE_OBJECT_IN_USE))
        return listener;
    if (config->http_port_is_given) {
        error_hint(err, "give another --http-port, or auto for a free one, or 0 for none");
        return NULL;
    }
    log_warning("HTTP port %d is taken, so a free one is used: choose one with --http-port",
                wanted.port);
    wanted.port = 0;
    return listener_open(clients->events, wanted, bound, err);
}

HttpServer *http_create(Clients *clients, Error *err)
{
    Endpoint endpoint;
    struct evconnlistener *listener = open_port(clients, &endpoint, err);
    if (listener == NULL)
        return NULL;
    HttpServer *http = NEW(HttpServer);
    *http = (HttpServer){clients,  evhttp_new(clients->events),    listener,
                         endpoint, .uses_tls = !endpoint.loopback, .logins = logins_create()};
    const char *host = address_reachable_host(&endpoint);
    http->url = memory_printf(strchr(host, ':') != NULL ? "%s://[%s]:%d/" : "%s://%s:%d/",
                              http->uses_tls ? "https" : "http", host, endpoint.port);

    http->checker = mailbox_start("passwords", THREAD_OTHER);

    INVARIANT(http->parser != NULL);
    evhttp_set_bevcb(http->parser, channel_open, http);
    evhttp_set_gencb(http->parser, on_request, http);
    evhttp_set_allowed_methods(http->parser, UINT16_MAX); /* The routes refuse them, and say why. */
    evhttp_set_default_content_type(http->parser, NULL);
    evhttp_set_max_headers_size(http->parser, MAX_HEADERS_SIZE);
    evhttp_set_max_body_size(http->parser, MAX_BODY_SIZE);
    INVARIANT(evhttp_bind_listener(http->parser, listener) != NULL);
    evconnlistener_set_error_cb(listener, on_accept_error);
    return http;
}

void http_destroy(HttpServer *http)
{
    if (http == NULL)
        return;
    evhttp_free(http->parser);
    mailbox_destroy(http->checker);
    logins_destroy(http->logins);
    list_deinit(&http->channels);
    free(http->url);
    free(http);
}

const char *http_url(const HttpServer *http)
{
    return http->url;
}

void http_review_logins(HttpServer *http)
{
    const Services *services = &http->clients->services;
    if (http->reviewed_generation == services->access_generation)
        return;
    http->reviewed_generation = services->access_generation;
    logins_review(http);
}

void http_stop(HttpServer *http)
{
    evconnlistener_disable(http->listener);
    shutdown(evconnlistener_get_fd(http->listener), SHUT_RD);
    Error err;
    error_set(&err, SQLSTATE_SHUTDOWN, "the server is shutting down");
    list_each (place, &http->channels) {
        Channel *channel = *place;
        if (channel == NULL)
            continue;
        if (!channel->is_answering || channel_is_behind(channel))
            channel_close(channel);
        else if (channel->request != NULL)
            request_cancel(channel->request, &err);
    }
}

void http_close_all(HttpServer *http)
{
    list_each (channel, &http->channels)
        if (*channel != NULL)
            channel_close(*channel);
}
