/* BEGIN, COMMIT and ROLLBACK, and the ends of implicit transactions. */
#include "commands/session_state.h"

void transaction_deinit(Transaction *transaction)
{
    savepoints_keep_first(transaction, 0);
    list_deinit(&transaction->savepoints);
    writes_destroy(transaction->pending);
    writes_destroy(transaction->committing);
    account_set(&transaction->account, 0);
}

TransactionStatus session_transaction_status(const Session *session)
{
    return session->transaction.status;
}

bool transaction_admits(const Session *session, const Command *command, Error *err)
{
    return session->transaction.status != TRANSACTION_FAILED ||
           (command->flags & COMMAND_ENDS_TRANSACTION) ||
           error_set(err, SQLSTATE_FAILED_TRANSACTION,
                     "current transaction is aborted, commands ignored until end of transaction "
                     "block");
}

static Writes *pending_writes(Session *session)
{
    if (session->transaction.pending == NULL)
        session->transaction.pending = writes_create(session);
    return session->transaction.pending;
}

/* Records are copied once on their way to the store. A table's rows are also in a change set and a
 * journal. */
static void count_writes(Transaction *transaction, size_t more)
{
    account_set(&transaction->account, 2 * (writes_size(transaction->pending) +
                                            writes_size(transaction->committing) + more));
}

bool transaction_has_room(Session *session, const Relation *relation, size_t size, Error *err)
{
    Transaction *transaction = &session->transaction;
    count_writes(transaction, relation->kind == RELATION_TABLE ? 2 * size : size);
    return writes_admit(transaction->pending, relation, size, err) &&
           account_check(&transaction->account, "the transaction",
                         "write the rows in several transactions", err);
}

bool transaction_write_take(Session *session, const Relation *relation, Buffer *records,
                            Buffer *journal, Error *err)
{
    if (records->length == 0)
        return true;
    if (!transaction_has_room(session, relation, records->length, err))
        return false;
    writes_add_take(pending_writes(session), relation, records, journal);
    return true;
}

Locker *transaction_locker(Session *session)
{
    return writes_locker(pending_writes(session));
}

static Progress commit_writes(Transaction *transaction, Error *err)
{
    while (transaction->committing != NULL || transaction->pending != NULL) {
        if (transaction->committing == NULL) {
            transaction->committing = transaction->pending;
            transaction->pending = NULL;
        }
        Progress progress = writes_commit(transaction->committing, err);
        if (progress == PROGRESS_WAITING)
            return progress;
        writes_destroy(transaction->committing);
        transaction->committing = NULL;
        if (progress == PROGRESS_FAILED)
            return progress;
    }
    return PROGRESS_DONE;
}

static void discard_writes(Transaction *transaction)
{
    writes_destroy(transaction->pending);
    transaction->pending = NULL;
    count_writes(transaction, 0);
}

static void end(Session *session, bool committed)
{
    discard_writes(&session->transaction);
    savepoints_keep_first(&session->transaction, 0);
    cursors_end_transaction(session, committed);
    if (session->transaction.status != TRANSACTION_IDLE)
        settings_end_transaction(&session->settings, committed);
    session->transaction.status = TRANSACTION_IDLE;
}

static Progress commit(Session *session, Error *err)
{
    Progress progress = commit_writes(&session->transaction, err);
    if (progress != PROGRESS_WAITING)
        end(session, progress == PROGRESS_DONE);
    return progress;
}

Progress transaction_commit_implicit(Session *session, Error *err)
{
    Transaction *transaction = &session->transaction;
    return transaction->status == TRANSACTION_IDLE ? commit_writes(transaction, err)
                                                   : PROGRESS_DONE;
}

Progress session_sync(Session *session, Error *err)
{
    Progress progress =
        session->transaction.status == TRANSACTION_IDLE ? commit(session, err) : PROGRESS_DONE;
    count_writes(&session->transaction, 0);
    if (progress != PROGRESS_WAITING)
        activity_note_idle(session);
    return progress;
}

void session_note_error(Session *session)
{
    if (session->transaction.status == TRANSACTION_IDLE) {
        end(session, false);
        return;
    }
    if (session->transaction.savepoints.count > 0)
        savepoints_rewind_to_last(session);
    else
        discard_writes(&session->transaction);
    session->transaction.status = TRANSACTION_FAILED;
}

static void warn(Session *session, const char *sqlstate, const char *message)
{
    Error warning;
    error_format(&warning, sqlstate, "%s", message);
    session_notify(session, SEVERITY_WARNING, &warning);
}

static void warn_if_idle(Session *session)
{
    if (session->transaction.status == TRANSACTION_IDLE)
        warn(session, SQLSTATE_NO_ACTIVE_TRANSACTION, "there is no transaction in progress");
}

/* As in PostgreSQL, what the implicit transaction has written becomes part of this one. */
static bool run_begin(Execution *execution, Error *err)
{
    Session *session = execution->session;
    bool nested = session->transaction.status != TRANSACTION_IDLE;
    if (nested)
        warn(session, SQLSTATE_ACTIVE_TRANSACTION, "there is already a transaction in progress");
    session->transaction.status = TRANSACTION_OPEN;
    session->settings.in_transaction = true;
    if (set_command.run(execution, err)) /* Its modes are settings. */
        return true;
    if (!nested)
        end(session, false);
    return false;
}

static bool run_rollback(Execution *execution, Error *err UNUSED)
{
    warn_if_idle(execution->session);
    end(execution->session, false);
    return true;
}

static Progress step_commit(Execution *execution, Output *out UNUSED, Error *err)
{
    Session *session = execution->session;
    if (session->transaction.status == TRANSACTION_FAILED) {
        execution->tag = rollback_command.tag;
        return progress_of(run_rollback(execution, err));
    }
    if (!execution->irrevocable)
        warn_if_idle(session);
    execution->irrevocable = true;
    return commit(session, err);
}

#define ENDING (COMMAND_JOINS_WRITES | COMMAND_ENDS_TRANSACTION)

const Command begin_command = {.tag = "BEGIN", .flags = COMMAND_JOINS_WRITES, .run = run_begin};
const Command start_transaction_command = {
    .tag = "START TRANSACTION", .flags = COMMAND_JOINS_WRITES, .run = run_begin};
const Command commit_command = {.tag = "COMMIT", .flags = ENDING, .step = step_commit};
const Command rollback_command = {.tag = "ROLLBACK", .flags = ENDING, .run = run_rollback};
