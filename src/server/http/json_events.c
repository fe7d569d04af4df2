/* Events as JSON Lines, as an array, or as objects one after another. Fields are matched and
 * converted as in a topic's records, but one that is left out gets its column's default. */
#include "commands/load.h"
#include "formats/json_convert.h"
#include "formats/json_scan.h"
#include "server/http/events.h"

#include <inttypes.h>

/* A batch of large events is passed on at this size. */
#define BATCH_TEXT_SIZE (256 * KIB)

typedef struct JsonEvents {
    Events *events;
    Execution *execution;
    Layout layout;
    ChunkScanner chunk;
    Scanner scanner; /* Finds where each event ends. */
    const char *at;
    bool in_array;
    uint64_t found;
    Arena scratch;
} JsonEvents;

static void destroy(void *context)
{
    JsonEvents *self = context;
    chunk_scanner_deinit(&self->chunk);
    arena_deinit(&self->scratch);
}

static JsonEvents *create(Run *run, Events *events)
{
    const Description *description = prepared_description(run->prepared);
    JsonEvents *self = ARENA_NEW(&run->request->arena, JsonEvents);
    self->events = events;
    self->execution = run->execution;
    self->layout = (Layout){description->columns, description->column_count};
    chunk_scanner_init(&self->chunk, &self->layout, json_best_instructions());
    request_defer(run->request, destroy, self);
    self->scanner = self->chunk.scanner;
    self->scanner.end = events->body.data + events->body.length;
    self->at = json_skip_space(&self->scanner, events->body.data);
    self->in_array = !events->is_lines && json_peek(&self->scanner, self->at) == '[';
    self->at += self->in_array;
    return self;
}

static int64_t line_of(const JsonEvents *self, const char *place)
{
    int64_t line = 1;
    for (const char *at = self->events->body.data;
         (at = memchr(at, '\n', (size_t)(place - at))) != NULL; at++)
        line++;
    return line;
}

static bool refuse_syntax(const JsonEvents *self, const char *place, const char *cause, Error *err)
{
    return error_set(err, SQLSTATE_INVALID_TEXT, "line %" PRId64 ": invalid JSON: %s",
                     line_of(self, place), cause);
}

/* Moves to the next element, or past the array's end. */
static bool pass_separator(JsonEvents *self, Error *err)
{
    const Scanner *scanner = &self->scanner;
    char next = json_peek(scanner, self->at);
    if (next == ']') {
        self->in_array = false;
        self->at = json_skip_space(scanner, self->at + 1);
        return self->at == scanner->end ||
               refuse_syntax(self, self->at, "more text follows the array", err);
    }
    if (self->found > 0 && next != ',')
        return refuse_syntax(self, self->at, "expected \",\" or \"]\"", err);
    self->at = json_skip_space(scanner, self->at + (self->found > 0));
    return true;
}

/* `out->data` is NULL after the last. */
static bool next_event(JsonEvents *self, Slice *out, Error *err)
{
    Scanner *scanner = &self->scanner;
    self->at = json_skip_space(scanner, self->at);
    *out = (Slice){0};
    if (self->in_array && !pass_separator(self, err))
        return false;
    if (self->at == scanner->end && !self->in_array)
        return true;
    TokenKind kind;
    const char *end =
        self->events->is_lines
            ? memchr(self->at, '\n', (size_t)(scanner->end - self->at)) ?: scanner->end
            : json_scan_value(scanner, self->at, &kind);
    if (end == NULL)
        return refuse_syntax(self, scanner->fault.at, scanner->fault.cause, err);
    *out = (Slice){self->at, (size_t)(end - self->at)};
    self->at = end;
    self->found++;
    return true;
}

/* Returns the rows of `good` in which the column has a field, and marks the others as absent. */
static uint64_t set_absent_apart(TokenColumn column, uint64_t good, uint8_t *absent)
{
    for (uint32_t i = 0; i < column.count; i++) {
        if (column.tokens[i].kind == TOKEN_ABSENT) {
            absent[column.first_row + i] = 1;
            good &= ~(UINT64_C(1) << i);
        }
    }
    return good;
}

/* The first bad event, which is in the chunk that starts at this row. */
static bool refuse_event(const JsonEvents *self, const RowBuilder *rows, const Slice *texts,
                         uint32_t first, Error *err)
{
    BadRecord bad = list_at(&rows->bad, 0);
    list_each (other, &rows->bad)
        bad = other->index < bad.index ? *other : bad;
    const char *place = texts[bad.index].data;
    error_set(err, bad.sqlstate, "%s", bad.cause);
    if (!self->events->is_lines)
        error_detail(err, "it is event %" PRIu64, self->events->count + bad.index + 1);
    if (bad.field == NULL)
        return error_prefix(err, "line %" PRId64, line_of(self, place));
    for (int i = 0; i < rows->column_count; i++) {
        const Token *token = &self->chunk.tokens[i][bad.index - first];
        if (token->kind != TOKEN_ABSENT && strcmp(rows->columns[i].name, bad.field) == 0)
            place = token->start;
    }
    return error_prefix(err, "line %" PRId64 ", field \"%s\"", line_of(self, place), bad.field);
}

static bool load(JsonEvents *self, const Slice *texts, uint32_t count, Error *err)
{
    int width = self->layout.column_count;
    RowBuilder rows = builder_for_all(self->layout.columns, width, count, &self->scratch);
    uint8_t **absent = ARENA_ARRAY(&self->scratch, uint8_t *, width);
    for (int i = 0; i < width; i++)
        if (execution_has_default(self->execution, i))
            absent[i] = arena_zeroed(&self->scratch, count);
    for (uint32_t first = 0; first < count; first += CHUNK_ROWS) {
        uint32_t size = MIN(count - first, CHUNK_ROWS);
        uint64_t good = chunk_scanner_read(&self->chunk, texts + first, size, &rows, first);
        for (int i = 0; i < width; i++) {
            TokenColumn column = {self->chunk.tokens[i], first, size};
            json_convert_column(
                column, absent[i] == NULL ? good : set_absent_apart(column, good, absent[i]), i,
                &rows);
        }
        if (rows.bad.count > 0)
            return refuse_event(self, &rows, texts, first, err);
    }
    self->events->count += count;
    return execution_feed_batch(self->execution, &(Batch){count, width, rows.vectors}, absent, err);
}

bool json_events_feed(Run *run, Error *err)
{
    Events *events = run->setup.context;
    JsonEvents *self = events->reader = events->reader ?: create(run, events);
    Slice texts[BATCH_ROWS];
    uint32_t count = 0;
    for (const char *start = self->at;
         count < BATCH_ROWS && (size_t)(self->at - start) < BATCH_TEXT_SIZE; count++) {
        if (!next_event(self, &texts[count], err))
            return false;
        if (texts[count].data == NULL)
            break;
    }
    arena_reset(&self->scratch);
    return count > 0 ? load(self, texts, count, err) : execution_end_input(run->execution, err);
}
