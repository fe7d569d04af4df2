/* POST /api/v1/relations/{name}/events: a COPY, and so all or nothing, and answered once durable.
 */
#include "formats/framing.h"
#include "functions/quote.h"
#include "server/http/endpoints.h"
#include "server/http/events.h"
#include "server/http/report.h"

#include <ctype.h>
#include <inttypes.h>

#define MAX_NAME_PARTS 3

/* Reads up to a dot outside quotes, and folds the letters outside them. False if one is left open.
 */
static bool read_name_part(const char **text, Buffer *out)
{
    bool in_quotes = false;
    const char *at = *text;
    for (; *at != '\0' && (in_quotes || *at != '.'); at++) {
        if (*at != '"')
            buffer_append_byte(out, in_quotes ? *at : (char)tolower((unsigned char)*at));
        else if (in_quotes && at[1] == '"')
            buffer_append_byte(out, *at++);
        else
            in_quotes = !in_quotes;
    }
    *text = at;
    return !in_quotes && out->length > 0;
}

/* The name is quoted anew, so that nothing in it is taken for SQL. NULL if it is no name. */
static const char *copy_statement(const char *name, Arena *arena)
{
    const char *quoted = "";
    Buffer part = {0};
    bool ok = true;
    int count = 0;
    do {
        part.length = 0;
        ok = read_name_part(&name, &part) && ++count <= MAX_NAME_PARTS;
        quoted = arena_printf(arena, "%s%s%s", quoted, count > 1 ? "." : "",
                              quote_name(buffer_text(&part), arena));
    } while (ok && *name++ == '.');
    buffer_deinit(&part);
    return ok ? arena_printf(arena, "COPY %s FROM STDIN", quoted) : NULL;
}

static void on_end(Run *run, const Error *err)
{
    const Events *events = run->setup.context;
    if (err != NULL) {
        request_fail(run->request, err);
        return;
    }
    buffer_printf(&run->request->output, "{\"events\":%" PRIu64 "}\n", events->count);
    request_answer(run->request, HTTP_OK, JSON_TYPE);
}

bool handle_events(Request *request)
{
    static const RunHooks json_hooks = {.feed = json_events_feed, .end = on_end};
    static const RunHooks csv_hooks = {.feed = csv_events_feed, .end = on_end};
    bool is_csv = request_has_type(request, "text/csv");
    bool is_lines = request_has_type(request, JSON_LINES_TYPE) ||
                    request_has_type(request, "application/jsonl");
    if (!is_csv && !is_lines && !request_has_type(request, JSON_TYPE))
        return request_refuse_type(request, JSON_TYPE ", " JSON_LINES_TYPE " or text/csv");
    if (strcasecmp(request_header(request, "Content-Encoding") ?: "identity", "identity") != 0) {
        Error err;
        error_set(&err, SQLSTATE_NOT_SUPPORTED, "a compressed body is not supported");
        return request_fail_as(request, HTTP_UNSUPPORTED_TYPE, &err);
    }
    const char *sql = copy_statement(request->argument, &request->arena);
    if (sql == NULL) {
        Error err;
        error_set(&err, SQLSTATE_SYNTAX_ERROR, "invalid name of a relation: %s", request->argument);
        return request_fail(request, &err);
    }
    Events *events = ARENA_NEW(&request->arena, Events);
    *events = (Events){without_byte_order_mark(request_take_body(request)), is_lines};
    return run_start(request, (RunSetup){slice_of(sql), .hooks = is_csv ? &csv_hooks : &json_hooks,
                                         .context = events});
}
