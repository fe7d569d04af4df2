/* DISCARD and UNLISTEN, with which pools clean a session for its next user. */
#include "commands/session_state.h"

/* A session has no temporary tables or sequences, and a stale plan is made anew by itself. */
static bool run_discard(Execution *execution, Error *err)
{
    Session *session = execution->session;
    const char *what = execution->statement->name.name;
    execution->tag = arena_printf(&execution->arena, "DISCARD %s", what ?: "ALL");
    if (what != NULL)
        return true;
    if (session->transaction.status != TRANSACTION_IDLE)
        return error_set(err, SQLSTATE_ACTIVE_TRANSACTION,
                         "DISCARD ALL cannot run inside a transaction block");
    cursors_close_all(session);
    statements_forget_all(session);
    return reset_command.run(execution, err);
}

/* There is no LISTEN, so no session listens. */
static bool run_unlisten(Execution *execution UNUSED, Error *err UNUSED)
{
    return true;
}

const Command discard_command = {.tag = "DISCARD", .run = run_discard};
const Command unlisten_command = {
    .tag = "UNLISTEN", .flags = COMMAND_JOINS_WRITES, .run = run_unlisten};
