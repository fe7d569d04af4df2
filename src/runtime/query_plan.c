/* Gives a query a job for its definition, and that job the state which the query has: its
 * checkpoint's when the server starts, or its former job's when it has been replaced or altered.
 *
 * State is known by its meaning. If the new plan needs any that the query lacks, a view starts
 * again from its sources, and shows its old rows until it has caught up. A query that writes a
 * topic cannot, as it would write everything twice. */
#include "base/hash.h"
#include "exec/view_index.h"
#include "runtime/commit.h"
#include "runtime/graph.h"
#include "runtime/job_memory.h"
#include "runtime/outlet.h"
#include "runtime/query.h"
#include "runtime/reading_round.h"
#include "runtime/replay.h"
#include "state/state_load.h"
#include "types/type_name.h"

#define OUTPUT_PER_STEP (8 * MIB)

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

static int64_t digest_of(const QueryEntry *entry)
{
    const Properties *properties = &entry->properties;
    char *text =
        memory_printf("%s %s %s", entry->id, properties_text(properties, "state.ttl.millis", ""),
                      properties_text(properties, "source.deserialization.error.handling", ""));
    uint64_t digest = hash_bytes(slice_of(text));
    free(text);
    return (int64_t)digest;
}

bool query_is_defined_by(const Query *query, const QueryEntry *entry)
{
    return query->facts.definition == digest_of(entry);
}

static int64_t shape_of(const Relation *view)
{
    Arena arena = {0};
    Buffer text = {0};
    buffer_printf(&text, "%d %d %d", view->keyed, view->keeps_order, view->append_only);
    for (int i = 0; i < view->column_count; i++)
        buffer_printf(&text, " %s %s", view->columns[i].name,
                      type_to_name((Type){view->columns[i].type.id}, &arena));
    for (int i = 0; i < view->key_count; i++)
        buffer_printf(&text, " %d", view->key_columns[i]);
    uint64_t digest = hash_bytes(buffer_slice(&text));
    buffer_deinit(&text);
    arena_deinit(&arena);
    return (int64_t)digest;
}

bool query_has_shape_of(const Query *query, const Relation *view)
{
    return query->view == view || query->facts.shape == 0 || query->facts.shape == shape_of(view);
}

void query_note_job_facts(Query *query)
{
    if (query->job == NULL || !query->restored)
        return;
    if (query->job->started)
        query->facts.owes_output = query->job->holds || query->job->has_more;
    query->facts.finished = query->job->finished;
    query->facts.rebuilding = query->job->rebuilding;
    query->facts.must_restart = query->job->must_restart;
}

void query_drop_job(Query *query)
{
    replay_abandon(query);
    query_note_job_facts(query);
    query_drop_graph(query);
    job_destroy(query->job);
    query->job = NULL;
    query->plan = NULL;
    query->outlets = NULL;
    query->view = NULL;
    arena_deinit(&query->arena);
    snapshot_release(query->pins);
    query->pins = NULL;
}

void query_drop_result(Query *query)
{
    if (query->result == NULL)
        return;
    reading_forget_view(query);
    query->facts.result_version = query->result->version;
    view_destroy(query->result);
    query->result = NULL;
}

/* The node whose rows the query keeps, or NULL. */
static const PlanNode *keeper_of(const Plan *plan)
{
    const PlanNode *node = plan->root;
    while (node->kind == PLAN_PROJECT)
        node = node->input;
    return node->kind == PLAN_APPEND || (node->kind == PLAN_NET && node->net_keeps_rows) ? node
                                                                                         : NULL;
}

static void load_bounds(Query *query, const QueryEntry *entry)
{
    inputs_deinit(&query->inputs);
    query->inputs = inputs_of_entry(entry);
}

static bool link_views(Query *query, Error *err)
{
    list_each (input, &query->inputs) {
        if (input->topic_id != 0)
            continue;
        if (input->upstream == NULL)
            input->upstream = query_retain(query_of_view(query->runtime, input->relation_id));
        bool may_come = query_state_is_active(input->upstream->state);
        if (!input->upstream->restored)
            return error_set(err, may_come ? SQLSTATE_IO_ERROR : SQLSTATE_WRONG_STATE,
                             "query \"%s\", whose view it reads, has %s", input->upstream->name,
                             may_come ? "yet to be restored" : "failed");
    }
    return true;
}

static bool make_plan(Query *query, const CatalogSnapshot *snapshot, const QueryEntry *entry,
                      Error *err)
{
    const Relation *sink = snapshot_relation_by_id(snapshot, entry->sink_id);
    bool discards = query->view_id == 0 && !outboxes_have_sink(&query->outboxes);
    query->pins = snapshot_pin_query(snapshot, entry);
    query->plan = plan_stored_query(snapshot, entry, discards, &query->arena, err);
    return query->plan != NULL &&
           (!outboxes_have_sink(&query->outboxes) || outlets_create(query, sink, err));
}

/* Starting from scratch would drop a bad row a second time, put rows through a processor again, and
 * bring back what has expired. A plan with parts keeps no result to take the difference from. */
static bool must_see_rows_once(Query *query, const QueryEntry *entry)
{
    bool once = false;
    PlanNodes nodes = plan_nodes(query->plan, &query->arena);
    list_each (at, &nodes) {
        const PlanNode *node = *at;
        SourceOptions options =
            node->kind == PLAN_SCAN_VIEW ? node->scan.options : source_options_default();
        Error ignored; /* They were checked when they were set. */
        bool lenient = source_options_apply(&options, &entry->properties, &ignored) &&
                       options.on_error != ON_ERROR_TERMINATE;
        once = once || lenient || node->kind == PLAN_EXPIRE || node->kind == PLAN_PROCESS ||
               (node->kind == PLAN_JOIN && node->join.ttl_us[0] + node->join.ttl_us[1] > 0);
    }
    return once || query->plan->has_ttl || query->plan->part_count > 0;
}

static bool make_job(Query *query, const QueryEntry *entry, Error *err)
{
    const PlanNode *keeper = keeper_of(query->plan);
    if (query->result == NULL && keeper != NULL) {
        query->result = view_create(keeper->input->keyed, false);
        query->result->version = query->result->version_before = query->facts.result_version;
    }
    JobSetup setup = {
        .flow = {query->plan, .context = {.user = entry->owner, entry->database, entry->schema},
                 .result = keeper == NULL ? NULL : query->result,
                 .result_is_sink = query->view_id != 0, .durable = true,
                 .mirrors_views = must_see_rows_once(query, entry)},
        .inputs = &query->inputs,
        .write = query->outlets == NULL ? NULL : outlets_encode,
        .write_context = query,
        .query_id = query->id,
        .output_per_step = OUTPUT_PER_STEP,
    };
    if (link_views(query, err) && time_zone_find(entry->time_zone, &setup.flow.context.zone, err))
        query->job = job_create(query->runtime, &setup, err);
    if (query->job != NULL && !entry->internal)
        query_build_graph(query, entry);
    return query->job != NULL;
}

static bool has_table(const CheckpointFacts *facts, uint64_t id)
{
    for (size_t i = 0; i < facts->table_ids.count; i++)
        if (facts->table_ids.items[i] == id)
            return true;
    return false;
}

static uint64_t result_meaning(const Query *query)
{
    const PlanNode *keeper = keeper_of(query->plan);
    return keeper == NULL ? 0 : hash_bytes(slice_of(keeper->identity));
}

static bool has_state_for_job(const Query *query)
{
    const StateTableList *tables = dataflow_tables(query->job->flow);
    for (size_t i = 0; i < tables->count; i++)
        if (!has_table(&query->facts, tables->items[i]->id) &&
            !dataflow_can_start_empty(tables->items[i]))
            return false;
    return result_meaning(query) == 0 || has_table(&query->facts, result_meaning(query));
}

static void note_tables(Query *query)
{
    const StateTableList *tables = dataflow_tables(query->job->flow);
    for (size_t i = 0; i < tables->count; i++)
        if (query->facts.number > 0 && !has_table(&query->facts, tables->items[i]->id))
            state_table_void(tables->items[i]);
    query->facts.table_ids.count = 0;
    for (size_t i = 0; i < tables->count; i++)
        list_push(&query->facts.table_ids, tables->items[i]->id);
    list_push(&query->facts.table_ids, result_meaning(query));
}

static void read_frame_task(void *load, size_t index, Worker *worker UNUSED)
{
    state_load_read(load, index);
}

static void apply_group_task(void *load, size_t index, Worker *worker UNUSED)
{
    state_load_apply(load, (int)index);
}

static bool load_tables(Query *query, Error *err)
{
    StateTableList tables = query_tables(query);
    char *prefix = commit_state_prefix(query);
    StateLoad *load = state_load_begin(query->facts.files, prefix, &tables);
    for (size_t count; (count = state_load_next(load)) > 0;) {
        pool_run(query->runtime->pool, count, read_frame_task, load);
        pool_run(query->runtime->pool, KEY_GROUP_COUNT, apply_group_task, load);
    }
    bool ok = state_load_end(load, err);
    free(prefix);
    list_deinit(&tables);
    return ok || error_prefix(err, "could not restore the checkpoint");
}

static void move_tables(const Dataflow *from, const Dataflow *to)
{
    const StateTableList *old = dataflow_tables(from);
    const StateTableList *fresh = dataflow_tables(to);
    for (size_t i = 0; i < fresh->count; i++) {
        for (size_t j = 0; j < old->count; j++) {
            if (old->items[j]->id != fresh->items[i]->id)
                continue;
            StateTable empty = *fresh->items[i];
            *fresh->items[i] = *old->items[j];
            *old->items[j] = empty;
        }
    }
}

/* Readers that have taken the view's rows for good must start again if it has to be emptied. */
static void empty_view(Query *query)
{
    View *view = query->result;
    reading_forget_view(query);
    while (view->indexes.count > 0)
        view_drop_index(view, 0);
    state_table_void(view->table);
    view->version_before = ++view->version;
}

static bool rebuild(Query *query, const Relation *view, const QueryEntry *entry, Error *err)
{
    bool reads_topic = false;
    list_each (input, &query->inputs)
        reads_topic = reads_topic || input->topic_id != 0;
    if (view == NULL && (reads_topic || query->job == NULL || result_meaning(query) == 0 ||
                         !has_table(&query->facts, result_meaning(query)))) {
        error_set(err, SQLSTATE_WRONG_STATE, "the query's state does not fit its plan");
        return error_hint(err, "create the query anew");
    }
    query_drop_graph(query);
    job_destroy(query->job);
    query->job = NULL;
    load_bounds(query, entry);
    bool matched = inputs_match(&query->inputs, query->plan);
    INVARIANT(matched);
    if (!make_job(query, entry, err))
        return false;
    bool means_the_same = has_table(&query->facts, result_meaning(query));
    if (view != NULL && (view->keeps_order || (view->append_only && !means_the_same) ||
                         query->facts.shape != shape_of(view)))
        empty_view(query);
    query->facts.table_ids.count = 0;
    query->facts.finished = false;
    query->facts.must_restart = true;
    query->facts.rebuilding = view != NULL;
    return true;
}

static bool plan_live_query(Query *query, const CatalogSnapshot *snapshot, const QueryEntry *entry,
                            const Relation *view, const Dataflow *former, Error *err)
{
    CheckpointFacts *facts = &query->facts;
    bool is_new = facts->definition == 0;
    int64_t version = (int64_t)hash_bytes(slice_of(entry->id));
    if (is_new)
        load_bounds(query, entry);
    if (!make_plan(query, snapshot, entry, err))
        return false;
    bool fits = inputs_match(&query->inputs, query->plan) &&
                (!facts->finished || facts->version == version);
    if (fits && !make_job(query, entry, err))
        return false;
    fits = fits && (is_new || facts->finished || has_state_for_job(query));

    if (former != NULL && fits)
        move_tables(former, query->job->flow);
    bool has_state =
        query->restored || load_tables(query, err) || (fits && replay_begin(query, entry, err));
    if (!has_state || (!fits && !rebuild(query, view, entry, err)))
        return false;
    query->job->rebuilding = facts->rebuilding;
    query->job->must_restart = facts->must_restart;
    if (facts->finished)
        job_finish(query->job);
    else
        note_tables(query);
    query->view = view;
    facts->version = version;
    facts->definition = digest_of(entry);
    facts->shape = view == NULL ? 0 : shape_of(view);
    job_measure_state(query->job);
    return true;
}

bool query_plan(Query *query, const CatalogSnapshot *snapshot, const QueryEntry *entry, Error *err)
{
    replay_abandon(query);
    const Relation *view = snapshot_relation_by_id(snapshot, query->view_id);
    if (view != NULL && query->result == NULL) {
        query->result = view_create(view->keyed, view->keeps_order);
        query->result->version = query->result->version_before = query->facts.result_version;
    } else if (view != NULL) {
        query->result->keyed = view->keyed;
        query->result->keeps_order = view->keeps_order;
    }

    /* The former job's operators borrow from its plan, so that stays until they are gone. */
    Dataflow *former = NULL;
    Arena former_arena = query->arena;
    const CatalogSnapshot *former_pins = query->pins;
    if (query->job != NULL) {
        former = query->job->flow;
        query->job->flow = NULL;
    }
    query->arena = (Arena){0};
    query->pins = NULL;
    query_drop_job(query);

    bool ok = query->state == QUERY_TERMINATED
                  ? query->restored || load_tables(query, err)
                  : plan_live_query(query, snapshot, entry, view, former, err);
    dataflow_destroy(former);
    arena_deinit(&former_arena);
    snapshot_release(former_pins);
    if (!ok) {
        query_drop_job(query);
        if (query->restored) /* The former state is gone, so none of it may count as kept. */
            query->facts.table_ids.count = 0;
        else
            query_drop_result(query);
    }
    query->restored = query->restored || (ok && query->replay == NULL);
    return ok;
}
