#include "server/http/routes.h"

#include "server/http/authentication.h"
#include "server/http/console_file.h"
#include "server/http/endpoints.h"
#include "server/http/guard.h"
#include "server/http/report.h"
#include "server/login.h"
#include "types/text.h"

static const Route routes[] = {
    {"POST", "/api/v1/sql", handle_sql},
    {"POST", "/api/v1/relations/*/events", handle_events},
    {"GET", "/api/v1/queries", handle_list_queries},
    {"GET", "/api/v1/queries/*", handle_query, .statement = "DESCRIBE"},
    {"POST", "/api/v1/queries/*/start", handle_query, .statement = "START"},
    {"POST", "/api/v1/queries/*/stop", handle_query, .statement = "STOP"},
    {"POST", "/api/v1/queries/*/restart", handle_query, .statement = "RESTART"},
    {"POST", "/api/v1/queries/*/terminate", handle_query, .statement = "TERMINATE"},
    {"POST", "/api/v1/session", handle_sign_in, .is_public = true},
    {"GET", "/api/v1/session", handle_who_am_i},
    {"DELETE", "/api/v1/session", handle_sign_out},
    {"GET", "/api/v1/openapi.json", handle_openapi},
    {"GET", "/metrics", handle_metrics},
    {"GET", "/healthz", handle_health, .is_public = true},
    {0},
};

/* HEAD is answered as GET is. */
static const char *method_of(const Request *request)
{
    switch (evhttp_request_get_command(request->exchange)) {
    case EVHTTP_REQ_GET:
    case EVHTTP_REQ_HEAD:
        return "GET";
    case EVHTTP_REQ_POST:
        return "POST";
    case EVHTTP_REQ_DELETE:
        return "DELETE";
    default:
        return "";
    }
}

static bool path_matches(const char *pattern, const char *path, Slice *segment)
{
    size_t before = strcspn(pattern, "*");
    if (pattern[before] == '\0' || strncmp(pattern, path, before) != 0)
        return strcmp(pattern, path) == 0;
    *segment = (Slice){path + before, strcspn(path + before, "/")};
    return segment->length > 0 &&
           strcmp(pattern + before + 1, path + before + segment->length) == 0;
}

static bool decode_argument(Request *request, Slice segment, Error *err)
{
    size_t length;
    char *decoded = evhttp_uridecode(arena_text(&request->arena, segment), false, &length);
    INVARIANT(decoded != NULL);
    bool ok = text_check_encoding((Slice){decoded, length}, err) || error_prefix(err, "the path");
    request->argument = arena_strdup(&request->arena, decoded);
    free(decoded);
    return ok;
}

static bool refuse_method(Request *request, const char *allowed)
{
    Error err;
    error_set(&err, SQLSTATE_PROTOCOL_VIOLATION, "this path takes only %s", allowed);
    request_set_header(request, "Allow", allowed);
    return request_fail_as(request, HTTP_BADMETHOD, &err);
}

static bool refuse_path(Request *request)
{
    Error err;
    error_set(&err, SQLSTATE_UNDEFINED_OBJECT, "there is nothing at this path");
    error_hint(&err, "/api/v1/openapi.json lists the paths");
    return request_fail(request, &err);
}

static bool send_to_sign_in(Request *request)
{
    request_set_header(request, "Location", SIGN_IN_PATH);
    return request_answer(request, HTTP_SEE_OTHER, NULL);
}

/* Other sites may link to a page: it holds no data, and no frame can show it. */
static bool route_to_page(Request *request)
{
    const ConsoleFile *file = console_file(request->path);
    if (file == NULL)
        return refuse_path(request);
    if (strcmp(method_of(request), "GET") != 0)
        return refuse_method(request, "GET");
    if (file->is_public)
        return handle_page(request);
    bool is_page = slice_starts_with(slice_of(file->content_type), slice_of("text/html"));
    return authenticate_request(request, handle_page, is_page ? send_to_sign_in : refuse_anonymous);
}

static bool follow(Request *request, const Route *route, Slice segment)
{
    Error err;
    if (!guard_check_origin(request, &err) || !decode_argument(request, segment, &err))
        return request_fail(request, &err);
    request->route = route;
    return route->is_public ? route->handle(request)
                            : authenticate_request(request, route->handle, refuse_anonymous);
}

bool route_request(Request *request)
{
    const Clients *clients = request->http->clients;
    Error err;
    if (clients->count > clients->config.max_connections) {
        login_refuse_excess(clients, &err);
        request_set_header(request, "Connection", "close");
        return request_fail(request, &err);
    }
    if (!guard_check_host(request, &err))
        return request_fail_as(request, HTTP_MISDIRECTED, &err);
    const char *allowed = NULL;
    for (const Route *route = routes; route->path != NULL; route++) {
        Slice segment = slice_of("");
        if (!path_matches(route->path, request->path, &segment))
            continue;
        if (strcmp(route->method, method_of(request)) == 0)
            return follow(request, route, segment);
        allowed = allowed == NULL ? route->method
                                  : arena_printf(&request->arena, "%s, %s", allowed, route->method);
    }
    return allowed != NULL ? refuse_method(request, allowed) : route_to_page(request);
}
