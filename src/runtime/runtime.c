/* The stepper's loop, and how the runtime starts, stops and follows the catalog. */
#include "runtime/commit.h"
#include "runtime/reading_round.h"
#include "runtime/step.h"

#include <malloc.h>

#define TICK_US US_PER_SECOND

typedef struct Stepper {
    Runtime *runtime;
    JobList jobs;
    List(Query *) stepped;
    int64_t last_tick_us;
    bool stepped_since_tick, holds_memory;
} Stepper;

static void clear_poke(void *context)
{
    ((Runtime *)context)->poked = false;
}

void runtime_poke(Runtime *runtime)
{
    if (!atomic_exchange(&runtime->poked, true))
        mailbox_post(runtime->mailbox, clear_poke, runtime);
}

static void run_level(Stepper *self, int level)
{
    Runtime *runtime = self->runtime;
    runtime->now_us = clock_steady_us();
    self->jobs.count = 0;
    for (size_t i = 0; i < runtime->readings.count; i++) {
        Job *job = reading_prepare(runtime->readings.items[i], level);
        if (job != NULL)
            list_push(&self->jobs, job);
    }
    size_t first = self->stepped.count;
    for (size_t i = 0; i < runtime->queries.count; i++) {
        Query *query = runtime->queries.items[i];
        if (query->level == level && query_wants_step(query)) {
            list_push(&self->jobs, query->job);
            list_push(&self->stepped, query);
        }
    }
    if (self->jobs.count == 0)
        return;

    step_run(runtime, &self->jobs);
    for (size_t i = first; i < self->stepped.count; i++)
        query_take_yield(self->stepped.items[i]);
    for (size_t i = 0; i < runtime->readings.count; i++)
        reading_take_yield(runtime->readings.items[i]);
    self->stepped_since_tick = true;
    runtime_wake_by(runtime, runtime->now_us); /* To see whether there is more. */
}

static void run_round(Stepper *self)
{
    Runtime *runtime = self->runtime;
    int deepest = 0;
    for (size_t i = 0; i < runtime->queries.count; i++)
        deepest = MAX(deepest, runtime->queries.items[i]->level);
    for (int level = 0; level <= deepest + 1; level++)
        run_level(self, level);

    for (size_t i = 0; i < self->stepped.count; i++)
        if (self->stepped.items[i]->result != NULL)
            view_end_step(self->stepped.items[i]->result);
    self->stepped.count = 0;
    pool_end_step(runtime->pool, false);
}

/* Retention spares what a query has yet to commit. */
static void hold_input(const Query *query)
{
    if (query->source_topic_id == 0 || query->state == QUERY_TERMINATED ||
        query->state == QUERY_COMPLETED)
        return;
    Error ignored;
    OpenTopic *topic = topics_acquire_id(query->runtime->topics, query->source_topic_id, &ignored);
    if (topic == NULL)
        return;
    const SourcePartitionList *partitions = &query->source->partitions;
    if (partitions->count == 0)
        open_topic_hold(topic, -1, 0);
    for (size_t i = 0; i < partitions->count; i++)
        open_topic_hold(topic, (int)i, partitions->items[i].committed);
    topics_release(topic);
}

static void tick(Stepper *self)
{
    Runtime *runtime = self->runtime;
    for (size_t i = 0; i < runtime->queries.count; i++) {
        query_measure_rates(runtime->queries.items[i], runtime->now_us - self->last_tick_us);
        hold_input(runtime->queries.items[i]);
    }
    topics_tend(runtime->topics);
    if (self->holds_memory && !self->stepped_since_tick) {
        pool_end_step(runtime->pool, true);
        malloc_trim(0);
    }
    self->holds_memory = self->stepped_since_tick;
    self->stepped_since_tick = false;
    self->last_tick_us = runtime->now_us;
    runtime_wake_by(runtime, runtime->now_us + TICK_US);
}

static void run_stepper(void *context)
{
    Runtime *runtime = context;
    Stepper self = {runtime, .last_tick_us = clock_steady_us()};
    for (runtime->next_round_us = INT64_MAX;;) {
        mailbox_serve(runtime->mailbox, runtime->next_round_us);
        runtime->now_us = clock_steady_us();
        runtime->next_round_us = INT64_MAX;
        if (!runtime->stopping) {
            run_round(&self);
            if (runtime_is_due(runtime, self.last_tick_us + TICK_US))
                tick(&self);
        }
        commit_tend(runtime);
        if (runtime->stopping && commit_is_settled(runtime))
            break;
    }
    list_deinit(&self.jobs);
    list_deinit(&self.stepped);
}

typedef struct Following {
    Runtime *runtime;
    const Recovery *recovery; /* NULL once the server has started. */
    const CatalogSnapshot *snapshot;
} Following;

static void follow_catalog(void *context)
{
    const Following *following = context;
    Runtime *runtime = following->runtime;
    const CatalogSnapshot *snapshot = following->snapshot;
    runtime->now_us = clock_steady_us();
    runtime->dead_letters_id = snapshot->dead_letters->id;

    /* Readers first: they let go of a view before it is freed. */
    for (size_t i = runtime->queries.count; i-- > 0;) {
        Query *query = runtime->queries.items[i];
        const QueryEntry *entry = snapshot_query_by_id(snapshot, query->id);
        if (entry != NULL) {
            query_follow_catalog(query, snapshot, entry);
            continue;
        }
        pthread_mutex_lock(&runtime->status_lock);
        list_remove(&runtime->queries, i);
        pthread_mutex_unlock(&runtime->status_lock);
        query_abandon(query);
        query_release(query);
    }
    for (size_t i = runtime->queries.count; i < snapshot->queries.count; i++) {
        Query *query = query_create(runtime, snapshot->queries.items[i]->id);
        if (following->recovery != NULL)
            recovery_apply(following->recovery, query);
        query_follow_catalog(query, snapshot, snapshot->queries.items[i]);
        pthread_mutex_lock(&runtime->status_lock);
        list_push(&runtime->queries, query);
        pthread_mutex_unlock(&runtime->status_lock);
    }
    if (following->recovery != NULL)
        commit_sweep(runtime);
}

static void synchronize(void *context)
{
    Following *following = context;
    Runtime *runtime = following->runtime;
    topics_sync(runtime->topics);
    following->snapshot = catalog_snapshot(runtime->catalog);
    mailbox_call(runtime->mailbox, follow_catalog, following);
    snapshot_release(following->snapshot);
    topics_prune(runtime->topics);
}

void runtime_sync(Runtime *runtime)
{
    synchronize(&(Following){runtime});
}

const char *runtime_fix_bounds(Runtime *runtime, const Plan *plan, Arena *arena, Error *err)
{
    const PlanNode *scan = plan_source(plan);
    if (scan->kind != PLAN_SCAN_TOPIC)
        return "{}";
    OpenTopic *topic = topics_acquire(runtime, scan->scan.relation->topic, err);
    json_t *bounds =
        topic == NULL ? NULL : source_fix_bounds(topic->topic, &scan->scan.options, err);
    topics_release(topic);
    if (bounds == NULL)
        return NULL;
    char *text = json_dumps(bounds, JSON_COMPACT);
    const char *kept = arena_strdup(arena, text);
    free(text);
    json_decref(bounds);
    return kept;
}

Runtime *runtime_start(const RuntimeConfig *config, Catalog *catalog, Error *err)
{
    Runtime *runtime = NEW(Runtime);
    *runtime = (Runtime){*config, catalog};
    if (config->batch_rows == 0 || config->batch_rows > BATCH_ROWS)
        runtime->config.batch_rows = BATCH_ROWS;
    pthread_mutex_init(&runtime->status_lock, NULL);

    Recovery recovery = {0};
    runtime->committer = committer_open(runtime, &recovery, err);
    if (runtime->committer == NULL) {
        recovery_deinit(&recovery);
        free(runtime);
        return NULL;
    }
    runtime->mailbox = mailbox_create((Callback){0});
    runtime->pool = pool_create(config->workers);
    runtime->topics = topics_create(runtime);
    runtime->stepper = thread_start("stepper", THREAD_WORKER, run_stepper, runtime);
    mailbox_call(catalog_mailbox(catalog), synchronize, &(Following){runtime, &recovery});
    recovery_deinit(&recovery);
    return runtime;
}

static void begin_stopping(void *context)
{
    ((Runtime *)context)->stopping = true;
}

static void destroy_topics(void *context)
{
    topics_destroy(context);
}

void runtime_stop(Runtime *runtime)
{
    mailbox_post(runtime->mailbox, begin_stopping, runtime);
    pthread_join(runtime->stepper, NULL);
    committer_close(runtime->committer);
    for (size_t i = runtime->queries.count; i-- > 0;)
        query_release(runtime->queries.items[i]);
    /* On the catalog thread, so that it follows the last of the stepper's requests. */
    mailbox_call(catalog_mailbox(runtime->catalog), destroy_topics, runtime->topics);
    mailbox_destroy(runtime->mailbox);
    pool_destroy(runtime->pool);
    list_deinit(&runtime->queries);
    list_deinit(&runtime->readings);
    free(runtime);
}
