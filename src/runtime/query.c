/* A query's states, and its part in each round. */
#include "runtime/query.h"

#include "base/log.h"
#include "runtime/delivery.h"
#include "runtime/graph.h"
#include "runtime/outlet.h"
#include "runtime/processors/processing.h"
#include "runtime/replay.h"
#include "runtime/resting_views.h"

/* Past this much output that has not been committed, a query waits. */
#define MOST_UNSAVED_OUTPUT (64 * MIB)

Query *query_create(Runtime *runtime, const char *id)
{
    Query *query = NEW(Query);
    *query = (Query){.runtime = runtime, .references = 1, .run = -1};
    snprintf(query->first_id, sizeof query->first_id, "%s", id);
    return query;
}

Query *query_retain(Query *query)
{
    query->references++;
    return query;
}

void query_release(Query *query)
{
    if (query == NULL || --query->references > 0)
        return;
    query_drop_graph(query);
    job_destroy(query->job);
    inputs_deinit(&query->inputs);
    view_destroy(query->result);
    list_deinit(&query->facts.table_ids);
    outboxes_deinit(&query->outboxes);
    snapshot_release(query->pins);
    arena_deinit(&query->arena);
    arena_deinit(&query->status_arena);
    free(query->committed_record);
    free(query->error);
    free(query->name);
    free(query);
}

typedef struct Report {
    Catalog *catalog;
    char id[QUERY_ID_SIZE];
    int64_t run;
    QueryState state;
    char *error;
} Report;

static void file_report(void *context)
{
    Report *report = context;
    Error err;
    if (!catalog_report_query(report->catalog, report->id, report->run, report->state,
                              report->error, &err))
        log_warning("could not record the state of query %s: %s", report->id, err.message);
    free(report->error);
    free(report);
}

void query_transition(Query *query, QueryTrigger trigger, const char *error)
{
    QueryState next;
    if (!query_state_next(query->state, trigger, &next))
        return;
    bool changed = next != query->state;
    query->state = next;
    free(query->error);
    query->error = error == NULL ? NULL : memory_strdup(error);

    if (changed) {
        resting_views_recall_all(query->runtime->resting); /* Any may depend on it. */
        if (error != NULL)
            log_warning("query \"%s\" is %s: %s", query->name, query_state_name(next), error);
        Report *report = NEW(Report);
        *report = (Report){query->runtime->catalog, .run = query->run, .state = next,
                           .error = error == NULL ? NULL : memory_strdup(error)};
        memcpy(report->id, query->id, sizeof report->id);
        mailbox_post(catalog_mailbox(report->catalog), file_report, report);
    }
    query_publish(query);
}

void query_fail(Query *query, Fault fault, const Error *failure)
{
    Error err = *failure;
    if (fault == FAULT_OF_INPUT)
        replay_explain(query, &err);
    Runtime *runtime = query->runtime;
    if (query->faults == 0)
        query->faulty_since_us = runtime->now_us;
    query->faults |= fault;
    query->backoff_us = next_backoff_us(query->backoff_us);
    query->retry_at_us = runtime->now_us + query->backoff_us;
    runtime_wake_by(runtime, runtime->now_us); /* Somebody may be waiting for this query. */

    bool passing = fault == FAULT_OF_COMMIT || error_is_transient(&err);
    char *cause = err.hint[0] == '\0' ? memory_strdup(err.message)
                                      : memory_printf("%s (hint: %s)", err.message, err.hint);
    query_transition(query, passing ? TRIGGER_PASSING_FAULT : TRIGGER_LASTING_FAULT, cause);
    free(cause);
}

void query_recover(Query *query, Fault fault)
{
    query->faults &= ~(unsigned)fault;
    if (query->faults != 0 || query->replay != NULL)
        return;
    query->backoff_us = 0;
    query_transition(query, TRIGGER_PROGRESS, NULL);
}

void query_advance(Query *query)
{
    if (!query_is_dirty(query))
        query->dirty_since_us = query->runtime->now_us;
    query->progress++;
}

static bool refresh_source(Query *query, Input *input, Error *err)
{
    if (input->source->topic == NULL) {
        OpenTopic *topic = topics_acquire_id(query->runtime->topics, input->topic_id, err);
        if (topic == NULL)
            return false;
        source_attach_take(input->source, topic);
    }
    uint64_t extent_number = input->source->extent_number;
    int64_t lag = source_lag(input->source);
    size_t known = input->source->partitions.count + input->source->unseen.count;
    if (!source_refresh(input->source, err))
        return false;
    /* One that was made without asking its store has only now learnt where it starts. */
    if (known == 0 && input->source->partitions.count > 0 && source_is_remote(input->source))
        query_advance(query);
    /* No step shows that a halted query falls behind, or that a file ends in half a record. */
    if (input->source->extent_number != extent_number &&
        (query_state_is_active(query->state) ? !source_is_local(input->source)
                                             : source_lag(input->source) != lag))
        query_publish(query);
    return true;
}

static bool refresh_sources(Query *query, Error *err)
{
    for (size_t i = 0; query->job != NULL && !query->job->finished && i < query->inputs.count; i++)
        if (query->inputs.items[i].source != NULL &&
            !refresh_source(query, &query->inputs.items[i], err))
            return false;
    return true;
}

static bool restore_anew(Query *query, Error *err)
{
    resting_views_recall(query->runtime->resting, query);
    const CatalogSnapshot *snapshot = catalog_snapshot(query->runtime->catalog);
    bool ok = query_restore(query, snapshot, err);
    snapshot_release(snapshot);
    return ok;
}

bool query_refresh(Query *query)
{
    Error err;
    if (!query_state_is_active(query->state) && query->job != NULL)
        processing_rest(query->job);
    if (!query_state_is_active(query->state) ||
        (query->faults != 0 && (query->faults != FAULT_OF_INPUT ||
                                !runtime_is_due(query->runtime, query->retry_at_us)))) {
        (void)refresh_sources(query, &err); /* Only to know how far behind it is. */
        return false;
    }
    if ((query->job != NULL || restore_anew(query, &err)) && refresh_sources(query, &err) &&
        job_lease(query->job, &err))
        return true;
    query_fail(query, FAULT_OF_INPUT, &err);
    return false;
}

bool query_is_current(const Query *query)
{
    for (size_t i = 0; !query_has_finished(query) && i < query->inputs.count; i++)
        if (query->inputs.items[i].source != NULL &&
            !source_is_current(query->inputs.items[i].source))
            return false;
    return true;
}

/* A view that was halted before its first checkpoint still shows its answer over no records. */
static bool lacks_first_answer(const Query *query)
{
    return query->view_id != 0 && query->job != NULL && !query->job->started &&
           query->facts.number == 0 && query->faults == 0;
}

bool query_wants_step(Query *query)
{
    delivery_tend(query);
    replay_tend(query);
    if (!query_refresh(query))
        return lacks_first_answer(query);
    if (replay_pauses(query))
        return false;
    /* A new view need not wait to know its sources: its first step reads none. */
    if (!query_is_current(query) && (query->job->started || query->view_id == 0))
        return false;
    if (job_has_work(query->job))
        return outboxes_unsaved_size(&query->outboxes) < MOST_UNSAVED_OUTPUT;
    if (!job_is_put_off(query->job))
        query_recover(query, FAULT_OF_INPUT);
    if (query->job->finished && query->delivered_progress == query->progress &&
        query->phase == PHASE_IDLE)
        query_transition(query, TRIGGER_END_OF_INPUT, NULL);
    return false;
}

void query_take_yield(Query *query)
{
    Job *job = query->job;
    Yield *yield = &job->yield;
    if (yield->failure != NULL) {
        if (!error_is(yield->failure, SQLSTATE_PENDING))
            query_fail(query, FAULT_OF_INPUT, yield->failure);
        return;
    }
    if (query->replay != NULL) {
        replay_drop_yield(query);
        return;
    }
    query_advance(query);
    query->last_step_us = query->runtime->now_us;
    graph_note_step(query);
    outlets_gather(query);
    buffer_append_take(
        &outboxes_for(&query->outboxes, query->runtime->dead_letters_id)->unsaved.records,
        &yield->dead_letters);
    counters_add(&query->facts.counters, &yield->counters);
    for (size_t i = 0; job->finished && i < query->inputs.count; i++)
        if (query->inputs.items[i].source != NULL)
            source_detach(query->inputs.items[i].source);
    query_recover(query, FAULT_OF_INPUT);
    query_publish(query);
}
