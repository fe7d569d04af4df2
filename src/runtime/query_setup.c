/* Makes a query what the catalog says that it is. */
#include "base/log.h"
#include "runtime/commit.h"
#include "runtime/delivery.h"
#include "runtime/query.h"
#include "runtime/reading_round.h"

#define OUTPUT_PER_STEP (8 * MIB)

Query *query_of_view(const Runtime *runtime, int64_t view_id)
{
    for (size_t i = 0; i < runtime->queries.count; i++)
        if (runtime->queries.items[i]->view_id == view_id)
            return runtime->queries.items[i];
    return NULL;
}

StateTableList query_tables(const Query *query)
{
    StateTableList tables = {0};
    if (query->job != NULL && query->job->flow != NULL) {
        const StateTableList *own = dataflow_tables(query->job->flow);
        for (size_t i = 0; i < own->count; i++)
            list_push(&tables, own->items[i]);
    }
    if (query->result != NULL)
        list_push(&tables, query->result->table);
    return tables;
}

static const StoreClass *class_of(const TopicEntry *topic)
{
    Error ignored; /* The catalog holds only types that exist. */
    return store_class_find(topic->store->type, &ignored);
}

static void link_sink(Query *query, const Relation *sink)
{
    const TopicEntry *topic = sink == NULL ? NULL : sink->topic;
    query->view_id = sink != NULL && topic == NULL ? sink->id : 0;
    query->sink_topic_id = topic == NULL || class_of(topic)->discards ? 0 : topic->id;
    query->sink_is_local = topic != NULL && class_of(topic)->owns_topics;
}

static void link_source(Query *query, const CatalogSnapshot *snapshot, const QueryEntry *entry)
{
    query->source_id = entry->source_count == 0 ? 0 : entry->source_ids[0];
    const Relation *relation = snapshot_relation_by_id(snapshot, query->source_id);
    if (relation == NULL || entry->state == QUERY_TERMINATED)
        return;
    if (relation->topic == NULL) {
        query->upstream = query_retain(query_of_view(query->runtime, relation->id));
        query->level = query->upstream->level + 1;
        return;
    }
    query->source_topic_id = relation->topic->id;
    if (query->source == NULL) {
        json_t *bounds = json_loads(entry->bounds, 0, NULL);
        query->source = source_create(bounds);
        json_decref(bounds);
    }
}

static bool make_job(Query *query, const CatalogSnapshot *snapshot, const QueryEntry *entry,
                     Error *err)
{
    const Relation *sink = snapshot_relation_by_id(snapshot, entry->sink_id);
    if (query->upstream != NULL && !query->upstream->restored)
        return error_set(err, SQLSTATE_WRONG_STATE, "query \"%s\", whose view it reads, has failed",
                         query->upstream->name);
    query->pins = snapshot_pin_query(snapshot, entry);
    bool discards = sink->topic != NULL && query->sink_topic_id == 0;
    query->plan = plan_stored_query(snapshot, entry, discards, &query->arena, err);
    FunctionContext context = {.user = entry->owner, entry->database, entry->schema};
    if (query->plan == NULL || !time_zone_find(entry->time_zone, &context.zone, err) ||
        (query->sink_topic_id != 0 &&
         (query->sink_format = topics_layout(sink, &query->sink_layout, err)) == NULL))
        return false;

    for (const PlanNode *node = query->plan->root; node != NULL; node = node->input)
        if (query->result == NULL && node->kind == PLAN_NET && node->net_keeps_rows)
            query->result = view_create(node->input->keyed, false);
    JobSetup setup = {
        .flow = {query->plan, .context = context, .result = query->result,
                 .result_is_sink = query->view_id != 0, .durable = true},
        .source = query->source,
        .input = query->upstream == NULL ? NULL : query->upstream->result,
        .write = query->sink_topic_id == 0 ? NULL : delivery_encode,
        .write_context = query,
        .query_id = query->id,
        .output_per_step = OUTPUT_PER_STEP,
    };
    query->job = job_create(query->runtime, &setup, err);
    return query->job != NULL;
}

static void apply_options(Query *query, const QueryEntry *entry)
{
    Job *job = query->job;
    if (job == NULL)
        return;
    SourceOptions options = query->source != NULL || query->upstream != NULL
                                ? job->scan->scan.options
                                : source_options_default();
    Error err;
    if (!source_options_apply(&options, &entry->properties, &err))
        log_warning("query \"%s\" has properties that do not apply: %s", query->name, err.message);
    job->on_error = options.on_error;
    if (query->source != NULL)
        query->source->options = options;
}

static bool load_state(Query *query, Error *err)
{
    CheckpointFacts *facts = &query->facts;
    Job *job = query->job;
    if (job != NULL && facts->finished)
        job_finish(job);
    StateTableList tables = query_tables(query);
    uint64_t layout = 0;
    for (size_t i = 0; i < tables.count; i++)
        layout += tables.items[i]->id;

    char *prefix = commit_state_prefix(query);
    bool ok = state_files_load(facts->files, prefix, &tables, err);
    free(prefix);
    list_deinit(&tables);
    if (!ok)
        return error_prefix(err, "could not restore the checkpoint");
    if (query->result != NULL)
        query->result->version = query->result->version_before = facts->result_version;
    if (job == NULL || job->finished)
        return true;

    if (facts->number > 0 && facts->layout != (int64_t)layout) {
        error_set(err, SQLSTATE_WRONG_STATE, "the checkpoint does not fit the query's plan");
        return error_hint(err, "create the query anew");
    }
    facts->layout = (int64_t)layout;
    job->input_version = facts->input_version;
    job_measure_state(job);
    return true;
}

static void drop_job(Query *query)
{
    if (query->job != NULL)
        query->facts.finished = query->job->finished;
    job_destroy(query->job);
    query->job = NULL;
    query->plan = NULL;
    arena_deinit(&query->arena);
    snapshot_release(query->pins);
    query->pins = NULL;
}

bool query_restore(Query *query, const CatalogSnapshot *snapshot, Error *err)
{
    const QueryEntry *entry = snapshot_query_by_id(snapshot, query->id);
    if (entry == NULL || (entry->state == QUERY_TERMINATED) != (query->state == QUERY_TERMINATED))
        return error_set(err, SQLSTATE_WRONG_STATE, "the query has been terminated");
    if (query->view_id != 0) {
        const Relation *view = snapshot_relation_by_id(snapshot, query->view_id);
        query->result = view_create(view->keyed, view->keeps_order);
    }
    query->restored = (query->state == QUERY_TERMINATED || make_job(query, snapshot, entry, err)) &&
                      load_state(query, err);
    if (query->restored) {
        apply_options(query, entry);
        return true;
    }
    drop_job(query);
    view_destroy(query->result);
    query->result = NULL;
    return false;
}

/* All that is left of a terminated query is its view, while that exists, and its last output. */
static void shed(Query *query)
{
    bool had_more = query->job != NULL || (query->result != NULL && query->view_id == 0);
    drop_job(query);
    query_release(query->upstream);
    query->upstream = NULL;
    if (query->source != NULL)
        source_detach(query->source);
    if (query->view_id == 0) {
        reading_forget_view(query);
        view_destroy(query->result);
        query->result = NULL;
        query->restored = true;
        had_more = had_more || query->facts.files.length > 0;
    }
    if (query->sink_topic_id == 0) {
        topics_release(query->sink);
        query->sink = NULL;
    }
    if (had_more)
        query_advance(query);
}

void query_follow_catalog(Query *query, const CatalogSnapshot *snapshot, const QueryEntry *entry)
{
    bool is_new = query->run < 0;
    link_sink(query, snapshot_relation_by_id(snapshot, entry->sink_id));
    if (is_new) {
        query->name = memory_strdup(entry->name);
        link_source(query, snapshot, entry);
    }
    bool changed = entry->run != query->run;
    if (changed) {
        query->run = entry->run;
        query->state = entry->state;
        free(query->error);
        query->error = entry->error == NULL ? NULL : memory_strdup(entry->error);
        query->faults &= FAULT_OF_COMMIT;
        query->backoff_us = 0;
    }

    Error err;
    if (is_new && !query_restore(query, snapshot, &err)) {
        log_error("query \"%s\": %s", query->name, err.message);
        query_fail(query, FAULT_OF_INPUT, &err);
    }
    if (query->state == QUERY_TERMINATED)
        shed(query);
    apply_options(query, entry);
    if (changed)
        query_publish(query);
}

void query_abandon(Query *query)
{
    query->state = QUERY_TERMINATED;
    link_sink(query, NULL);
    shed(query);
    commit_forget(query);
}
