/* One client's conversation with the database, whatever the protocol. Nothing here blocks: a call
 * that cannot finish says so, and the `wake` hook runs when it is worth calling again.
 *
 * Call order: script_parse, prepared_create for a statement, execution_start, execution_next until
 * it is done, and session_sync where the protocol ends an implicit transaction. Thread: loop. */
#pragma once

#include "formats/copy.h"
#include "runtime/reading.h"

#define MAX_STATEMENT_SIZE (64 * MIB)

/* All sessions. Only the loop changes it, and so may read it unlocked: see activity.h. */
typedef struct Roster {
    pthread_mutex_t lock;
    List(struct Session *) sessions;
} Roster;

/* What all sessions share. */
typedef struct Services {
    Catalog *catalog;
    Runtime *runtime;
    Mailbox *loop; /* Served by the loop thread. */
    /* Work that other threads will still hand back to the loop, also for sessions that are gone.
     * The loop serves its mailbox until this is 0 before it stops the runtime. */
    size_t work_under_way;
    size_t errands_running;
    List(struct Task *) errands_waiting;
    List(struct TopicLock *) locks; /* Empty when no transaction has written. */
    Roster roster;
    struct SavedQueries *saved_queries; /* NULL without --queries-dir. */
    uint64_t access_generation; /* Counts the statements that may have taken privileges away. */
} Services;

typedef struct SessionHooks {
    /* Never runs inside another call of this header, and may run when there is nothing new. */
    void (*wake)(void *context);
    void (*notice)(void *context, bool warning, const Error *notice);
    /* For the settings that PostgreSQL reports: all at the start, then each change. */
    void (*setting_changed)(void *context, const char *name, const char *value);
    void *context;
    /* Asks for one `wake` after the delay, in place of any that was asked for before. */
    void (*wake_after)(void *context, int64_t delay_us);
    /* DEALLOCATE: forgets a named statement, or all for NULL. False if there is none so named. */
    bool (*deallocate)(void *context, const char *name);
    /* Another session asks to cancel this one's statement, or to end it after this call. */
    void (*interrupt)(void *context, bool terminate);
} SessionHooks;

typedef struct Session Session;
typedef struct Script Script;
typedef struct Prepared Prepared;
typedef struct Execution Execution;

/* For a user who has logged in. `settings` are the client's start-up parameters. */
MUST_CHECK Session *session_create(Services *services, const char *user, const char *database,
                                   const Properties *settings, SessionHooks hooks, Error *err);
/* Discards uncommitted writes. Its executions and prepared statements are gone. No hook runs
 * afterwards. */
void session_destroy(Session *session);
const TimeZone *session_time_zone(const Session *session);
/* The front end enforces it, with execution_cancel(). 0 for none. */
int64_t session_statement_timeout_us(const Session *session);

typedef struct ClientInfo {
    uint32_t id;
    char host[64]; /* Empty for a Unix socket. */
    int port;
} ClientInfo;

/* Gives it the id by which others can interrupt it, through the `interrupt` hook. */
void session_announce(Session *session, const ClientInfo *client);

typedef enum TransactionStatus {
    TRANSACTION_IDLE,
    TRANSACTION_OPEN,
    TRANSACTION_FAILED,
} TransactionStatus;

/* Of the explicit transaction. */
TransactionStatus session_transaction_status(const Session *session);
/* The front end calls this for every error that it reports: it fails the open transaction, or
 * discards the implicit one. */
void session_note_error(Session *session);

typedef enum Progress {
    PROGRESS_WAITING,
    PROGRESS_ROWS,
    PROGRESS_NEEDS_INPUT, /* COPY FROM STDIN. */
    PROGRESS_DONE,
    PROGRESS_FAILED,
} Progress;

/* Commits the writes made outside BEGIN since the last call: WAITING, until DONE or FAILED. Only
 * then may they be acknowledged. */
Progress session_sync(Session *session, Error *err);

/* Copies the text. Error positions count bytes in it. */
MUST_CHECK Script *script_parse(Slice sql, Error *err);
/* Statements prepared from it keep it alive. */
void script_release(Script *script);
int script_statement_count(const Script *script);
Slice script_text(const Script *script);

typedef enum Delivery {
    DELIVERY_NONE,
    DELIVERY_ROWS,
    DELIVERY_COPY_OUT,
    DELIVERY_COPY_IN,
} Delivery;

/* A column as pg_attribute has it; zeros for one that is computed. */
typedef struct Attribute {
    uint32_t relation_oid;
    uint16_t number;
} Attribute;

typedef struct Description {
    const Type *parameter_types;
    int parameter_count;
    Delivery delivery;
    const Column *columns; /* Of the rows or the COPY. */
    int column_count;
    const Attribute *attributes; /* For each of them. May be NULL. */
    bool continuous;             /* Its rows may never end. */
    ChangeKey change_key;        /* Only of a SELECT. */
    CopyFormat copy;
} Description;

/* `declared` holds the parameter types that the client gave, TYPE_UNKNOWN for those to infer.
 * With `simple` there are no parameters, and setting stream_delivery may turn a continuous SELECT
 * into DELIVERY_COPY_OUT. */
MUST_CHECK Prepared *prepared_create(Session *session, Script *script, int index,
                                     const TypeId *declared, int declared_count, bool simple,
                                     Error *err);
/* Its executions keep it alive. */
void prepared_release(Prepared *prepared);
const Description *prepared_description(const Prepared *prepared);

/* The columns of a cursor from DECLARE, which clients describe as a portal; NULL if there is none.
 * Valid until the next statement runs. */
const Description *session_describe_cursor(const Session *session, const char *name);

/* The execution owns the arena, which holds the parameters and the encoder's context, and keeps it
 * until no worker uses them. It does no work before the first execution_next(). */
Execution *execution_start_take(Prepared *prepared, Arena *arena, const Value *parameters,
                                RowEncoder encoder);
/* Cancels what can still be cancelled, and returns at once. */
void execution_destroy(Execution *execution);
/* With PROGRESS_ROWS, gives `*count` encoded rows to the caller; `rows` is empty on entry. */
Progress execution_next(Execution *execution, Buffer *rows, uint64_t *count, Error *err);
/* Asks it to fail with SQLSTATE_CANCELED. A change that is already being made durable goes on. */
void execution_cancel(Execution *execution);
/* After PROGRESS_NEEDS_INPUT. Call execution_next() after the end, or after a failure. */
MUST_CHECK bool execution_feed(Execution *execution, Slice bytes, Error *err);
MUST_CHECK bool execution_end_input(Execution *execution, Error *err);
/* Once it is done: the command tag. `rows_sent` goes into that of a SELECT, FETCH or COPY TO. */
const char *execution_tag(Execution *execution, uint64_t rows_sent);
