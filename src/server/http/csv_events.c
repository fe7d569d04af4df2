/* Events as CSV. The header says which columns there are, and the others get their defaults. */
#include "commands/load.h"
#include "formats/copy_advice.h"
#include "formats/copy_header.h"
#include "server/http/events.h"
#include "types/excerpt.h"
#include "types/scan.h"
#include "types/text.h"

#include <inttypes.h>

#define STEP_SIZE (64 * KIB)
#define MAX_HEADER_SIZE MIB

typedef struct CsvEvents {
    Events *events;
    Execution *execution;
    const Description *target;
    CopyFormat format;
    int *places;     /* For each field, its column among the target's. */
    Column *columns; /* For each field. */
    int count;
    Vector *vectors; /* For each of the target's columns. */
    CopyReader *reader;
    Slice rest;
} CsvEvents;

static bool match_fields(CsvEvents *self, const CopyFields *fields, Arena *arena, Error *err)
{
    const Description *target = self->target;
    bool *named = ARENA_ARRAY(arena, bool, target->column_count);
    self->count = (int)fields->count;
    self->places = ARENA_ARRAY(arena, int, self->count);
    self->columns = ARENA_ARRAY(arena, Column, self->count);
    for (int i = 0; i < self->count; i++) {
        int place = copy_find_column(fields->items[i], target->columns, target->column_count);
        if (place < 0) {
            error_set(err, SQLSTATE_UNDEFINED_COLUMN,
                      "field %d of the header, \"%s\", names no column", i + 1,
                      excerpt_of(fields->items[i]).text);
            return error_hint(err, "the first line must name the columns");
        }
        if (named[place])
            return error_set(err, SQLSTATE_DUPLICATE_COLUMN, "the header names column \"%s\" twice",
                             target->columns[place].name);
        named[place] = true;
        self->places[i] = place;
        self->columns[i] = target->columns[place];
    }
    for (int i = 0; i < target->column_count; i++)
        if (!named[i] && target->columns[i].not_null && !execution_has_default(self->execution, i))
            return error_set(err, SQLSTATE_NOT_NULL_VIOLATION,
                             "the header lacks column \"%s\", which is NOT NULL",
                             target->columns[i].name);
    return true;
}

/* Spreadsheets in many languages save CSV with semicolons. */
static char delimiter_of(Slice header)
{
    for (const char *delimiter = ",;\t"; *delimiter != '\0'; delimiter++)
        if (memchr(header.data, *delimiter, header.length) != NULL)
            return *delimiter;
    return ',';
}

static bool read_header(CsvEvents *self, Arena *arena, Error *err)
{
    LineSplitter lines = {.format = &self->format};
    CopyFields fields = {0};
    line_splitter_add(&lines, (Slice){self->rest.data, MIN(self->rest.length, MAX_HEADER_SIZE)});
    Slice line;
    bool ok;
    do
        ok = line_splitter_next(&lines, true, &line, err);
    while (ok && line.data != NULL && slice_trim(line).length == 0);
    if (ok && line.data != NULL) {
        self->format.delimiter = delimiter_of(line);
        ok = text_check_encoding(line, err) &&
             copy_split_fields(&self->format, line, arena, &fields, err) &&
             match_fields(self, &fields, arena, err);
    }
    if (!ok && error_is(err, SQLSTATE_INVALID_ENCODING))
        copy_advise_encoding(line, err);
    if (!ok)
        error_prefix(err, "line %" PRId64, lines.line_number);
    list_deinit(&fields);
    line_splitter_deinit(&lines);
    return ok;
}

static bool load(void *context, const Batch *batch, Error *err)
{
    CsvEvents *self = context;
    for (int i = 0; i < self->count; i++)
        self->vectors[self->places[i]] = batch->columns[i];
    self->events->count += batch->count;
    return execution_feed_batch(self->execution,
                                &(Batch){batch->count, self->target->column_count, self->vectors},
                                NULL, err);
}

static void destroy(void *reader)
{
    copy_reader_destroy(reader);
}

static bool start(Run *run, Events *events, Error *err)
{
    Arena *arena = &run->request->arena;
    CsvEvents *self = events->reader = ARENA_NEW(arena, CsvEvents);
    *self = (CsvEvents){events, run->execution, prepared_description(run->prepared),
                        .format = {.csv = true,
                                   .header = true,
                                   .delimiter = ',',
                                   .quote = '"',
                                   .escape = '"',
                                   .null_text = "",
                                   .in_records = true,
                                   .empty_rows = EMPTY_ROWS_SKIP},
                        .rest = events->body};
    if (!read_header(self, arena, err))
        return false;
    self->vectors = ARENA_ARRAY(arena, Vector, self->target->column_count);
    self->reader = copy_reader_create(&self->format, self->columns, self->count,
                                      session_time_zone(run->session), load, self);
    request_defer(run->request, destroy, self->reader);
    return true;
}

bool csv_events_feed(Run *run, Error *err)
{
    Events *events = run->setup.context;
    CsvEvents *self = events->reader;
    if (self == NULL)
        return start(run, events, err);
    Slice part = {self->rest.data, MIN(self->rest.length, STEP_SIZE)};
    self->rest = (Slice){part.data + part.length, self->rest.length - part.length};
    if (part.length > 0
            ? copy_reader_feed(self->reader, part, err)
            : copy_reader_finish(self->reader, err) && execution_end_input(run->execution, err))
        return true;
    if (strstr(err->hint, "'csv.") != NULL) /* A request has no properties to set. */
        err->hint[0] = '\0';
    return false;
}
