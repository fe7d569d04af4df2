#include "commands/writes.h"

#include "commands/relations.h"
#include "commands/session_state.h"
#include "runtime/topics.h"

typedef struct TopicWrite {
    int64_t topic_id;
    Buffer records;
    OpenTopic *open; /* During the commit. */
} TopicWrite;

typedef struct WrittenRelation {
    int64_t id;
    const char *name;
    size_t topic; /* In `topics`. */
    Overlay *overlay;
    Buffer journal; /* Applied only if a later statement reads the table. */
    size_t applied; /* How much of it the overlay has. */
} WrittenRelation;

struct Writes {
    Session *session;
    Arena arena;
    int64_t store_id;
    size_t size;
    Guarantee guarantee; /* The strongest that any of its relations asks for. */
    List(TopicWrite) topics;
    List(WrittenRelation) relations;
    Locker *locker;

    Append append;
    bool started, finished, failed;
    Error error;
};

Writes *writes_create(Session *session)
{
    Writes *writes = NEW(Writes);
    writes->session = session;
    return writes;
}

static void drop_beyond(Writes *writes, size_t topic_count, size_t relation_count)
{
    while (writes->topics.count > topic_count) {
        TopicWrite *write = &writes->topics.items[--writes->topics.count];
        topics_release(write->open);
        buffer_deinit(&write->records);
    }
    while (writes->relations.count > relation_count) {
        WrittenRelation *written = &writes->relations.items[--writes->relations.count];
        overlay_release(written->overlay);
        buffer_deinit(&written->journal);
    }
}

void writes_destroy(Writes *writes)
{
    if (writes == NULL)
        return;
    drop_beyond(writes, 0, 0);
    locker_destroy(writes->locker, false);
    arena_deinit(&writes->arena);
    free(writes);
}

bool writes_admit(const Writes *writes, const Relation *relation, size_t size, Error *err)
{
    if (writes != NULL && writes->topics.count > 0 &&
        writes->store_id != relation->topic->store->id) {
        error_set(err, SQLSTATE_NOT_SUPPORTED, "a transaction cannot write to two stores");
        return error_hint(err, "commit before writing to \"%s\", which is in store \"%s\"",
                          relation->name, relation->topic->store->name);
    }
    if (size + (writes == NULL ? 0 : writes->size) > MAX_TRANSACTION_SIZE) {
        error_set(err, SQLSTATE_LIMIT_EXCEEDED, "a transaction cannot write more than %zu GiB",
                  MAX_TRANSACTION_SIZE / GIB);
        return error_hint(err, "load the data in several transactions, or from a FILE store");
    }
    return true;
}

size_t writes_size(const Writes *writes)
{
    size_t size = writes == NULL ? 0 : writes->size;
    for (size_t i = 0; writes != NULL && i < writes->relations.count; i++)
        size += writes->relations.items[i].journal.length;
    return size;
}

static WrittenRelation *find_relation(const Writes *writes, int64_t id)
{
    for (size_t i = writes->relations.count; i-- > 0;)
        if (writes->relations.items[i].id == id)
            return &writes->relations.items[i];
    return NULL;
}

static WrittenRelation *add_relation(Writes *writes, const Relation *relation)
{
    size_t at = 0;
    while (at < writes->topics.count && writes->topics.items[at].topic_id != relation->topic->id)
        at++;
    if (at == writes->topics.count)
        list_push_in(&writes->arena, &writes->topics, (TopicWrite){relation->topic->id});
    WrittenRelation written = {relation->id, arena_strdup(&writes->arena, relation->name), at};
    list_push_in(&writes->arena, &writes->relations, written);
    return &writes->relations.items[writes->relations.count - 1];
}

void writes_add_take(Writes *writes, const Relation *relation, Buffer *records, Buffer *journal)
{
    INVARIANT(!writes->started);
    writes->store_id = relation->topic->store->id;
    writes->size += records->length;
    Guarantee asked = guarantee_of(&relation->properties, GUARANTEE_UNSTATED);
    writes->guarantee = writes->topics.count == 0 ? asked : MAX(writes->guarantee, asked);
    WrittenRelation *written =
        find_relation(writes, relation->id) ?: add_relation(writes, relation);
    buffer_append_take(&writes->topics.items[written->topic].records, records);
    if (journal != NULL)
        buffer_append_take(&written->journal, journal);
}

Locker *writes_locker(Writes *writes)
{
    if (writes->locker == NULL)
        writes->locker = locker_create(writes->session);
    return writes->locker;
}

bool writes_go_to(const Writes *writes, int64_t topic_id)
{
    for (size_t i = 0; writes != NULL && i < writes->topics.count; i++)
        if (writes->topics.items[i].topic_id == topic_id)
            return true;
    return false;
}

Overlay *writes_overlay(Writes *writes, int64_t table_id)
{
    WrittenRelation *written = writes == NULL ? NULL : find_relation(writes, table_id);
    if (written == NULL)
        return NULL;
    const Buffer *journal = &written->journal;
    if (journal->length > written->applied)
        written->overlay =
            overlay_apply_take(written->overlay, (Slice){journal->data + written->applied,
                                                         journal->length - written->applied});
    written->applied = journal->length;
    written->overlay->references++;
    return written->overlay;
}

WritesMark writes_mark(const Writes *writes)
{
    if (writes == NULL)
        return (WritesMark){0};
    WritesMark mark = {writes->size, writes->locker == NULL ? 0 : locker_mark(writes->locker),
                       writes->guarantee};
    for (size_t i = 0; i < writes->topics.count; i++)
        list_push(&mark.record_sizes, writes->topics.items[i].records.length);
    for (size_t i = 0; i < writes->relations.count; i++)
        list_push(&mark.journal_sizes, writes->relations.items[i].journal.length);
    return mark;
}

void writes_mark_deinit(WritesMark *mark)
{
    list_deinit(&mark->record_sizes);
    list_deinit(&mark->journal_sizes);
}

static void truncate_journal(WrittenRelation *written, size_t size)
{
    written->journal.length = size;
    if (written->applied <= size)
        return;
    overlay_release(written->overlay);
    written->overlay = NULL;
    written->applied = 0;
}

void writes_rewind(Writes *writes, const WritesMark *mark)
{
    if (writes == NULL)
        return;
    drop_beyond(writes, mark->record_sizes.count, mark->journal_sizes.count);
    for (size_t i = 0; i < writes->topics.count; i++)
        writes->topics.items[i].records.length = mark->record_sizes.items[i];
    for (size_t i = 0; i < writes->relations.count; i++)
        truncate_journal(&writes->relations.items[i], mark->journal_sizes.items[i]);
    writes->size = mark->size;
    writes->guarantee = mark->guarantee;
    if (writes->locker != NULL) {
        locker_stop_waiting(writes->locker);
        locker_rewind(writes->locker, mark->locks);
    }
}

static bool acquire_topics(Writes *writes, const CatalogSnapshot *snapshot, Error *err)
{
    for (size_t i = 0; i < writes->relations.count; i++) {
        const WrittenRelation *written = &writes->relations.items[i];
        const Relation *relation = snapshot_relation_by_id(snapshot, written->id);
        if (relation == NULL)
            return error_set(err, SQLSTATE_UNDEFINED_TABLE,
                             "could not commit: relation \"%s\" has been dropped", written->name);
        if (!table_check_unfed(snapshot, relation, err))
            return false;
        TopicWrite *write = &writes->topics.items[written->topic];
        if (write->open == NULL)
            write->open = topics_acquire(writes->session->services->runtime, relation->topic, err);
        if (write->open == NULL)
            return false;
    }
    return true;
}

static void finish(void *context)
{
    Writes *writes = context;
    Session *session = writes->session;
    writes->finished = true;
    locker_destroy(writes->locker, true);
    writes->locker = NULL;
    session_wake(session);
    session_end_work(session);
}

static void on_appended(Append *append, const Error *err)
{
    Writes *writes = append->context;
    writes->failed = err != NULL;
    if (err != NULL)
        writes->error = *err;
    mailbox_post(writes->session->services->loop, finish, writes);
}

static bool start(Writes *writes, Error *err)
{
    const CatalogSnapshot *snapshot = catalog_snapshot(writes->session->services->catalog);
    bool acquired = acquire_topics(writes, snapshot, err);
    snapshot_release(snapshot);
    if (!acquired)
        return false;

    AppendPart *parts = ARENA_ARRAY(&writes->arena, AppendPart, writes->topics.count);
    for (size_t i = 0; i < writes->topics.count; i++) {
        const TopicWrite *write = &writes->topics.items[i];
        parts[i] = (AppendPart){topics_topic(write->open), buffer_slice(&write->records)};
    }
    writes->append = (Append){.parts = parts,
                              .part_count = (int)writes->topics.count,
                              .watermark_us = NO_WATERMARK,
                              .done = on_appended,
                              .context = writes,
                              .guarantee = writes->guarantee};
    writes->started = true;
    session_begin_work(writes->session);
    Store *store = parts[0].topic->store;
    store->class->append(store, &writes->append);
    return true;
}

Progress writes_commit(Writes *writes, Error *err)
{
    if (writes->topics.count == 0)
        return PROGRESS_DONE;
    if (!writes->started && !start(writes, err))
        return PROGRESS_FAILED;
    if (!writes->finished)
        return PROGRESS_WAITING;
    if (writes->failed)
        *err = writes->error;
    return progress_of(!writes->failed);
}
