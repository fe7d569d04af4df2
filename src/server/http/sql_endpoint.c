/* POST /api/v1/sql. docs/http.md has the framing of its lines. */
#include "formats/record.h"
#include "server/http/body.h"
#include "server/http/endpoints.h"
#include "server/http/json_rows.h"
#include "server/http/report.h"
#include "server/http/run.h"
#include "types/text.h"
#include "types/type_name.h"
#include "types/utf8.h"

#include <inttypes.h>

#define MAX_SETTINGS 100

typedef struct SqlCall {
    Token parameters;
    RowShape shape;
} SqlCall;

static Buffer *begin_line(const Run *run, const char *type)
{
    Buffer *out = &run->request->output;
    buffer_printf(out, "{\"type\":\"%s\"", type);
    if (run->index >= 0)
        buffer_printf(out, ",\"statement\":%d", run->index);
    return out;
}

static void end_line(Buffer *out)
{
    buffer_append_text(out, "}\n");
}

static void put_key(const Description *description, Buffer *out)
{
    if (!description->change_key.keyed) {
        buffer_append_text(out, ",\"key\":null");
        return;
    }
    buffer_append_text(out, ",\"key\":[");
    for (int i = 0, count = 0; i < description->column_count; i++)
        if (description->change_key.is_part[i])
            buffer_printf(out, count++ == 0 ? "%d" : ",%d", i);
    buffer_append_byte(out, ']');
}

static void put_columns(const Run *run, const Description *description, Arena *arena)
{
    Buffer *out = begin_line(run, "columns");
    buffer_printf(out, ",\"continuous\":%s", description->continuous ? "true" : "false");
    if (description->change_key.updates)
        put_key(description, out);
    buffer_append_text(out, ",\"columns\":[");
    for (int i = 0; i < description->column_count; i++) {
        buffer_append_text(out, i == 0 ? "{\"name\":" : ",{\"name\":");
        json_write_string(slice_of(description->columns[i].name), out);
        report_member(out, "type", type_to_name(description->columns[i].type, arena));
        buffer_append_byte(out, '}');
    }
    buffer_append_byte(out, ']');
    end_line(out);
}

/* The value outlives the request, so it borrows from a copy. */
static bool read_parameter(const Run *run, Type type, Token token, Arena *arena, Value *out,
                           Error *err)
{
    out->is_null = token.kind == TOKEN_NULL;
    if (out->is_null)
        return true;
    if (token.kind == TOKEN_NESTED) {
        token.start = arena_copy(arena, token.start, token.length + RECORD_PADDING);
        return value_from_json(type, &token, arena, out, err);
    }
    const char *text = body_text(&token, arena, err);
    return text != NULL &&
           value_from_text(type, slice_of(text), session_time_zone(run->session), arena, out, err);
}

static bool read_parameters(const Run *run, const Description *description, Arena *arena,
                            const Value **out, Error *err)
{
    const SqlCall *call = run->setup.context;
    if (script_statement_count(run->script) > 1)
        return error_set(err, SQLSTATE_SYNTAX_ERROR,
                         "parameters cannot go with several statements");
    Value *values = ARENA_ARRAY(arena, Value, description->parameter_count);
    int count = 0;
    for (JsonWalk walk = json_walk(&call->parameters); json_next(&walk); count++)
        if (count < description->parameter_count &&
            !read_parameter(run, description->parameter_types[count], walk.value, arena,
                            &values[count], err))
            return error_prefix(err, "parameter $%d", count + 1);
    *out = values;
    return count == description->parameter_count ||
           error_set(err, SQLSTATE_PROTOCOL_VIOLATION,
                     "the request has %d parameters, but the statement requires %d", count,
                     description->parameter_count);
}

static bool on_begin(Run *run, Arena *arena, RowEncoder *encoder, const Value **parameters,
                     Error *err)
{
    const SqlCall *call = run->setup.context;
    const Description *description = prepared_description(run->prepared);
    if (description->delivery == DELIVERY_COPY_IN || description->delivery == DELIVERY_COPY_OUT) {
        error_set(err, SQLSTATE_NOT_SUPPORTED, "COPY is not supported over HTTP");
        return error_hint(err, "read with SELECT; write to /api/v1/relations/{name}/events");
    }
    if (run->setup.has_parameters && !read_parameters(run, description, arena, parameters, err))
        return false;
    *encoder = json_rows_encoder(description, call->shape, session_time_zone(run->session), arena);
    if (description->delivery == DELIVERY_ROWS)
        put_columns(run, description, arena);
    if (description->continuous)
        request_start_streaming(run->request);
    return true;
}

static void on_rows(Run *run, Buffer *rows)
{
    buffer_append_take(&run->request->output, rows);
}

static void on_notice(Run *run, bool warning, const Error *notice)
{
    Buffer *out = begin_line(run, "notice");
    report_member(out, "severity", warning ? "WARNING" : "NOTICE");
    report_members(out, notice);
    end_line(out);
}

static void on_complete(Run *run, const char *tag)
{
    Buffer *out = begin_line(run, "complete");
    report_member(out, "tag", tag);
    buffer_printf(out, ",\"rows\":%" PRIu64, run->row_count);
    end_line(out);
}

static void on_end(Run *run, const Error *err)
{
    Request *request = run->request;
    if (err == NULL) {
        buffer_append_text(&request->output, "{\"type\":\"end\"}\n");
        request_answer(request, HTTP_OK, NULL);
        return;
    }
    Buffer *out = begin_line(run, "error");
    report_members(out, err);
    if (err->position > 0) {
        Slice before = {run->setup.sql.data, MIN((size_t)err->position - 1, run->setup.sql.length)};
        buffer_printf(out, ",\"position\":%zu", utf8_length(before) + 1);
    }
    end_line(out);
    request_answer(request, report_status(request, err), NULL);
}

static bool read_settings(const Token *object, Arena *arena, Properties *out, Error *err)
{
    for (JsonWalk walk = json_walk(object); json_next(&walk);) {
        if (out->count == MAX_SETTINGS)
            return error_set(err, SQLSTATE_LIMIT_EXCEEDED, "a request can have at most %d settings",
                             MAX_SETTINGS);
        const char *name = body_text(&walk.key, arena, err);
        const char *value = name == NULL ? NULL : body_text(&walk.value, arena, err);
        if (value == NULL)
            return false;
        if (walk.value.kind == TOKEN_NULL || walk.value.kind == TOKEN_NESTED)
            return error_set(err, SQLSTATE_PROTOCOL_VIOLATION,
                             "setting \"%s\" must be a string, a number or a boolean", name);
        properties_set(out, arena, name, value);
    }
    return true;
}

static bool read_shape(const char *values, RowShape *out, Error *err)
{
    *out = strcmp(values, "text") == 0 ? ROWS_AS_TEXTS : ROWS_AS_ARRAYS;
    return *out == ROWS_AS_TEXTS || strcmp(values, "json") == 0 ||
           error_set(err, SQLSTATE_PROTOCOL_VIOLATION, "\"values\" must be \"json\" or \"text\"");
}

bool handle_sql(Request *request)
{
    static const RunHooks hooks = {on_begin, .rows = on_rows, on_notice, on_complete, on_end};
    if (!request_has_type(request, JSON_TYPE))
        return request_refuse_type(request, JSON_TYPE);
    Member sql = {"sql", MEMBER_STRING, true}, parameters = {"parameters", MEMBER_ARRAY};
    Member database = {"database", MEMBER_STRING}, settings = {"settings", MEMBER_OBJECT};
    Member values = {"values", MEMBER_STRING};
    SqlCall *call = ARENA_NEW(&request->arena, SqlCall);
    RunSetup setup = {.hooks = &hooks, .context = call};
    Error err;
    if (!body_read(request, MAX_BODY_SIZE,
                   (Member *[]){&sql, &parameters, &database, &settings, &values, NULL}, &err) ||
        !read_shape(values.text ?: "json", &call->shape, &err) ||
        !read_settings(&settings.token, &request->arena, &setup.settings, &err))
        return request_fail(request, &err);

    call->parameters = parameters.token;
    JsonWalk walk = json_walk(&call->parameters);
    setup.has_parameters = json_next(&walk);
    setup.sql = slice_of(sql.text);
    setup.database = database.text;
    request_set_header(request, "Content-Type", JSON_LINES_TYPE);
    request_allow_streaming(request, slice_of("{\"type\":\"keepalive\"}\n"));
    return run_start(request, setup);
}
