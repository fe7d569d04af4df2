/* sys.queries, query_positions and query_events. */
#include "commands/sys_queries.h"
#include "catalog/change.h"
#include "sql/application/flows.h"
#include "types/datetime.h"

#include <inttypes.h>

bool queries_fill_each(Filling *filling, QueryFiller fill, Error *err)
{
    if (filling->scope.query != NULL)
        return fill(filling, filling->scope.query, err);
    for (size_t i = 0; i < filling->snapshot->queries.count; i++) {
        const QueryEntry *query = filling->snapshot->queries.items[i];
        bool hidden = query->internal || !filling_shows(filling, SECURABLE_QUERY, query) ||
                      (filling->scope.hides_terminated && query->state == QUERY_TERMINATED);
        if (!hidden && !fill(filling, query, err))
            return false;
    }
    return true;
}

const char *query_relation_name(Filling *filling, const QueryEntry *query, int64_t id)
{
    const Relation *relation = snapshot_relation_by_id(filling->snapshot, id);
    if (relation == NULL)
        return "(dropped)";
    const SchemaEntry *schema = relation->schema;
    if (strcmp(schema->database->name, query->database) != 0)
        return arena_printf(filling->arena, "%s.%s.%s", schema->database->name, schema->name,
                            relation->name);
    if (strcmp(schema->name, query->schema) != 0)
        return arena_printf(filling->arena, "%s.%s", schema->name, relation->name);
    return relation->name;
}

static const Column query_columns[] = {
    {"id", {TYPE_VARCHAR}},
    {"name", {TYPE_VARCHAR}},
    {"version", {TYPE_INTEGER}},
    {"state", {TYPE_VARCHAR}},
    {"current_state", {TYPE_VARCHAR}}, /* DeltaStream's name for the same. */
    {"intended_state", {TYPE_VARCHAR}},
    {"error", {TYPE_VARCHAR}},
    {"sql", {TYPE_VARCHAR}},
    {"properties", {TYPE_VARCHAR}},
    {"owner", {TYPE_VARCHAR}},
    {"created_at", {TYPE_TIMESTAMPTZ}},
    {"updated_at", {TYPE_TIMESTAMPTZ}},
    {"restarts", {TYPE_BIGINT}},

    {"sources", {TYPE_VARCHAR}},
    {"sink", {TYPE_VARCHAR}},
    {"flow", {TYPE_VARCHAR}},

    {"checkpoints", {TYPE_BIGINT}},
    {"last_checkpoint", {TYPE_TIMESTAMPTZ}},
    {"checkpoint_ms", {TYPE_DOUBLE}},
    {"records_in", {TYPE_BIGINT}},
    {"records_out", {TYPE_BIGINT}},
    {"records_in_per_second", {TYPE_DOUBLE}},
    {"records_out_per_second", {TYPE_DOUBLE}},
    {"rates", {TYPE_VARCHAR}},
    {"lag", {TYPE_BIGINT}},
    {"watermark", {TYPE_TIMESTAMP}},
    {"late", {TYPE_BIGINT}},
    {"bad", {TYPE_BIGINT}},
    {"skipped_tombstones", {TYPE_BIGINT}},
    {"state_bytes", {TYPE_BIGINT}},

    {"positions", {TYPE_VARCHAR}},
    {"pending", {TYPE_BIGINT}},
    {"tags", {TYPE_VARCHAR}},
    {"description", {TYPE_VARCHAR}},
};

static void put_identity(Filling *filling, const QueryEntry *query, const QueryStatus *status)
{
    put_text(filling, query->id);
    put_text(filling, query->name);
    put_integer(filling, query->version);
    put_text(filling, query_state_name(status->state));
    put_text(filling, query_state_name(status->state));
    put_text(filling, query_state_name(query->intended_state));
    put_text(filling, status->error);
    put_text(filling, query->sql);
    put_properties(filling, &query->properties);
    put_text(filling, query->owner);
    put_integer(filling, query->created_us);
    put_integer(filling, query->updated_us);
    put_integer(filling, query->restarts);
}

/* A pipeline's flows as they were written; for another query, all its sources to all its sinks. */
static void put_flow(Filling *filling, const QueryEntry *query)
{
    Buffer sources = {0}, sinks = {0}, implied = {0}, named = {0};
    for (int i = 0; i < query->source_count; i++) {
        const char *source = query_relation_name(filling, query, query->source_ids[i]);
        join_text(&sources, source);
        buffer_printf(&implied, "%s %s ", source, i + 1 < query->source_count ? "&" : ">>");
    }
    for (int i = 0; i < query_sink_count(query); i++) {
        const char *sink = query_relation_name(filling, query, query_sink_id(query, i));
        join_text(&sinks, sink);
        buffer_printf(&implied, "%s%s", i > 0 ? " & " : "", sink);
    }
    list_each (property, &query->properties)
        if (strncmp(property->name, FLOW_PREFIX, strlen(FLOW_PREFIX)) == 0)
            buffer_printf(&named, "%s%s: %s", named.length > 0 ? "; " : "",
                          property->name + strlen(FLOW_PREFIX), property->value);
    put_joined(filling, &sources);
    put_joined(filling, &sinks);
    buffer_deinit(named.length > 0 ? &implied : &named);
    put_joined(filling, named.length > 0 ? &named : &implied);
}

static void put_metrics(Filling *filling, const QueryStatus *status)
{
    put_integer(filling, status->checkpoint);
    put_nonzero(filling, status->checkpoint_us);
    put_value(filling, (Value){.f64 = (double)status->checkpoint_time_us / US_PER_MS,
                               .is_null = status->checkpoint_time_us == 0});
    put_integer(filling, status->records_in);
    put_integer(filling, status->records_out);
    put_double(filling, status->records_in_per_second);
    put_double(filling, status->records_out_per_second);
    put_text(filling, arena_printf(filling->arena, "%.0f/s in, %.0f/s out",
                                   status->records_in_per_second, status->records_out_per_second));
    put_integer(filling, status->lag);
    bool has_watermark = status->records_in > 0 && timestamp_in_range(status->watermark_us);
    put_value(filling, (Value){.i64 = status->watermark_us, .is_null = !has_watermark});
    put_integer(filling, status->late);
    put_integer(filling, status->bad);
    put_integer(filling, status->skipped_tombstones);
    put_integer(filling, status->state_bytes);
}

static const char *describe_position(Filling *filling, const SourcePosition *at)
{
    const char *text = arena_printf(filling->arena, "partition %s at %" PRId64 " of %" PRId64,
                                    at->partition, at->position, at->end);
    return at->pending == 0 ? text
                            : arena_printf(filling->arena, "%s with %" PRId64 " bytes pending",
                                           text, at->pending);
}

static bool fill_query(Filling *filling, const QueryEntry *query, Error *err UNUSED)
{
    QueryStatus status;
    runtime_query_status(filling->task->runtime, query, filling->arena, &status);
    put_identity(filling, query, &status);
    put_flow(filling, query);
    put_metrics(filling, &status);

    Buffer positions = {0};
    int64_t pending = 0;
    for (size_t i = 0; i < status.positions.count; i++) {
        const SourcePosition *at = &status.positions.items[i];
        join_text(&positions, query_relation_name(filling, query, at->relation_id));
        buffer_printf(&positions, " %s", describe_position(filling, at));
        pending += at->pending;
    }
    put_joined(filling, &positions);
    put_integer(filling, pending);
    put_properties(filling, &query->tags);
    put_text(filling, query->description);
    return true;
}

static const Column position_columns[] = {
    {"query_id", {TYPE_VARCHAR}},      {"query_name", {TYPE_VARCHAR}},
    {"relation_name", {TYPE_VARCHAR}}, {"store_type", {TYPE_VARCHAR}},
    {"partition", {TYPE_VARCHAR}},     {"position", {TYPE_BIGINT}},
    {"committed", {TYPE_BIGINT}},      {"end_position", {TYPE_BIGINT}},
    {"pending", {TYPE_BIGINT}},        {"info", {TYPE_VARCHAR}},
};

static bool fill_query_positions(Filling *filling, const QueryEntry *query, Error *err UNUSED)
{
    QueryStatus status;
    runtime_query_status(filling->task->runtime, query, filling->arena, &status);
    for (size_t i = 0; i < status.positions.count; i++) {
        const SourcePosition *at = &status.positions.items[i];
        const Relation *source = snapshot_relation_by_id(filling->snapshot, at->relation_id);
        put_text(filling, query->id);
        put_text(filling, query->name);
        put_text(filling, query_relation_name(filling, query, at->relation_id));
        put_text(filling,
                 source == NULL || source->topic == NULL ? NULL : source->topic->store->type);
        put_text(filling, at->partition);
        put_integer(filling, at->position);
        put_integer(filling, at->committed);
        put_integer(filling, at->end);
        put_integer(filling, at->pending);
        put_text(filling, describe_position(filling, at));
    }
    return true;
}

static const Column event_columns[] = {
    {"query_id", {TYPE_VARCHAR}},   {"query_name", {TYPE_VARCHAR}}, {"at", {TYPE_TIMESTAMPTZ}},
    {"from_state", {TYPE_VARCHAR}}, {"to_state", {TYPE_VARCHAR}},   {"message", {TYPE_VARCHAR}},
};

static bool fill_query_events(Filling *filling, const QueryEntry *query, Error *err)
{
    QueryEvents events = {0};
    if (!catalog_query_events(filling->task->catalog, query->id, filling->arena, &events, err))
        return false;
    for (size_t i = 0; i < events.count; i++) {
        put_text(filling, query->id);
        put_text(filling, query->name);
        put_integer(filling, events.items[i].at_us);
        put_text(filling, events.items[i].from_state);
        put_text(filling, events.items[i].to_state);
        put_text(filling, events.items[i].message);
    }
    return true;
}

static bool fill_queries(Filling *filling, Error *err)
{
    return queries_fill_each(filling, fill_query, err);
}

static bool fill_positions(Filling *filling, Error *err)
{
    return queries_fill_each(filling, fill_query_positions, err);
}

static bool fill_events(Filling *filling, Error *err)
{
    return queries_fill_each(filling, fill_query_events, err);
}

const SystemTable queries_table = {SYSTEM_RELATION("queries", query_columns), fill_queries};
const SystemTable query_positions_table = {SYSTEM_RELATION("query_positions", position_columns),
                                           fill_positions};
const SystemTable query_events_table = {SYSTEM_RELATION("query_events", event_columns), fill_events,
                                        .on_catalog_thread = true};
