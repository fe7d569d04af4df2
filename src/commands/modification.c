/* Which rows UPDATE and DELETE need shows only when they have been read, so they read first and
 * lock second. If a commit in between may have changed what they read, they read again, now under
 * the locks. Should that find other rows, the statement gives its locks back and takes the new set.
 * It always takes them in key order, so single statements cannot deadlock with each other.
 *
 * A changelog has no rows to lock. Its inserts share its lock, and the others take it whole. */
#include "commands/modification.h"

#include "commands/change_set.h"
#include "commands/result.h"
#include "commands/session_state.h"

#include <inttypes.h>

/* Past either of these, a statement locks the whole table. */
#define MAX_ROW_LOCKS 100000
#define MAX_READS 4

/* DONE goes on with `phase`, which may have stayed the same. */
typedef Progress (*Phase)(Modification *self, Error *err);

struct Modification {
    Execution *execution;
    const WriteTarget *target;
    int64_t topic_id;
    Phase phase; /* NULL at the end. */
    FunctionContext functions;
    Arena scratch;
    size_t turn_rows;

    LockMode mode;
    size_t statement_mark, rows_mark; /* Of the locks: before all of ours, and before our rows'. */
    uint64_t commits_before_read;
    int reads;

    Buffer packed, stored;
    uint64_t packed_count, stored_count;
    Cursor unread; /* In one of those two. */
    ChangeSet set;
    size_t locked, looked_up; /* How many of the set's keys are. */
    List(Slice) lookups;
    const Plan *lookup_plan;
    size_t next; /* Of the set's changes. */
    bool resolved;
    Written written;
};

static Progress lock_topic(Modification *self, Error *err);
static Progress read_rows(Modification *self, Error *err);
static Progress lock_rows(Modification *self, Error *err);

static Locker *locker_of(const Modification *self)
{
    return transaction_locker(self->execution->session);
}

static bool inserts(const Modification *self)
{
    return self->target->kind == STATEMENT_INSERT;
}

static Progress go_to(Modification *self, Phase phase)
{
    self->phase = phase;
    self->next = 0;
    return PROGRESS_DONE;
}

/* Moves past one batch of changes, and on to the next phase after the last. */
static Progress end_batch(Modification *self, bool ok, Phase then)
{
    self->next += BATCH_ROWS;
    self->turn_rows += BATCH_ROWS;
    if (self->next >= self->set.changes.count)
        go_to(self, then);
    return progress_of(ok);
}

static Progress join_transaction(Modification *self, Error *err)
{
    self->phase = NULL;
    return progress_of(transaction_write_take(self->execution->session,
                                              self->target->sink->relation, &self->written.records,
                                              &self->written.journal, err));
}

static Progress write_changes(Modification *self, Error *err)
{
    bool ok =
        change_set_write(&self->set, self->next, self->execution->encoder, &self->written, err) &&
        transaction_has_room(self->execution->session, self->target->sink->relation,
                             self->written.records.length + self->written.returned.length, err);
    return end_batch(self, ok, join_transaction);
}

static Progress check_keys(Modification *self, Error *err)
{
    return end_batch(self, change_set_check(&self->set, self->next, err), write_changes);
}

/* DO UPDATE may move a row to a key that has yet to be locked and looked up. */
static Progress resolve_conflicts(Modification *self, Error *err)
{
    self->resolved = true;
    return end_batch(self, change_set_resolve(&self->set, self->next, err), lock_rows);
}

static Progress note_stored(Modification *self, Error *err UNUSED)
{
    change_set_note_stored(&self->set, &self->unread);
    self->turn_rows += BATCH_ROWS;
    if (self->unread.rest.length > 0)
        return PROGRESS_DONE;
    self->unread = (Cursor){0};
    self->stored.length = 0;
    bool resolves = self->target->on_conflict == CONFLICT_DO_UPDATE && !self->resolved;
    return go_to(self, resolves ? resolve_conflicts : check_keys);
}

static const Plan *plan_of_all_rows(const Relation *table, Arena *arena)
{
    int *columns = ARENA_ARRAY(arena, int, table->column_count);
    for (int i = 0; i < table->column_count; i++)
        columns[i] = i;
    PlanNode scan = {PLAN_SCAN_VIEW, .columns = table->columns, .column_count = table->column_count,
                     .append_only = true,
                     .scan = {table, columns, source_options_default(), SCAN_RECORD_TIME}};
    Plan plan = {arena_copy(arena, &scan, sizeof scan), table->columns, table->column_count,
                 .op_column = -1, .stamp_column = -1};
    return arena_copy(arena, &plan, sizeof plan);
}

static Progress look_up(Modification *self, Error *err)
{
    const Relation *table = self->target->sink->relation;
    if (self->lookup_plan == NULL)
        self->lookup_plan = plan_of_all_rows(table, &self->execution->arena);
    ResultRequest request = {self->lookup_plan,
                             {change_set_pack_stored, self->target},
                             true,
                             self->lookups.items,
                             self->lookups.count};
    Progress progress =
        result_collect(self->execution, &request, table, &self->stored, &self->stored_count, err);
    self->unread = (Cursor){buffer_slice(&self->stored)};
    return progress == PROGRESS_DONE ? go_to(self, note_stored) : progress;
}

static Progress choose_lookups(Modification *self)
{
    const ChangeSet *set = &self->set;
    self->lookups.count = 0;
    for (; self->looked_up < set->keys.count; self->looked_up++)
        if (change_set_needs_lookup(set, set->keys.items[self->looked_up]))
            list_push(&self->lookups, entry_key(set->keys.items[self->looked_up]));
    return go_to(self, self->lookups.count > 0 ? look_up : note_stored);
}

static Progress read_again(Modification *self, bool exclusively)
{
    change_set_clear(&self->set);
    self->packed.length = self->packed_count = self->locked = 0;
    if (exclusively) {
        locker_rewind(locker_of(self), self->statement_mark);
        self->mode = LOCK_EXCLUSIVE;
    }
    return go_to(self, lock_topic);
}

/* A statement that finds its row by its key, and reads nothing else, depends on only that row. */
static bool read_still_holds(const Modification *self)
{
    const Locker *locker = locker_of(self);
    const Scans *scans = &self->execution->analysis->scans;
    if (scans->count != 1 || scans->items[0]->lookup == NULL || self->set.changes.count != 1)
        return locker_commits_seen(locker, self->topic_id) == self->commits_before_read;
    return locker_row_is_unchanged(locker, self->topic_id,
                                   entry_key(self->set.changes.items[0].old_key),
                                   self->commits_before_read);
}

static Progress lock_rows(Modification *self, Error *err)
{
    Locker *locker = locker_of(self);
    for (; self->mode == LOCK_SHARED && self->locked < self->set.keys.count; self->locked++) {
        Slice key = entry_key(self->set.keys.items[self->locked]);
        Progress progress = locker_lock_row(locker, self->topic_id, key, err);
        if (progress != PROGRESS_DONE)
            return progress;
    }
    if (inserts(self) || read_still_holds(self))
        return choose_lookups(self);
    return read_again(self, self->reads >= MAX_READS);
}

static int compare_keys(const void *left, const void *right)
{
    return slice_compare(entry_key(*(Entry *const *)left), entry_key(*(Entry *const *)right));
}

static bool holds_all_rows(const Modification *self)
{
    for (size_t i = 0; self->mode == LOCK_SHARED && i < self->set.keys.count; i++)
        if (!locker_holds_row(locker_of(self), self->topic_id, entry_key(self->set.keys.items[i])))
            return false;
    return true;
}

/* Nobody else can know the hidden key of a new row. */
static bool needs_row_locks(const Modification *self)
{
    return write_target_is_table(self->target) &&
           !(inserts(self) && self->target->sink->relation->hidden_count > 0);
}

static Progress index_rows(Modification *self, Error *err UNUSED)
{
    ChangeSet *set = &self->set;
    if (self->unread.rest.length == 0)
        self->unread = (Cursor){buffer_slice(&self->packed)};
    change_set_index(set, &self->unread);
    self->turn_rows += BATCH_ROWS;
    if (self->unread.rest.length > 0)
        return PROGRESS_DONE;
    if (set->changes.count == 0)
        return go_to(self, NULL);
    if (!needs_row_locks(self))
        return go_to(self, check_keys);
    if (holds_all_rows(self)) {
        self->locked = set->keys.count;
        return choose_lookups(self);
    }
    locker_rewind(locker_of(self), self->rows_mark);
    qsort(set->keys.items, set->keys.count, sizeof(Entry *), compare_keys);
    return go_to(self, lock_rows);
}

static Progress lock_whole_table(Modification *self, Error *err)
{
    Locker *locker = locker_of(self);
    if (!locker_is_alone(locker, self->topic_id) || !read_still_holds(self))
        return read_again(self, true);
    self->mode = LOCK_EXCLUSIVE;
    go_to(self, index_rows);
    return locker_lock_topic(locker, self->topic_id, self->mode, err); /* Granted at once. */
}

static Progress read_rows(Modification *self, Error *err)
{
    ResultRequest request = {self->target->plans.plan, {change_set_pack, self->target}, true};
    Progress progress = result_collect(self->execution, &request, self->target->sink->relation,
                                       &self->packed, &self->packed_count, err);
    if (progress != PROGRESS_DONE)
        return progress;
    if (self->mode == LOCK_SHARED && self->packed_count > MAX_ROW_LOCKS)
        return lock_whole_table(self, err);
    return go_to(self, index_rows);
}

/* The transaction's own records are not in the topic yet, and only a table has an overlay. */
static bool check_sees_own_writes(const Modification *self, Error *err)
{
    const Relation *relation = self->target->sink->relation;
    if (relation->kind == RELATION_TABLE ||
        !writes_go_to(self->execution->session->transaction.pending, self->topic_id))
        return true;
    error_set(err, SQLSTATE_NOT_SUPPORTED,
              "cannot change the rows of changelog \"%s\" after writing to it in the same "
              "transaction",
              relation->name);
    return error_hint(err, "commit first, or use a table, whose statements see earlier writes");
}

static Progress lock_topic(Modification *self, Error *err)
{
    Locker *locker = locker_of(self);
    if (!inserts(self) && !check_sees_own_writes(self, err))
        return PROGRESS_FAILED;
    Progress progress = locker_lock_topic(locker, self->topic_id, self->mode, err);
    if (progress != PROGRESS_DONE)
        return progress;
    if (self->reads++ == 0)
        self->rows_mark = locker_mark(locker);
    self->commits_before_read = locker_commits_seen(locker, self->topic_id);
    return go_to(self, inserts(self) ? index_rows : read_rows);
}

Modification *modification_create(Execution *execution, const WriteTarget *target)
{
    Modification *self = NEW(Modification);
    bool locks_all = target->kind == STATEMENT_TRUNCATE || !write_target_is_table(target);
    *self = (Modification){
        .execution = execution,
        .target = target,
        .topic_id = target->sink->relation->topic->id,
        .phase = lock_topic,
        .functions = execution_function_context(execution),
        .mode = locks_all ? LOCK_EXCLUSIVE : LOCK_SHARED,
        .statement_mark = locker_mark(transaction_locker(execution->session)),
        .set = {target, {&self->functions, execution->parameters, &self->scratch}},
    };
    return self;
}

Modification *modification_create_insert_take(Execution *execution, const WriteTarget *target,
                                              Buffer *packed, uint64_t count)
{
    Modification *self = modification_create(execution, target);
    buffer_append_take(&self->packed, packed);
    self->mode = needs_row_locks(self) && count > MAX_ROW_LOCKS ? LOCK_EXCLUSIVE : LOCK_SHARED;
    if (!needs_row_locks(self) && target->sink->relation->kind != RELATION_CHANGELOG)
        self->phase = index_rows;
    return self;
}

void modification_destroy(Modification *self)
{
    if (self == NULL)
        return;
    change_set_clear(&self->set);
    list_deinit(&self->lookups);
    buffer_deinit(&self->packed);
    buffer_deinit(&self->stored);
    buffer_deinit(&self->written.records);
    buffer_deinit(&self->written.journal);
    buffer_deinit(&self->written.returned);
    arena_deinit(&self->scratch);
    free(self);
}

Progress modification_step(Modification *self, Error *err)
{
    for (self->turn_rows = 0; self->phase != NULL;) {
        if (self->turn_rows >= ROWS_PER_TURN) {
            session_wake_soon(self->execution->session);
            return PROGRESS_WAITING;
        }
        Progress progress = self->phase(self, err);
        arena_reset(&self->scratch);
        if (progress != PROGRESS_DONE)
            return progress;
    }
    return PROGRESS_DONE;
}

Progress modification_answer(Modification *self, const char *tag, Output *out, Error *err)
{
    Progress progress = modification_step(self, err);
    if (progress != PROGRESS_DONE)
        return progress;
    Execution *execution = self->execution;
    execution->tag = arena_printf(&execution->arena, "%s %" PRIu64, tag, self->written.count);
    if (self->target->plans.returning_count == 0 || self->written.count == 0)
        return PROGRESS_DONE;
    buffer_append_take(out->bytes, &self->written.returned);
    out->count = self->written.count;
    execution->exhausted = true;
    return PROGRESS_ROWS;
}
