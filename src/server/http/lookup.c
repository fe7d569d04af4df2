#include "server/http/lookup.h"

#include "server/http/json_rows.h"
#include "server/http/report.h"
#include "server/http/run.h"

/* All that a double holds for sure. More would print 0.1 as 0.10000000000000001. */
#define PRINTED_DIGITS 15

typedef struct Lookup {
    LookupAnswer answer;
    json_t *results;
} Lookup;

static bool on_begin(Run *run, Arena *arena, RowEncoder *encoder, const Value **parameters UNUSED,
                     Error *err UNUSED)
{
    const Lookup *lookup = run->setup.context;
    json_array_append_new(lookup->results, json_array());
    *encoder = json_rows_encoder(prepared_description(run->prepared), ROWS_AS_OBJECTS,
                                 session_time_zone(run->session), arena);
    return true;
}

static void on_rows(Run *run, Buffer *rows)
{
    const Lookup *lookup = run->setup.context;
    json_t *result = json_array_get(lookup->results, (size_t)run->index);
    for (char *line = rows->data, *end; line < rows->data + rows->length; line = end + 1) {
        end = rawmemchr(line, '\n');
        json_array_append_new(result, json_loadb(line, (size_t)(end - line), JSON_ALLOW_NUL, NULL));
    }
}

static void on_end(Run *run, const Error *err)
{
    const Lookup *lookup = run->setup.context;
    if (err != NULL)
        request_fail(run->request, err);
    else
        lookup->answer(run->request, lookup->results);
}

static void release_results(void *results)
{
    json_decref(results);
}

bool lookup_start(Request *request, const char *sql, LookupAnswer answer)
{
    static const RunHooks hooks = {on_begin, .rows = on_rows, .end = on_end};
    Lookup *lookup = ARENA_NEW(&request->arena, Lookup);
    *lookup = (Lookup){answer, json_array()};
    request_defer(request, release_results, lookup->results);
    return run_start(request, (RunSetup){slice_of(sql), .hooks = &hooks, .context = lookup});
}

void lookup_answer_json(Request *request, const json_t *value)
{
    char *text = json_dumps(value, JSON_COMPACT | JSON_REAL_PRECISION(PRINTED_DIGITS));
    INVARIANT(text != NULL);
    buffer_printf(&request->output, "%s\n", text);
    free(text);
    request_answer(request, HTTP_OK, JSON_TYPE);
}
