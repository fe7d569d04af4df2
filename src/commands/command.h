/* What a statement's handler is, and what it works with. Private to the commands.
 *
 * A statement is analysed when it is prepared, and again only when that may have gone stale. Each
 * execution then steps it until it is done. All of these are counted, and work on other threads
 * holds a reference, so a client may leave at any moment. Thread: loop. */
#pragma once

#include "base/budget.h"
#include "commands/session.h"
#include "sql/planner.h"

#define NO_ROLE "none" /* As the value of setting "role". */

typedef struct Analysis Analysis;
typedef struct Result Result;
typedef struct Task Task;

enum {
    COMMAND_WRITES = 1,           /* Refused in a read-only transaction. */
    COMMAND_JOINS_WRITES = 2,     /* The implicit transaction's writes stay pending. */
    COMMAND_ENDS_TRANSACTION = 4, /* Allowed in a failed one. */
    COMMAND_VOLATILE = 8,         /* Analysed for each execution. */
    COMMAND_COUNTS_ROWS = 16,     /* The tag ends with the number of rows sent. */
    COMMAND_TAKES_ACCESS = 256,   /* Someone may lose a privilege by it. */
};

/* Encoded rows on their way to the front end. */
typedef struct Output {
    Buffer *bytes;
    uint64_t count;
} Output;

typedef struct Command {
    /* Drivers take a row count from one that begins with UPDATE, so UPDATE STORE's is ALTER. */
    const char *tag;
    bool tag_names_object; /* "DROP" becomes "DROP STREAM". */
    unsigned flags;
    /* Plans and describes, without effect. May be NULL. */
    bool (*analyse)(Analysis *analysis, const Session *session, Error *err);

    /* A command has one of these three. `run` is done at once, and gives no rows. */
    bool (*run)(Execution *execution, Error *err);
    Progress (*step)(Execution *execution, Output *out, Error *err);
    /* Runs inside one change to the catalog. Thread: catalog. */
    bool (*change)(Task *task, Error *err);
    /* Runs before `change`, whose `input` is its `output`; if that is NULL, all is done. See
     * task.h. May be NULL. */
    bool (*errand)(Task *errand, Error *err);

    /* Frees what `execution->state` holds outside the arena. May be NULL. */
    void (*release)(void *state);
} Command;

/* Immutable once made, so any thread may read it. */
struct Analysis {
    size_t references;
    Arena arena;
    Account account;
    const Statement *statement;
    bool simple;
    uint64_t settings_generation;
    PlanContext context;   /* Retains its snapshot. */
    int64_t login_id;      /* Of the user or token. */
    const char *user;      /* The role that it acts as. */
    const char *store;     /* The default. */
    Demands demands;       /* The privileges that it was found to need. */
    const char **settings; /* The session's, by SettingId, if the plan reads the catalog. */
    Services *services;    /* Only for activity.h. */
    uint32_t session_id;

    /* Set by `analyse`. */
    Description description;
    const Plan *plan;
    Scans scans;
    const Relation *awaits_schemas; /* One that it writes, if any does: see first_write.h. */
    const void *detail;             /* The command's own. */
};

struct Prepared {
    size_t references;
    Session *session;
    Script *script;
    const Command *command;
    Analysis *described; /* The first, which the client has seen. */
    Analysis *latest;
};

struct Execution {
    size_t references;
    Session *session;
    Prepared *prepared;
    const Statement *statement;
    const Command *command;
    Analysis *analysis; /* From the first step on. */
    Arena arena;
    const Value *parameters;
    RowEncoder encoder;

    uint64_t access_generation; /* That of the services when it was last checked. */
    bool canceled;
    bool irrevocable; /* What it has begun must be seen through, so a cancel has to wait. */
    bool exhausted;   /* Its last rows have been given. */
    const char *tag;  /* If not the command's. */
    Task *errand, *task, *earlier_task;
    Result *result;
    struct SettingChanges *setting_changes; /* If its analysis has `settings`. */
    /* EXECUTE and its statement, which retains it: that arena has the parameters. */
    Execution *inner, *outer;
    void *state;               /* The command's own. */
    const struct Rider *rider; /* May be NULL: see task.h. */
};

const Command *command_of(const Statement *statement);
/* In lower case: "materialized view". */
const char *object_kind_name(ObjectKind kind);

/* As prepared_create(), for a statement within one of the script's. */
MUST_CHECK Prepared *prepared_create_for(Session *session, Script *script,
                                         const Statement *statement, const TypeId *declared,
                                         int declared_count, bool simple, Error *err);
void analysis_release(Analysis *analysis);
/* An analysis that holds for the catalog and the settings as they are now, retained. */
MUST_CHECK Analysis *prepared_analysis(Prepared *prepared, Error *err);
/* Binds names under the session's settings, in the given snapshot, as yet for no actor.
 * Thread: any. */
void plan_context_bind(PlanContext *context, const CatalogSnapshot *snapshot, Arena *arena);
void analysis_gives_rows(Analysis *analysis, const Column *columns, int count);
/* With copies of the columns, so that it may outlive the other. */
void analysis_gives_rows_like(Analysis *analysis, const Description *other);
/* Turns continuous rows into a COPY, if the session's stream_delivery calls for it. */
MUST_CHECK bool analysis_choose_delivery(Analysis *analysis, const Session *session, bool has_limit,
                                         Error *err);
/* Keeps a plan, or fails if it is NULL or reads what cannot be read. */
MUST_CHECK bool analysis_keep_plan(Analysis *analysis, const Plan *plan, Error *err);

void execution_release(Execution *execution);
void execution_close_result(Execution *execution);
FunctionContext execution_function_context(const Execution *execution);
/* Encodes rows of the described columns, whose values lie one after the other. */
MUST_CHECK bool execution_encode(Execution *execution, const Value *cells, size_t row_count,
                                 Output *out, Error *err);
/* The same, as the execution's last step. */
Progress execution_answer(Execution *execution, const Value *cells, size_t row_count, Output *out,
                          Error *err);

static inline Progress progress_of(bool ok)
{
    return ok ? PROGRESS_DONE : PROGRESS_FAILED;
}

static inline Value text_value(const char *text)
{
    return text == NULL ? (Value){.is_null = true} : (Value){.bytes = slice_of(text)};
}

extern const Command select_command, copy_to_command, flush_command, explain_command;
extern const Command insert_command, copy_from_command;
extern const Command update_command, delete_command, truncate_command;
extern const Command create_relation_command, create_table_as_command, drop_command;
extern const Command create_function_command, create_processor_command, create_index_command;
extern const Command create_domain_command;
extern const Command alter_relation_command, comment_command, tag_query_command;
extern const Command create_database_command, create_schema_command, create_store_command;
extern const Command update_store_command, create_descriptor_source_command;
extern const Command drop_schema_object_command;
extern const Command create_entity_command, update_entity_command, drop_entity_command;
extern const Command print_entity_command, insert_entity_command;
extern const Command terminate_query_command, restart_query_command, stop_query_command;
extern const Command start_query_command, alter_query_command;
extern const Command create_role_command, alter_role_command, drop_role_command;
extern const Command create_token_command, drop_token_command;
extern const Command grant_command, revoke_command, grant_role_command, revoke_role_command;
extern const Command alter_owner_command, grant_ownership_command, reassign_owned_command;
extern const Command list_command, describe_command, dry_run_command;
extern const Command begin_command, start_transaction_command, commit_command, rollback_command;
extern const Command set_command, reset_command, show_command, use_command;
extern const Command declare_command, fetch_command, close_command, deallocate_command;
extern const Command move_command, prepare_command, execute_command;
extern const Command savepoint_command, release_command, rollback_to_command;
extern const Command discard_command, unlisten_command;
extern const Command application_command, create_pipeline_command;
