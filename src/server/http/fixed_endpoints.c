/* Answers that no statement makes: the console's files, the API's description, and health. */
#include "base/hash.h"
#include "server/http/console_file.h"
#include "server/http/endpoints.h"

#include <inttypes.h>

static const unsigned char openapi[] = {
#include "src/server/http/openapi.inc"
};

bool handle_page(Request *request)
{
    const ConsoleFile *file = console_file(request->path);
    const char *tag =
        arena_printf(&request->arena, "\"%016" PRIx64 "\"", hash_bytes(file->content));
    request_set_header(request, "ETag", tag);
    request_set_header(request, "Cache-Control", "private, no-cache");
    if (strstr(request_header(request, "If-None-Match") ?: "", tag) != NULL)
        return request_answer(request, HTTP_NOTMODIFIED, NULL);
    buffer_append_slice(&request->output, file->content);
    return request_answer(request, HTTP_OK, file->content_type);
}

bool handle_openapi(Request *request)
{
    buffer_append(&request->output, openapi, sizeof openapi);
    return request_answer(request, HTTP_OK, JSON_TYPE);
}

bool handle_health(Request *request)
{
    buffer_append_text(&request->output, "{\"status\":\"ok\"}\n");
    return request_answer(request, HTTP_OK, JSON_TYPE);
}
