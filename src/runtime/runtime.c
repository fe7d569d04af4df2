/* The stepper's loop, and how the runtime starts, stops and follows the catalog. */
#include "runtime/commit.h"
#include "runtime/forgetting.h"
#include "runtime/processors/process_pool.h"
#include "runtime/reading_round.h"
#include "runtime/remote_source.h"
#include "runtime/resting_views.h"
#include "runtime/step.h"
#include "runtime/upkeep.h"

#include <malloc.h>

#define TICK_US US_PER_SECOND
/* While nobody waits for a step, small writes gather for this long, and then share one. */
#define DOZE_US (2 * US_PER_MS)

typedef struct Stepper {
    Runtime *runtime;
    JobList jobs;
    List(Query *) stepped;
    int64_t last_tick_us;
    bool stepped_since_tick, holds_memory;
    bool may_doze;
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
            resting_views_recall(runtime->resting, query);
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

/* Whether this round only brought views up to date that nobody was reading. */
static bool went_unnoticed(const Stepper *self)
{
    list_each (query, &self->stepped) {
        const Job *job = (*query)->job;
        if ((*query)->view_id == 0 || job->has_more || job_lag(job) > 0)
            return false;
    }
    return self->stepped.count > 0 && self->runtime->readings.count == 0;
}

static void run_round(Stepper *self)
{
    Runtime *runtime = self->runtime;
    topics_take_cut(runtime);
    int deepest = 0;
    for (size_t i = 0; i < runtime->queries.count; i++)
        deepest = MAX(deepest, runtime->queries.items[i]->level);
    for (int level = 0; level <= deepest + 1; level++)
        run_level(self, level);

    for (size_t i = 0; i < self->stepped.count; i++)
        if (self->stepped.items[i]->result != NULL)
            view_end_step(self->stepped.items[i]->result);
    bool unnoticed = went_unnoticed(self);
    self->stepped.count = 0;
    self->may_doze = !resting_views_tend(runtime->resting) && unnoticed;
    pool_end_step(runtime->pool, false);
}

/* Retention spares what a query has yet to commit. */
static void hold_input(const Query *query, const Input *input)
{
    if (input->topic_id == 0 || query->state == QUERY_TERMINATED || query->state == QUERY_COMPLETED)
        return;
    Error ignored;
    OpenTopic *topic = topics_acquire_id(query->runtime->topics, input->topic_id, &ignored);
    if (topic == NULL)
        return;
    const SourcePartitionList *partitions = &input->source->partitions;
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
        Query *query = runtime->queries.items[i];
        query_measure_rates(query, runtime->now_us - self->last_tick_us);
        list_each (input, &query->inputs) {
            hold_input(query, input);
            if (input->source != NULL)
                remote_source_announce(input->source, query->name, query->first_id);
        }
    }
    list_each (reading, &runtime->readings)
        reading_hold_compaction(*reading);
    topics_tend(runtime->topics);
    upkeep_tend_views(runtime);
    process_pools_reap(runtime, false);
    if (self->holds_memory && !self->stepped_since_tick) {
        pool_end_step(runtime->pool, true);
        malloc_trim(0);
    }
    self->holds_memory = self->stepped_since_tick;
    self->stepped_since_tick = false;
    self->last_tick_us = runtime->now_us;
    runtime_wake_by(runtime, runtime->now_us + TICK_US);
}

/* Pokes do not end a doze, but all other mail does. */
static void await_round(Stepper *self)
{
    Runtime *runtime = self->runtime;
    if (!self->may_doze) {
        mailbox_serve(runtime->mailbox, runtime->next_round_us);
        return;
    }
    self->may_doze = false;
    runtime->poked = true;
    mailbox_serve(runtime->mailbox, clock_steady_us() + DOZE_US);
    runtime->poked = false;
}

static void run_stepper(void *context)
{
    Runtime *runtime = context;
    Stepper self = {runtime, .last_tick_us = clock_steady_us()};
    for (runtime->next_round_us = INT64_MAX;;) {
        await_round(&self);
        runtime->now_us = clock_steady_us();
        runtime->next_round_us = INT64_MAX;
        if (!runtime->stopping) {
            run_round(&self);
            upkeep_load_state(runtime);
            upkeep_return_memory(runtime);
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

static Query *find_query(const Runtime *runtime, const char *first_id)
{
    for (size_t i = 0; i < runtime->queries.count; i++)
        if (strcmp(runtime->queries.items[i]->first_id, first_id) == 0)
            return runtime->queries.items[i];
    return NULL;
}

static void adopt_entry(const Following *following, const QueryEntry *entry)
{
    Runtime *runtime = following->runtime;
    Query *query = entry->first_id == NULL ? NULL : find_query(runtime, entry->first_id);
    if (query == NULL) {
        query = query_create(runtime, entry->first_id == NULL ? entry->id : entry->first_id);
        if (following->recovery != NULL)
            recovery_apply(following->recovery, query);
        pthread_mutex_lock(&runtime->status_lock);
        list_push(&runtime->queries, query);
        pthread_mutex_unlock(&runtime->status_lock);
    }
    query_follow_entry(query, following->snapshot, entry);
}

static void follow_catalog(void *context)
{
    const Following *following = context;
    Runtime *runtime = following->runtime;
    const CatalogSnapshot *snapshot = following->snapshot;
    runtime->now_us = clock_steady_us();
    runtime->dead_letters_id = snapshot->dead_letters->id;
    resting_views_recall_all(runtime->resting);
    forgetting_release_queries(runtime, snapshot);

    for (size_t i = 0; i < runtime->queries.count; i++) {
        const QueryEntry *entry = snapshot_query_by_id(snapshot, runtime->queries.items[i]->id);
        if (entry != NULL && !entry->replaced)
            query_follow_entry(runtime->queries.items[i], snapshot, entry);
    }
    list_each (entry, &snapshot->queries) {
        if ((*entry)->number > runtime->known_number && !(*entry)->replaced)
            adopt_entry(following, *entry);
        runtime->known_number = MAX(runtime->known_number, (*entry)->number);
    }
    runtime->last_visit++;
    for (size_t i = 0; i < runtime->queries.count; i++)
        query_follow_definition(runtime->queries.items[i], snapshot);
    if (following->recovery != NULL)
        commit_sweep(runtime);
}

static void synchronize(void *context)
{
    Following *following = context;
    Runtime *runtime = following->runtime;
    topics_open_new(runtime->topics);
    following->snapshot = catalog_snapshot(runtime->catalog);
    mailbox_call(runtime->mailbox, follow_catalog, following);
    snapshot_release(following->snapshot);
    topics_prune(runtime->topics); /* Only now, so that a dropped topic fails no dropped query. */
    runtime_poke(runtime);
}

void runtime_sync(Runtime *runtime)
{
    synchronize(&(Following){runtime});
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
    runtime->stores = stores_create(runtime);
    runtime->topics = topics_create(runtime);
    runtime->resting = resting_views_create(runtime);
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
    Runtime *runtime = context;
    topics_destroy(runtime->topics);
    stores_destroy(runtime->stores);
}

void runtime_stop(Runtime *runtime)
{
    mailbox_post(runtime->mailbox, begin_stopping, runtime);
    pthread_join(runtime->stepper, NULL);
    resting_views_destroy(runtime->resting);
    committer_close(runtime->committer);
    for (size_t i = 0; i < runtime->queries.count; i++)
        query_drop_job(
            runtime->queries.items[i]); /* A job may hold the queries that it waits for. */
    for (size_t i = 0; i < runtime->queries.count; i++)
        query_release(runtime->queries.items[i]);
    process_pools_reap(runtime, true);
    /* On the catalog thread, so that it follows the last of the stepper's requests. */
    mailbox_call(catalog_mailbox(runtime->catalog), destroy_topics, runtime);
    mailbox_destroy(runtime->mailbox);
    pool_destroy(runtime->pool);
    list_deinit(&runtime->queries);
    list_deinit(&runtime->readings);
    list_deinit(&runtime->watched);
    free(runtime);
}
