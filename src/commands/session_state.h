/* What a session holds. Private to the commands. Thread: loop. */
#pragma once

#include "commands/activity.h"
#include "commands/command.h"
#include "commands/settings.h"
#include "commands/transaction.h"

typedef struct NamedCursor NamedCursor;
typedef struct NamedPrepared NamedPrepared;

struct Session {
    size_t references;
    Services *services;
    SessionHooks hooks; /* Zeroed once the client has left. */
    int64_t login_id;   /* Of the user or token. */
    char *own_role;     /* What it acts as while setting "role" names none. */
    Settings settings;
    Transaction transaction;
    Activity activity;
    List(NamedCursor *) cursors;
    uint64_t cursors_declared;
    List(NamedPrepared *) statements; /* From PREPARE. */
};

typedef enum Severity {
    SEVERITY_NOTICE,
    SEVERITY_WARNING,
} Severity;

const char *session_role(const Session *session);
void session_release(Session *session);
void session_notify(Session *session, Severity severity, const Error *notice);
/* Only from a call that the loop's mailbox makes. */
void session_wake(Session *session);
/* Wakes it after the loop has had a turn. */
void session_wake_soon(Session *session);
/* These bracket work on another thread, which keeps the session and the server alive. */
void session_begin_work(Session *session);
void session_end_work(Session *session);

/* Closes the cursors that do not outlive a transaction which ends so. */
void cursors_end_transaction(Session *session, bool committed);
void cursors_close_all(Session *session);
/* Those declared since `cursors_declared` had this value. */
void cursors_close_since(Session *session, uint64_t declared);
/* Those from PREPARE, and those that the protocol has prepared. */
void statements_forget_all(Session *session);
