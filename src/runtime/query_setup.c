/* Makes a query what the catalog says that it is. */
#include "base/log.h"
#include "exec/view_index.h"
#include "runtime/processors/processing.h"
#include "runtime/query.h"

Query *query_of_view(const Runtime *runtime, int64_t view_id)
{
    for (size_t i = 0; i < runtime->queries.count; i++)
        if (runtime->queries.items[i]->view_id == view_id)
            return runtime->queries.items[i];
    return NULL;
}

static void link_sinks(Query *query, const CatalogSnapshot *snapshot, const QueryEntry *entry)
{
    const Relation *sink = snapshot_relation_by_id(snapshot, entry->sink_id);
    query->view_id = sink != NULL && (sink->topic == NULL || entry->internal) ? sink->id : 0;
    outboxes_follow(&query->outboxes, snapshot, entry);
    list_each (outbox, &query->outboxes)
        if ((*outbox)->is_local && !consignment_is_empty(&(*outbox)->saved))
            query->output_progress = MAX(query->output_progress, query->saved_progress);
}

static void apply_options(Query *query, const QueryEntry *entry)
{
    for (size_t i = 0; query->job != NULL && i < query->inputs.count; i++) {
        Input *input = &query->inputs.items[i];
        SourceOptions options = input->scan->scan.options;
        Error err;
        if (!source_options_apply(&options, &entry->properties, &err))
            log_warning("query \"%s\" has properties that do not apply: %s", query->name,
                        err.message);
        input->on_error = options.on_error;
        if (input->source != NULL)
            input->source->options = options;
    }
}

static void follow_indexes(Query *query, const CatalogSnapshot *snapshot)
{
    View *view = query->result;
    if (view == NULL || query->view_id == 0)
        return;
    for (size_t i = view->indexes.count; i-- > 0;) {
        bool listed = false;
        for (size_t j = 0; j < snapshot->indexes.count; j++)
            listed = listed || snapshot->indexes.items[j]->id == view->indexes.items[i]->id;
        if (!listed)
            view_drop_index(view, i);
    }
    for (size_t i = 0; i < snapshot->indexes.count; i++) {
        const RelationIndex *index = snapshot->indexes.items[i];
        if (index->relation->id == query->view_id && view_find_index(view, index->id) == NULL)
            view_add_index(view, index);
    }
}

bool query_restore(Query *query, const CatalogSnapshot *snapshot, Error *err)
{
    const QueryEntry *entry = snapshot_query_by_id(snapshot, query->id);
    if ((entry->state == QUERY_TERMINATED) != (query->state == QUERY_TERMINATED))
        return error_set(err, SQLSTATE_WRONG_STATE, "the query has been terminated");
    if (!query_plan(query, snapshot, entry, err))
        return false;
    apply_options(query, entry);
    follow_indexes(query, snapshot);
    return true;
}

/* All that is left of a terminated query is its view, while that exists, and its last output. */
static void shed(Query *query)
{
    bool had_more = query->result != NULL && query->view_id == 0;
    inputs_detach(&query->inputs);
    if (query->view_id == 0) {
        query_drop_result(query);
        query->restored = true;
        had_more = had_more || query->facts.files.length > 0;
    }
    if (had_more)
        query_advance(query);
}

void query_follow_entry(Query *query, const CatalogSnapshot *snapshot, const QueryEntry *entry)
{
    link_sinks(query, snapshot, entry);
    bool is_new_version = strcmp(query->id, entry->id) != 0;
    if (is_new_version) {
        free(query->name);
        query->name = memory_strdup(entry->name);
        pthread_mutex_lock(&query->runtime->status_lock);
        memcpy(query->id, entry->id, sizeof query->id);
        pthread_mutex_unlock(&query->runtime->status_lock);
    }
    if (!is_new_version && entry->run == query->run)
        return;
    query->run = entry->run;
    query->state = entry->state;
    free(query->error);
    query->error = entry->error == NULL ? NULL : memory_strdup(entry->error);
    query->faults &= FAULT_OF_COMMIT;
    query->backoff_us = 0;
    list_each (input, &query->inputs)
        if (input->source != NULL && input->source->topic != NULL)
            source_want_extent(input->source); /* The fault may just have been mended. */
    if (query->state == QUERY_TERMINATED && query->job != NULL) {
        query_drop_job(query); /* Now, as a view that it reads may be about to go. */
        query_advance(query);
    }
    query_publish(query);
}

void query_follow_definition(Query *query, const CatalogSnapshot *snapshot)
{
    if (!query_first_visit(query))
        return;
    const QueryEntry *entry = snapshot_query_by_id(snapshot, query->id);
    if (entry == NULL) /* Forgotten, but for a last watermark that is on its way. */
        return;
    bool terminated = query->state == QUERY_TERMINATED;
    query->level = 0;
    for (int i = 0; !terminated && !entry->internal && i < entry->source_count; i++) {
        Query *upstream = query_of_view(query->runtime, entry->source_ids[i]);
        if (upstream != NULL) {
            query_follow_definition(upstream, snapshot);
            query->level = MAX(query->level, upstream->level + 1);
        }
    }

    Error err;
    bool outdated =
        !terminated && query->job != NULL &&
        (!query_is_defined_by(query, entry) || processing_is_outdated(query->job, snapshot));
    if ((!query->has_tried || outdated) && !query_restore(query, snapshot, &err)) {
        log_error("query \"%s\": %s", query->name, err.message);
        query_fail(query, FAULT_OF_INPUT, &err);
    }
    if (terminated)
        shed(query);
    apply_options(query, entry);
    follow_indexes(query, snapshot);
    if (!query->has_tried || outdated)
        query_publish(query);
    query->has_tried = true;
}
