#include "runtime/upkeep.h"

#include "exec/view_columns.h"
#include "runtime/query.h"
#include "state/saved.h"

/* Takes about as long as a short step. */
#define LOADED_PER_WORKER (4 * MIB)
#define TRIM_REST_FACTOR 19
#define LEAST_TRIM_REST_US (50 * US_PER_MS)

typedef List(Shard *) Shards;

static void load_task(void *context, size_t index, Worker *worker UNUSED)
{
    shard_load(((Shards *)context)->items[index]);
}

/* Returns the room that is left. A large shard counts as just one worker's share. */
static size_t choose_shards(const StateTable *table, size_t room, Shards *out)
{
    for (int group = 0; group < KEY_GROUP_COUNT && room > 0; group++) {
        Shard *shard = state_table_peek(table, group);
        if (shard == NULL || shard->unloaded == NULL)
            continue;
        list_push(out, shard);
        room -= MIN(room, MIN(shard_size(shard), LOADED_PER_WORKER));
    }
    return room;
}

void upkeep_load_state(Runtime *runtime)
{
    if (!unloaded_any())
        return;
    Shards shards = {0};
    size_t room = (size_t)runtime->config.workers * LOADED_PER_WORKER;
    for (size_t i = 0; i < runtime->queries.count && room > 0; i++) {
        StateTableList tables = query_tables(runtime->queries.items[i]);
        for (size_t j = tables.count; j-- > 0;) /* A view's rows come last, and are wanted first. */
            room = choose_shards(tables.items[j], room, &shards);
        list_deinit(&tables);
    }
    pool_run(runtime->pool, shards.count, load_task, &shards);
    if (shards.count > 0)
        runtime_wake_by(runtime, runtime->now_us);
    list_deinit(&shards);
}

void upkeep_return_memory(Runtime *runtime)
{
    if (runtime->state_size < runtime->config.memory_limit / 2 ||
        runtime->now_us < runtime->next_trim_us)
        return;
    int64_t started_us = clock_thread_cpu_us();
    pool_release_soon(runtime->pool);
    pool_end_step(runtime->pool, true);
    int64_t rest_us = TRIM_REST_FACTOR * (clock_thread_cpu_us() - started_us);
    runtime->next_trim_us = clock_steady_us() + MAX(rest_us, LEAST_TRIM_REST_US);
}

void upkeep_tend_views(Runtime *runtime)
{
    size_t limit = runtime->config.memory_limit;
    size_t room = limit - MIN(runtime->state_size, limit);
    list_each (query, &runtime->queries)
        if ((*query)->result != NULL)
            room -= view_columns_tend((*query)->result, room);
}
