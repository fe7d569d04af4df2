/* What other threads may know of a query: a copy that the stepper renews as things change. */
#include "runtime/graph.h"

static void add_positions(const Input *input, const SourcePartitionList *partitions, Arena *arena,
                          QueryStatus *status)
{
    for (size_t i = 0; i < partitions->count; i++) {
        const SourcePartition *partition = &partitions->items[i];
        SourcePosition position = {
            .relation_id = input->relation_id,
            .partition = arena_strdup(arena, partition->name),
            .position = partition->position,
            .committed = partition->committed,
            .end = MAX(partition->end, partition->position),
            .pending = partition->pending,
        };
        list_push_in(arena, &status->positions, position);
    }
}

static int64_t lowest_watermark(const InputList *inputs)
{
    int64_t lowest_us = INT64_MAX;
    for (size_t i = 0; i < inputs->count; i++)
        if (inputs->items[i].source != NULL && !inputs->items[i].is_looked_up)
            lowest_us = MIN(lowest_us, inputs->items[i].source->watermark_us);
    return lowest_us == INT64_MAX ? NO_TIME : lowest_us;
}

void query_publish(Query *query)
{
    const Counters *counters = &query->facts.counters;
    const Job *job = query->job;
    Arena *arena = &query->status_arena;
    size_t kept_size = job == NULL && query->result != NULL ? view_size(query->result) : 0;
    bool ended = query_has_finished(query);

    pthread_mutex_lock(&query->runtime->status_lock);
    arena_reset(arena);
    query->status = (QueryStatus){
        .state = query->state,
        .error = arena_strdup(arena, query->error),
        .checkpoint = query->committed_number,
        .checkpoint_us = query->committed_at_us,
        .checkpoint_time_us = query->commit_time_us,
        .records_in = counters->records_in,
        .records_out = counters->records_out,
        .late = counters->late,
        .bad = counters->bad,
        .skipped_tombstones = counters->skipped_tombstones,
        .records_in_per_second = query->records_in_per_second,
        .records_out_per_second = query->records_out_per_second,
        .lag = job == NULL ? 0 : job_lag(job),
        .watermark_us = ended ? INT64_MAX : lowest_watermark(&query->inputs),
        .state_bytes = (int64_t)(job == NULL ? kept_size : job->state_size),
    };
    list_each (input, &query->inputs) {
        if (input->source != NULL) {
            add_positions(input, &input->source->partitions, arena, &query->status);
            add_positions(input, &input->source->unseen, arena, &query->status);
        }
    }
    pthread_mutex_unlock(&query->runtime->status_lock);
}

void query_measure_rates(Query *query, int64_t elapsed_us)
{
    const Counters *now = &query->facts.counters;
    const Counters *then = &query->counters_at_tick;
    double seconds = (double)elapsed_us / US_PER_SECOND;
    bool was_moving = query->records_in_per_second > 0 || query->records_out_per_second > 0;
    query->records_in_per_second = (double)(now->records_in - then->records_in) / seconds;
    query->records_out_per_second = (double)(now->records_out - then->records_out) / seconds;
    if (was_moving || now->records_in != then->records_in)
        query_publish(query);
    query->counters_at_tick = *now;
    graph_tick(query);
}

static QueryStatus copy_status(const QueryStatus *status, Arena *arena)
{
    QueryStatus copy = *status;
    copy.error = arena_strdup(arena, status->error);
    memset(&copy.positions, 0, sizeof copy.positions);
    for (size_t i = 0; i < status->positions.count; i++) {
        SourcePosition position = status->positions.items[i];
        position.partition = arena_strdup(arena, position.partition);
        list_push_in(arena, &copy.positions, position);
    }
    return copy;
}

void runtime_query_status(Runtime *runtime, const QueryEntry *entry, Arena *arena, QueryStatus *out)
{
    *out = (QueryStatus){entry->state, arena_strdup(arena, entry->error), .watermark_us = NO_TIME};
    pthread_mutex_lock(&runtime->status_lock);
    for (size_t i = 0; i < runtime->queries.count; i++) {
        const Query *query = runtime->queries.items[i];
        if (strcmp(query->id, entry->id) == 0) {
            *out = copy_status(&query->status, arena);
            break;
        }
    }
    pthread_mutex_unlock(&runtime->status_lock);
}

size_t runtime_memory_limit(const Runtime *runtime)
{
    return runtime->config.memory_limit;
}
