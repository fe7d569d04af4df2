#include "runtime/replay.h"

#include "base/log.h"
#include "runtime/commit.h"

/* Where the checkpoint has an input. */
typedef struct Bookmark {
    Source *source;
    int64_t version;
} Bookmark;

typedef struct Replay {
    Error damage;
    Bookmark *bookmarks;
    int64_t records_in;
    bool job_nets;
} Replay;

static bool is_repeatable(const PlanNode *node)
{
    if (node->kind == PLAN_JOIN)
        return node->join.timing != JOIN_TEMPORAL && node->join.timing != JOIN_LOOKUP &&
               node->join.ttl_us[0] + node->join.ttl_us[1] == 0;
    return node->kind != PLAN_EXPIRE && node->kind != PLAN_PROCESS && node->kind != PLAN_LINK;
}

static bool depends_only_on_records(const Plan *plan)
{
    bool does = true;
    for (int i = 0; i < plan_output_count(plan); i++)
        does = does && !plan_output(plan, i)->is_volatile && !plan_output(plan, i)->has_ttl;
    Arena arena = {0};
    PlanNodes nodes = plan_nodes(plan, &arena);
    list_each (node, &nodes)
        does = does && is_repeatable(*node);
    arena_deinit(&arena);
    return does;
}

/* Why a replay would not end in the checkpoint's state; else NULL. */
static const char *find_obstacle(const Query *query)
{
    if (query->facts.finished)
        return "its input has ended";
    if (!depends_only_on_records(query->plan))
        return "its state depends on more than its records";
    bool is_midway = query->facts.owes_output && outboxes_have_sink(&query->outboxes);
    list_each (input, &query->inputs)
        is_midway = is_midway || (input->source != NULL && input->source->open_commit != 0);
    return is_midway ? "it was made in the middle of a change" : NULL;
}

static bool refuse(const char *obstacle, Error *err)
{
    error_set(err, SQLSTATE_DATA_CORRUPTED, "%s; it cannot be rebuilt, as %s", err->message,
              obstacle);
    return error_hint(err, "restore the data folder from a backup, or create the query anew");
}

static void rewind_inputs(Query *query, const QueryEntry *entry)
{
    InputList beginnings = inputs_of_entry(entry);
    bool matched = inputs_match(&beginnings, query->plan);
    INVARIANT(matched);
    for (size_t i = 0; i < query->inputs.count; i++) {
        Input *input = &query->inputs.items[i];
        query->replay->bookmarks[i] = (Bookmark){input->source, input->version};
        input->version = -1;
        if (input->source != NULL)
            input->source = source_create_replay(beginnings.items[i].source, input->source);
    }
    inputs_deinit(&beginnings);
}

static void empty_tables(Query *query)
{
    StateTableList tables = query_tables(query);
    list_each (table, &tables)
        state_table_void(*table);
    list_deinit(&tables);
    if (query->result != NULL) /* Its readers will read it whole, and give the difference. */
        query->result->version_before = ++query->result->version;
}

bool replay_begin(Query *query, const QueryEntry *entry, Error *err)
{
    if (!query_state_is_active(query->state) ||
        !(error_is(err, SQLSTATE_DATA_CORRUPTED) || error_is(err, SQLSTATE_UNDEFINED_FILE)))
        return false;
    const char *obstacle = find_obstacle(query);
    if (obstacle != NULL)
        return refuse(obstacle, err);

    query->replay = NEW(Replay);
    *query->replay =
        (Replay){*err, NEW_ARRAY(Bookmark, query->inputs.count), .job_nets = query->job->nets};
    query->runtime->replay_count++;
    query->job->nets = false; /* Changes that it held back would outlast the replay. */
    rewind_inputs(query, entry);
    empty_tables(query);

    query->faults &= ~(unsigned)FAULT_OF_INPUT;
    error_prefix(err, "rebuilding its state from its sources");
    query_transition(query, TRIGGER_PASSING_FAULT, err->message);
    return true;
}

void replay_drop_yield(Query *query)
{
    Yield *yield = &query->job->yield;
    for (int i = 0; i < plan_output_count(query->plan); i++)
        buffer_deinit(&yield->outputs[i]);
    buffer_deinit(&yield->dead_letters);
    query->replay->records_in += yield->counters.records_in;
    query->faults &= ~(unsigned)FAULT_OF_INPUT;
}

static void end_replay(Query *query)
{
    Replay *replay = query->replay;
    for (size_t i = 0; i < query->inputs.count; i++) {
        Input *input = &query->inputs.items[i];
        if (input->source == NULL)
            continue;
        replay->bookmarks[i].source->options = input->source->options;
        source_destroy(input->source);
        input->source = replay->bookmarks[i].source;
    }
    query->job->nets = replay->job_nets;
    query->runtime->replay_count--;
    query->replay = NULL;
    free(replay->bookmarks);
    free(replay);
    runtime_wake_by(query->runtime, query->runtime->now_us);
}

void replay_abandon(Query *query)
{
    if (query->replay == NULL)
        return;
    for (size_t i = 0; i < query->inputs.count; i++)
        query->inputs.items[i].version = query->replay->bookmarks[i].version;
    end_replay(query);
    query_drop_job(query);
    query_drop_result(query);
}

static bool has_read_all(const Query *query)
{
    list_each (input, &query->inputs)
        if (input->source != NULL ? !source_has_replayed(input->source)
                                  : input->version != input->view->version)
            return false;
    return query->job->started && !query->job->has_more;
}

/* How what it has read differs from what it read the first time; else NULL. */
static const char *find_difference(const Query *query)
{
    const Replay *replay = query->replay;
    for (size_t i = 0; i < query->inputs.count; i++) {
        const Input *input = &query->inputs.items[i];
        if (input->source == NULL && input->version != replay->bookmarks[i].version &&
            outboxes_have_sink(&query->outboxes))
            return "a view that it reads has changed since";
        /* Files are deleted, and Kafka compacts, without a trace in the positions. */
        if (input->source != NULL && !source_is_local(input->source) &&
            replay->records_in != query->facts.counters.records_in)
            return "its sources no longer hold the records that it read";
    }
    return NULL;
}

/* The new files get a new generation, so that the old commit record can never describe them. */
static void discard_files(Query *query)
{
    StateSave save = {query->facts.files, {.generation = query->facts.files.generation + 2}};
    char *prefix = commit_state_prefix(query);
    Error err;
    if (!state_save_tidy(&save, prefix, &err))
        log_warning("%s", err.message);
    free(prefix);
    query->facts.files = save.after;
}

static void finish(Query *query)
{
    end_replay(query);
    discard_files(query);
    query->restored = true;
    query_advance(query);
    log_info("query \"%s\" has rebuilt its state", query->name);
    list_each (other, &query->runtime->queries)
        if (!(*other)->restored)
            (*other)->retry_at_us = 0; /* It may be waiting for this view. */
}

void replay_tend(Query *query)
{
    if (query->replay == NULL)
        return;
    if (query_state_is_active(query->state) && has_read_all(query)) {
        const char *difference = find_difference(query);
        if (difference == NULL) {
            finish(query);
            return;
        }
        Error err = query->replay->damage;
        refuse(difference, &err);
        replay_abandon(query);
        query_fail(query, FAULT_OF_INPUT, &err);
    }
    if (!query_state_is_active(query->state))
        replay_abandon(query);
}

void replay_explain(const Query *query, Error *err)
{
    if (query->replay != NULL)
        error_prefix(err, "%s; could not rebuild it", query->replay->damage.message);
}

bool replay_pauses(const Query *query)
{
    if (query->runtime->replay_count == 0)
        return false;
    list_each (reader, &query->runtime->queries)
        list_each (input, &(*reader)->inputs)
            if (input->upstream == query && (*reader)->replay != NULL && (*reader)->faults == 0)
                return true;
    return false;
}
