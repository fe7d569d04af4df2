/* INSERT INTO ENTITY: one record, with exactly the bytes given, in a write of its own. */
#include "base/clock.h"
#include "commands/entities/entity.h"
#include "commands/relations.h"
#include "commands/session_state.h"
#include "commands/sink.h"
#include "commands/topic_rules.h"
#include "commands/with.h"
#include "formats/framing.h"

typedef struct Insertion {
    Execution *execution;
    NamedEntity entity;
    OpenTopic *open;
    Buffer record;
    AppendPart part;
    Append append;
    bool finished, failed;
    Error error;
} Insertion;

static bool analyse_insert(Analysis *analysis, const Session *session UNUSED, Error *err)
{
    const Statement *insert = analysis->statement;
    if (insert->record_key.length + insert->record_value.length > MAX_RECORD_SIZE)
        return error_set(err, SQLSTATE_LIMIT_EXCEEDED, "a record can have at most %zu MiB",
                         MAX_RECORD_SIZE / MIB);
    return properties_check(&insert->properties, PROPERTY_TABLES(foreign_properties), err);
}

static bool check_writable(const Insertion *insertion, Error *err)
{
    const NamedEntity *entity = &insertion->entity;
    const Task *task = insertion->execution->task;
    if (writable_class(entity->store, err) == NULL)
        return false;
    if (task->statement->record_key.data != NULL && !entity->class->keeps_tombstones)
        return error_set(err, SQLSTATE_NOT_SUPPORTED, "a store of type %s cannot keep a key",
                         entity->class->name);
    const char *framing = entity->topic == NULL
                              ? NULL
                              : properties_text(&entity->topic->properties, FRAMING_PROPERTY, NULL);
    if (framing != NULL) { /* Stray bytes could spoil the whole file. */
        error_set(err, SQLSTATE_NOT_SUPPORTED,
                  "cannot write bare text to files that are framed as %s", framing);
        return error_hint(err, "insert into the relation that is on them");
    }
    return entity->topic == NULL ||
           topic_check_not_of_table(task->context.snapshot, entity->topic, err);
}

static void finish(void *context)
{
    Insertion *insertion = context;
    Execution *execution = insertion->execution;
    Session *session = execution->session;
    insertion->finished = true;
    session_wake(session);
    execution_release(execution);
    session_end_work(session);
}

static void on_appended(Append *append, const Error *err)
{
    Insertion *insertion = append->context;
    insertion->failed = err != NULL;
    if (err != NULL)
        insertion->error = *err;
    mailbox_post(insertion->execution->session->services->loop, finish, insertion);
}

static void start(Insertion *insertion)
{
    Execution *execution = insertion->execution;
    const Statement *insert = execution->statement;
    Topic *topic = topics_topic(insertion->open);
    record_pack(&(Record){insert->record_key, insert->record_value,
                          .timestamp_us = sink_stamp_for(topic->store->class)},
                &insertion->record);
    insertion->part = (AppendPart){topic, buffer_slice(&insertion->record)};
    insertion->append = (Append){.parts = &insertion->part,
                                 .part_count = 1,
                                 .watermark_us = NO_WATERMARK,
                                 .done = on_appended,
                                 .context = insertion};
    list_each (property, &insert->properties) {
        Error notice;
        error_format(&notice, SQLSTATE_SUCCESS, "property \"%s\" is ignored", property->name);
        session_notify(execution->session, SEVERITY_NOTICE, &notice);
    }
    execution->irrevocable = true;
    execution->references++;
    session_begin_work(execution->session);
    topic->store->class->append(topic->store, &insertion->append);
}

static Progress step_insert(Execution *execution, Output *out UNUSED, Error *err)
{
    if (session_transaction_status(execution->session) != TRANSACTION_IDLE)
        return progress_of(error_set(err, SQLSTATE_ACTIVE_TRANSACTION,
                                     "INSERT INTO ENTITY cannot run inside a transaction block"));
    Insertion *insertion = execution->state;
    if (insertion == NULL) {
        insertion = execution->state = ARENA_NEW(&execution->arena, Insertion);
        insertion->execution = execution;
    }
    if (insertion->append.done == NULL) {
        Progress progress = entity_open(execution, &insertion->entity, &insertion->open, err);
        if (progress != PROGRESS_DONE)
            return progress;
        if (!check_writable(insertion, err))
            return PROGRESS_FAILED;
        start(insertion);
    }
    if (!insertion->finished)
        return PROGRESS_WAITING;
    if (insertion->failed)
        *err = insertion->error;
    return progress_of(!insertion->failed);
}

static void release_insertion(void *state)
{
    Insertion *insertion = state;
    topics_release(insertion->open);
    buffer_deinit(&insertion->record);
}

const Command insert_entity_command = {"INSERT 0 1", .flags = COMMAND_WRITES,
                                       .analyse = analyse_insert, .step = step_insert,
                                       .release = release_insertion};
