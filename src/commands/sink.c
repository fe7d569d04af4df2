#include "commands/sink.h"

#include "commands/format_definition.h"
#include "commands/relations.h"
#include "runtime/topics.h"
#include "sql/keys.h"
#include "sql/planner.h"
#include "types/datetime.h"

#include <inttypes.h>

Sink *sink_create(const Relation *relation, const RecordKey *planned, Arena *arena, Error *err)
{
    Sink *sink = ARENA_NEW(arena, Sink);
    Column *columns = arena_copy(arena, relation->columns, sizeof(Column) * relation->column_count);
    *sink = (Sink){.relation = relation, .columns = columns, .time_column = -1};
    for (int i = 0; i < relation->key_count; i++)
        columns[relation->key_columns[i]].not_null = true;

    const char *time = properties_text(&relation->properties, "timestamp", NULL);
    if (time != NULL) {
        if (!resolve_time_column(columns, relation->column_count, time, &sink->time_column, err))
            return NULL;
        columns[sink->time_column].not_null = true;
    }
    RecordKey key;
    if (!keys_resolve(relation, NULL, arena, &key, err) ||
        !topics_layout(NULL, relation, planned != NULL && planned->columns != NULL ? planned : &key,
                       arena, &sink->layout, err))
        return NULL;
    if (format_awaits_schemas(relation))
        return sink;
    sink->writer = record_writer_create(&sink->layout, arena, err);
    return sink->writer != NULL ? sink : NULL;
}

bool sink_check_nulls(const Sink *sink, const Batch *batch, Error *err)
{
    for (int i = 0; i < sink->relation->column_count; i++) {
        const uint8_t *nulls = batch->columns[i].nulls;
        if (!sink->columns[i].not_null || nulls == NULL || memchr(nulls, 1, batch->count) == NULL)
            continue;
        error_set(err, SQLSTATE_NOT_NULL_VIOLATION,
                  "null value in column \"%s\" of relation \"%s\" violates not-null constraint",
                  sink->columns[i].name, sink->relation->name);
        if (i == sink->time_column)
            error_detail(err, "the column is the relation's event time");
        return false;
    }
    return true;
}

int64_t sink_stamp_for(const StoreClass *class)
{
    return class->owns_topics ? RECORD_UNSTAMPED : clock_wall_us();
}

static bool stamp(const Sink *sink, const Batch *batch, int64_t *stamps_us, Error *err)
{
    if (sink->time_column < 0) {
        int64_t now_us = sink_stamp_for(store_class_of(sink->relation->topic->store));
        for (uint32_t row = 0; row < batch->count; row++)
            stamps_us[row] = now_us;
        return true;
    }
    const Column *column = &sink->columns[sink->time_column];
    const int64_t *times = batch->columns[sink->time_column].values;
    int64_t unit_us = column->type.id == TYPE_BIGINT ? US_PER_MS : 1;
    for (uint32_t row = 0; row < batch->count; row++) {
        if (__builtin_mul_overflow(times[row], unit_us, &stamps_us[row]) ||
            !timestamp_in_range(stamps_us[row])) {
            error_set(err, SQLSTATE_DATETIME_OVERFLOW,
                      "event time %" PRId64 " in column \"%s\" is out of range", times[row],
                      column->name);
            return error_hint(err, "a BIGINT event time counts milliseconds since 1970");
        }
    }
    return true;
}

bool sink_encode(const void *context, const Batch *batch, Buffer *out, Error *err)
{
    const Sink *sink = context;
    int64_t stamps_us[BATCH_ROWS];
    uint32_t failed_row;
    return (batch->weights != NULL || sink_check_nulls(sink, batch, err)) &&
           stamp(sink, batch, stamps_us, err) &&
           record_writer_encode(sink->writer, batch, stamps_us, out, &failed_row, err);
}
