#include "runtime/commit.h"

#include "base/log.h"
#include "runtime/delivery.h"
#include "runtime/processors/processing.h"
#include "state/commit_log.h"

/* Past this size the commit log starts again from each query's last record. */
#define COMMIT_LOG_SIZE ((int64_t)(32 * MIB))
/* Resting nine times as long as a commit took keeps commits to a tenth of the time. */
#define REST_FACTOR 9
/* Where nobody waits for output, a checkpoint only shortens the replay after a crash. */
#define LAZY_INTERVAL_US US_PER_SECOND
#define LAZY_BACKLOG_INTERVAL_US (10 * US_PER_SECOND)
#define BACKLOG_INTERVAL_US (100 * US_PER_MS)
#define SPARE_FRAME_LIFE_US US_PER_SECOND
#define OUTPUT_WORTH_COMMITTING (16 * MIB)
#define LIMIT_PER_UNSAVED_STATE 16
/* Workers make, and read back, a checkpoint's frames side by side. */
#define STATE_PER_FRAME MIB

typedef struct Member {
    Query *query;
    char *prefix, *record;
    StateTableList tables;
    StateSave save;
    int64_t number, at_us;
} Member;

typedef struct Commit {
    List(Member) members;
    Buffer frame;
    bool replaces;
    int64_t started_us, pause_us;
    bool ok;
    Error error;
} Commit;

struct Committer {
    Runtime *runtime;
    char *folder;
    Mailbox *writer;
    CommitLog *log; /* This and `current` are the writer's while `writing`. */
    Commit *current;
    Buffer spare_frame; /* The last one, for a while, as fresh memory is slow to touch. */
    int64_t spare_until_us;
    bool writing;
    bool failing;
    Error failure;
    int64_t backoff_us, retry_at_us;
    bool closed_log; /* The last commit was the one that tidies up before the server stops. */
};

Committer *committer_open(Runtime *runtime, Recovery *recovery, Error *err)
{
    Committer *committer = NEW(Committer);
    committer->runtime = runtime;
    committer->folder = memory_printf(CHECKPOINT_FOLDER, runtime->config.data_dir);
    committer->writer = mailbox_start("committer", THREAD_OTHER);
    char *path = memory_printf("%s/" COMMIT_LOG_NAME, committer->folder);
    if (folder_create(committer->folder, 0, err))
        committer->log = commit_log_open(path, recovery_add_commit, recovery, err);
    free(path);
    if (committer->log != NULL)
        return committer;
    committer_close(committer);
    return NULL;
}

static void commit_destroy(Commit *commit)
{
    for (size_t i = 0; i < commit->members.count; i++) {
        Member *member = &commit->members.items[i];
        query_release(member->query);
        state_save_deinit(&member->save);
        free(member->prefix);
        free(member->record);
    }
    list_deinit(&commit->members);
    buffer_deinit(&commit->frame);
    free(commit);
}

void committer_close(Committer *committer)
{
    if (committer == NULL)
        return;
    mailbox_destroy(committer->writer);
    if (committer->current != NULL)
        commit_destroy(committer->current);
    commit_log_close(committer->log);
    buffer_deinit(&committer->spare_frame);
    free(committer->folder);
    free(committer);
}

char *commit_state_prefix(const Query *query)
{
    return memory_printf("%s/%s", query->runtime->committer->folder, query->first_id);
}

static bool is_needed(const Runtime *runtime, const char *name)
{
    const char *dot = strchr(name, '.');
    for (size_t i = 0; dot != NULL && i < runtime->queries.count; i++) {
        const Query *query = runtime->queries.items[i];
        if (slice_equals(slice_of(query->first_id), (Slice){name, (size_t)(dot - name)}))
            return state_files_need(query->facts.files, strtoll(dot + 1, NULL, 10));
    }
    return dot == NULL;
}

void commit_sweep(Runtime *runtime)
{
    const char *folder = runtime->committer->folder;
    Arena arena = {0};
    NameList names = {0};
    Error err;
    bool ok = folder_list(folder, &arena, &names, &err);
    for (size_t i = 0; ok && i < names.count; i++)
        if (!is_needed(runtime, names.items[i]))
            ok = file_remove(arena_printf(&arena, "%s/%s", folder, names.items[i]), &err);
    if (!ok)
        log_warning("%s", err.message);
    arena_deinit(&arena);
}

static void accept_member(Member *member, const Commit *commit, int64_t now_us)
{
    Query *query = member->query;
    free(query->committed_record);
    query->committed_record = member->record;
    member->record = NULL;
    query->committed_number = member->number;
    query->committed_at_us = member->at_us;
    query->commit_ended_us = now_us;
    query->commit_pause_us = commit->pause_us;
    query->commit_time_us = now_us - commit->started_us;
    for (size_t i = 0; i < query->inputs.count; i++)
        if (query->inputs.items[i].source != NULL)
            source_note_commit(query->inputs.items[i].source);
    query->phase = PHASE_UNDELIVERED;
    if ((query->faults & FAULT_OF_COMMIT) != 0)
        query_recover(query, FAULT_OF_COMMIT);
    query_publish(query);
    delivery_tend(query);
}

static void end_writing(void *context)
{
    Committer *committer = context;
    Commit *commit = committer->current;
    int64_t now_us = committer->runtime->now_us = clock_steady_us();
    committer->writing = false;
    committer->failing = !commit->ok;
    if (!commit->ok) {
        committer->failure = commit->error;
        error_prefix(&committer->failure, "could not write a checkpoint");
        committer->backoff_us = next_backoff_us(committer->backoff_us);
        committer->retry_at_us = now_us + committer->backoff_us;
        for (size_t i = 0; i < commit->members.count; i++)
            query_fail(commit->members.items[i].query, FAULT_OF_COMMIT, &committer->failure);
        return;
    }
    committer->backoff_us = 0;
    committer->current = NULL;
    for (size_t i = 0; i < commit->members.count; i++)
        accept_member(&commit->members.items[i], commit, now_us);
    if (commit->frame.length >= OUTPUT_WORTH_COMMITTING)
        committer->spare_until_us = now_us + SPARE_FRAME_LIFE_US;
    buffer_append_take(&committer->spare_frame, &commit->frame);
    commit_destroy(commit);
}

static void write_commit(void *context)
{
    Committer *committer = context;
    Commit *commit = committer->current;
    Member *members = commit->members.items;
    commit->ok = true;
    for (size_t i = 0; commit->ok && i < commit->members.count; i++)
        commit->ok = state_save_write(&members[i].save, members[i].prefix, &commit->error);
    frame_seal(&commit->frame);
    commit->ok = commit->ok && commit_log_write(committer->log, buffer_slice(&commit->frame),
                                                commit->replaces, &commit->error);
    Error err;
    for (size_t i = 0; commit->ok && i < commit->members.count; i++)
        if (!state_save_tidy(&members[i].save, members[i].prefix, &err))
            log_warning("%s", err.message);
    mailbox_post(committer->runtime->mailbox, end_writing, committer);
}

static void start_writing(Committer *committer)
{
    committer->writing = true;
    mailbox_post(committer->writer, write_commit, committer);
}

static void save_task(void *context, size_t index, Worker *worker UNUSED)
{
    Member *member = context;
    state_save_groups(&member->save, &member->tables, (int)index);
}

static void add_member(Commit *commit, Query *query)
{
    Runtime *runtime = query->runtime;
    Member member = {query_retain(query), commit_state_prefix(query),
                     .tables = query_tables(query)};
    size_t state_size = query->job == NULL ? 0 : query->job->state_size;
    int frame_count = (int)MIN(1 + state_size / STATE_PER_FRAME, KEY_GROUP_COUNT);
    state_save_begin(&member.save, query->facts.files, &member.tables, frame_count);
    pool_run(runtime->pool, (size_t)frame_count, save_task, &member);
    state_save_end(&member.save);
    list_deinit(&member.tables);

    query->facts.files = member.save.after;
    member.record = checkpoint_record_make(query);
    member.number = query->facts.number;
    member.at_us = query->facts.at_us;
    query->saved_progress = query->progress;
    query->phase = PHASE_COMMITTING;
    query->chosen = false;
    checkpoint_record_append(query, member.record, &commit->frame);
    list_push(&commit->members, member);
}

static void begin_commit(Committer *committer, bool replaces)
{
    Runtime *runtime = committer->runtime;
    Commit *commit = committer->current = NEW(Commit);
    commit->replaces = replaces;
    commit->started_us = clock_steady_us();
    buffer_append_take(&commit->frame, &committer->spare_frame);
    frame_begin(&commit->frame);
    for (size_t i = 0; i < runtime->queries.count; i++) {
        Query *query = runtime->queries.items[i];
        if (query->chosen)
            add_member(commit, query);
        else if (replaces && query->committed_record != NULL)
            checkpoint_record_append(query, query->committed_record, &commit->frame);
    }
    commit->pause_us = clock_steady_us() - commit->started_us;
    runtime_wake_by(runtime, runtime->now_us); /* Some may have been waiting for room. */
    start_writing(committer);
}

/* A reader of a view must never be ahead of it on disk, so it commits only along with it. */
static bool can_commit(Query *query)
{
    if (!query_first_visit(query))
        return query->can_commit;
    query->can_commit = query_is_dirty(query) && query->restored && query->phase == PHASE_IDLE;
    list_each (input, &query->inputs)
        if (query->can_commit && input->upstream != NULL && query_is_dirty(input->upstream))
            query->can_commit = can_commit(input->upstream);
    return query->can_commit;
}

/* A checkpoint copies the state that has changed, so it must come while there is room for that. */
static bool has_much_unsaved_state(const Query *query)
{
    size_t limit = query->runtime->config.memory_limit;
    size_t room = limit - MIN(query->runtime->state_size, limit);
    size_t most = MAX(room / 4, limit / LIMIT_PER_UNSAVED_STATE), unsaved = 0;
    if (query->job->state_size <= most)
        return false;
    StateTableList tables = query_tables(query);
    list_each (table, &tables)
        unsaved += state_table_unsaved_size(*table);
    list_deinit(&tables);
    return unsaved > most;
}

static int64_t commit_due_us(const Query *query)
{
    size_t output = outboxes_unsaved_size(&query->outboxes);
    if (query->runtime->stopping || query->wanted_progress > query->saved_progress ||
        !query_state_is_active(query->state) || query->job == NULL || query->job->finished ||
        output >= OUTPUT_WORTH_COMMITTING || has_much_unsaved_state(query))
        return 0;

    int64_t rested_us = query->commit_ended_us + REST_FACTOR * query->commit_time_us;
    bool has_backlog = job_lag(query->job) > 0;
    if (output == 0)
        return MAX(rested_us,
                   query->dirty_since_us + (has_backlog || processing_has_rows(query->job)
                                                ? LAZY_BACKLOG_INTERVAL_US
                                                : LAZY_INTERVAL_US));
    if (has_backlog)
        return MAX(rested_us, query->dirty_since_us + BACKLOG_INTERVAL_US);
    return query->commit_ended_us + REST_FACTOR * query->commit_pause_us;
}

static void choose(Query *query)
{
    if (query == NULL || query->chosen || !query_is_dirty(query))
        return;
    query->chosen = true;
    for (size_t i = 0; i < query->inputs.count; i++)
        choose(query->inputs.items[i].upstream);
}

static bool reads_chosen_view(const Query *query)
{
    for (size_t i = 0; i < query->inputs.count; i++)
        if (query->inputs.items[i].upstream != NULL && query->inputs.items[i].upstream->chosen)
            return true;
    return false;
}

/* Marks those that are due, and with them the queries that views link them to. */
static bool choose_members(Runtime *runtime)
{
    bool any = false;
    runtime->last_visit++;
    Query **queries = runtime->queries.items;
    for (size_t i = 0; i < runtime->queries.count; i++) {
        if (can_commit(queries[i]) && runtime_is_due(runtime, commit_due_us(queries[i]))) {
            choose(queries[i]);
            any = true;
        }
    }
    for (size_t i = 0; any && i < runtime->queries.count; i++)
        if (reads_chosen_view(queries[i]) && can_commit(queries[i]))
            choose(queries[i]);
    return any;
}

void commit_tend(Runtime *runtime)
{
    Committer *committer = runtime->committer;
    if (committer->writing)
        return;
    if (runtime->now_us >= committer->spare_until_us)
        buffer_deinit(&committer->spare_frame);
    if (committer->failing) {
        if (!runtime->stopping && runtime_is_due(runtime, committer->retry_at_us))
            start_writing(committer);
    } else if (choose_members(runtime)) {
        begin_commit(committer, commit_log_size(committer->log) > COMMIT_LOG_SIZE);
    } else if (runtime->stopping && runtime->appends_under_way == 0 && !committer->closed_log) {
        committer->closed_log = true; /* So the next start has little to read and none to resend. */
        begin_commit(committer, true);
    }
}

bool commit_is_settled(const Runtime *runtime)
{
    const Committer *committer = runtime->committer;
    return !committer->writing && runtime->appends_under_way == 0 &&
           (committer->closed_log || committer->failing);
}

const Error *commit_failure(const Runtime *runtime)
{
    return runtime->committer->failing ? &runtime->committer->failure : NULL;
}
