/* SAVEPOINT, RELEASE and ROLLBACK TO. Writes are only appended until COMMIT, so a savepoint is how
 * far they had got. */
#include "commands/session_state.h"

#define SQLSTATE_UNDEFINED_SAVEPOINT "3B001"
#define MAX_SAVEPOINTS 100000

struct Savepoint {
    char *name;
    WritesMark writes;
    SettingsMark settings;
    uint64_t cursors_declared;
};

void savepoints_keep_first(Transaction *transaction, size_t count)
{
    while (transaction->savepoints.count > count) {
        Savepoint *savepoint = transaction->savepoints.items[--transaction->savepoints.count];
        writes_mark_deinit(&savepoint->writes);
        settings_mark_deinit(&savepoint->settings);
        free(savepoint->name);
        free(savepoint);
    }
}

void savepoints_rewind_to_last(Session *session)
{
    Transaction *transaction = &session->transaction;
    const Savepoint *last = transaction->savepoints.items[transaction->savepoints.count - 1];
    writes_rewind(transaction->pending, &last->writes);
    settings_rewind(&session->settings, &last->settings);
    cursors_close_since(session, last->cursors_declared);
}

static bool check_in_block(const Session *session, const char *statement, Error *err)
{
    return session->transaction.status != TRANSACTION_IDLE ||
           error_set(err, SQLSTATE_NO_ACTIVE_TRANSACTION,
                     "%s can only be used in transaction blocks", statement);
}

/* How many savepoints there are up to and with the latest of the statement's name; 0 on failure. */
static size_t find(const Execution *execution, const char *statement, Error *err)
{
    const Transaction *transaction = &execution->session->transaction;
    const char *name = execution->statement->name.name;
    if (!check_in_block(execution->session, statement, err))
        return 0;
    for (size_t count = transaction->savepoints.count; count > 0; count--)
        if (strcmp(transaction->savepoints.items[count - 1]->name, name) == 0)
            return count;
    error_set(err, SQLSTATE_UNDEFINED_SAVEPOINT, "savepoint \"%s\" does not exist", name);
    return 0;
}

static bool run_savepoint(Execution *execution, Error *err)
{
    Session *session = execution->session;
    Transaction *transaction = &session->transaction;
    if (!check_in_block(session, "SAVEPOINT", err))
        return false;
    if (transaction->savepoints.count == MAX_SAVEPOINTS) {
        error_set(err, SQLSTATE_LIMIT_EXCEEDED, "a transaction cannot have more than %d savepoints",
                  MAX_SAVEPOINTS);
        return error_hint(err, "release those that are no longer needed");
    }
    Savepoint *savepoint = NEW(Savepoint);
    *savepoint = (Savepoint){memory_strdup(execution->statement->name.name),
                             writes_mark(transaction->pending), settings_mark(&session->settings),
                             session->cursors_declared};
    list_push(&transaction->savepoints, savepoint);
    return true;
}

static bool run_release(Execution *execution, Error *err)
{
    size_t count = find(execution, "RELEASE SAVEPOINT", err);
    if (count > 0)
        savepoints_keep_first(&execution->session->transaction, count - 1);
    return count > 0;
}

static bool run_rollback_to(Execution *execution, Error *err)
{
    Session *session = execution->session;
    size_t count = find(execution, "ROLLBACK TO SAVEPOINT", err);
    if (count == 0)
        return false;
    savepoints_keep_first(&session->transaction, count);
    savepoints_rewind_to_last(session);
    session->transaction.status = TRANSACTION_OPEN;
    return true;
}

const Command savepoint_command = {
    .tag = "SAVEPOINT", .flags = COMMAND_JOINS_WRITES, .run = run_savepoint};
const Command release_command = {
    .tag = "RELEASE", .flags = COMMAND_JOINS_WRITES, .run = run_release};
const Command rollback_to_command = {.tag = "ROLLBACK",
                                     .flags = COMMAND_JOINS_WRITES | COMMAND_ENDS_TRANSACTION,
                                     .run = run_rollback_to};
