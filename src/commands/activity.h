/* What each session is doing, where other threads can read it and ask it to stop. */
#pragma once

#include "commands/session.h"

#define MAX_ACTIVITY_TEXT 1024
#define MAX_ACTIVITY_NAME 256

typedef enum Interruption {
    INTERRUPT_CANCEL = 1,
    INTERRUPT_TERMINATE = 2,
} Interruption;

typedef struct ActivityReport {
    ClientInfo client;
    char user[MAX_ACTIVITY_NAME], database[MAX_ACTIVITY_NAME], application[MAX_ACTIVITY_NAME];
    bool is_active;
    const char *awaited_lock; /* "tuple", "relation" or NULL. */
    TransactionStatus status; /* When it last was idle. */
    /* By the wall clock; 0 for never. */
    int64_t connected_us, transaction_us, statement_us, state_us;
    char statement[MAX_ACTIVITY_TEXT]; /* The latest, or as much as fits. */
} ActivityReport;

/* Only the loop changes its report, under the roster's lock. */
typedef struct Activity {
    ActivityReport report;
    unsigned interruptions; /* Asked for, and not yet delivered. */
} Activity;

/* Thread: loop. */
void activity_enter(Session *session);
void activity_note_statement(Session *session, Slice text);
void activity_note_idle(Session *session);
void activity_note_wait(Session *session, const char *awaited_lock);
void activity_leave(Session *session);

typedef List(ActivityReport) ActivityReports;

/* Copies, in the order in which the sessions began. Thread: any. */
ActivityReports activity_list(Services *services, Arena *arena);
/* The user of the session with that id, or NULL if there is none. Thread: any. */
const char *activity_user(Services *services, int64_t id, Arena *arena);
/* Returns at once. Only for work that `work_under_way` counts. Thread: any. */
void activity_interrupt(Services *services, int64_t id, Interruption interruption);
