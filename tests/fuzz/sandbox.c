#include "tests/fuzz/sandbox.h"

#include "base/clock.h"
#include "base/stint.h"
#include "commands/command.h"
#include "runtime/runtime.h"
#include "server/rows.h"
#include "tests/fuzz/samples.h"
#include "types/type_name.h"

#include <time.h>

#define MEMORY_LIMIT (128 * MIB)
#define PATIENCE_MS 200
#define STALL_LIMIT_MS 1000

/* What may run. */
typedef enum Licence {
    LICENCE_INPUT,
    LICENCE_DEFINITIONS,
    LICENCE_ALL, /* For this folder's own statements. */
} Licence;

static Services *services;
static _Atomic Licence licence;

static bool is_harmless(const Statement *statement)
{
    switch (statement->kind) {
    case STATEMENT_COPY_FROM:
        return strcmp(statement->name.name, "hole") == 0;
    case STATEMENT_SELECT:
    case STATEMENT_COPY_TO:
    case STATEMENT_EXPLAIN:
    case STATEMENT_LIST:
    case STATEMENT_DESCRIBE:
    case STATEMENT_SHOW:
    case STATEMENT_USE:
    case STATEMENT_SET:
    case STATEMENT_RESET:
    case STATEMENT_DISCARD:
    case STATEMENT_BEGIN:
    case STATEMENT_START_TRANSACTION:
    case STATEMENT_COMMIT:
    case STATEMENT_ROLLBACK:
    case STATEMENT_SAVEPOINT:
    case STATEMENT_RELEASE:
    case STATEMENT_ROLLBACK_TO:
    case STATEMENT_DECLARE:
    case STATEMENT_FETCH:
    case STATEMENT_MOVE:
    case STATEMENT_CLOSE:
    case STATEMENT_PREPARE:
    case STATEMENT_EXECUTE:
    case STATEMENT_DEALLOCATE:
        return true;
    default:
        return false;
    }
}

static bool is_definition(const Statement *statement)
{
    return statement->kind == STATEMENT_CREATE_RELATION ||
           statement->kind == STATEMENT_CREATE_DOMAIN ||
           (statement->kind == STATEMENT_CREATE_RELATION_AS && statement->object == OBJECT_VIEW) ||
           (statement->kind == STATEMENT_CREATE_FUNCTION && statement->object == OBJECT_FUNCTION);
}

static bool is_licensed(const Statement *statement)
{
    return licence == LICENCE_ALL ||
           (licence == LICENCE_INPUT ? is_harmless : is_definition)(statement);
}

static bool refuse(Execution *execution UNUSED, Error *err)
{
    return error_set(err, SQLSTATE_NOT_SUPPORTED, "fuzz targets do not run this statement");
}

/* The linker puts this between every statement, also one within another, and its handler. */
/* NOLINTBEGIN(bugprone-reserved-identifier) */
const Command *__real_command_of(const Statement *statement);
const Command *__wrap_command_of(const Statement *statement);

const Command *__wrap_command_of(const Statement *statement)
{
    static Command disarmed[STATEMENT_KIND_COUNT];
    const Command *command = __real_command_of(statement);
    if (is_licensed(statement))
        return command;
    disarmed[statement->kind] = (Command){command->tag, command->tag_names_object, command->flags,
                                          command->analyse, .run = refuse};
    return &disarmed[statement->kind];
}
/* NOLINTEND(bugprone-reserved-identifier) */

static int64_t process_cpu_us(void)
{
    return clock() / (CLOCKS_PER_SEC / US_PER_SECOND);
}

Patience patience_begin(void)
{
    if (licence != LICENCE_INPUT)
        return (Patience){INT64_MAX, INT64_MAX};
    return (Patience){clock_steady_us() + US_PER_SECOND,
                      process_cpu_us() + PATIENCE_MS * US_PER_MS};
}

void sandbox_wait(void)
{
    mailbox_serve(services->loop, clock_steady_us() + 10 * US_PER_MS);
}

bool patience_lasts(Patience patience)
{
    return clock_steady_us() < patience.until_us && process_cpu_us() < patience.until_cpu_us;
}

void sandbox_settle(void)
{
    while (services->work_under_way > 0)
        sandbox_wait();
}

static void on_wake(void *context UNUSED)
{
}

static void on_wake_after(void *context UNUSED, int64_t delay_us UNUSED)
{
}

static void on_notice(void *context UNUSED, bool warning UNUSED, const Error *notice UNUSED)
{
}

static void on_setting(void *context UNUSED, const char *name UNUSED, const char *value UNUSED)
{
}

static bool on_deallocate(void *context UNUSED, const char *name)
{
    return name == NULL;
}

static void on_interrupt(void *context UNUSED, bool terminate UNUSED)
{
}

static bool execute(Session *session, Prepared *prepared, Error *err)
{
    Arena arena = {0};
    RowEncoder encoder =
        rows_encoder(prepared_description(prepared), NULL, session_time_zone(session), &arena);
    Execution *execution = execution_start_take(prepared, &arena, NULL, encoder);
    Patience patience = patience_begin();
    Progress progress;
    do {
        Buffer rows = {0};
        uint64_t count = 0;
        progress = execution_next(execution, &rows, &count, err);
        buffer_deinit(&rows);
        if (progress == PROGRESS_WAITING)
            sandbox_wait();
    } while ((progress == PROGRESS_ROWS || progress == PROGRESS_WAITING) &&
             patience_lasts(patience));
    execution_destroy(execution);
    if (progress != PROGRESS_DONE)
        return progress != PROGRESS_FAILED && error_set(err, SQLSTATE_CANCELED, "it did not end");
    while ((progress = session_sync(session, err)) == PROGRESS_WAITING)
        sandbox_wait();
    return progress == PROGRESS_DONE;
}

static bool run_statement(Session *session, Script *script, int index, Error *err)
{
    bool has_parameters = memchr(script_text(script).data, '$', script_text(script).length) != NULL;
    Prepared *prepared = prepared_create(session, script, index, NULL, 0, !has_parameters, err);
    if (prepared == NULL)
        return false;
    const Description *description = prepared_description(prepared);
    bool ok = description->continuous || description->parameter_count > 0 ||
              prepared->command->run == refuse || execute(session, prepared, err);
    prepared_release(prepared);
    return ok;
}

static void check_error(const Error *err, Slice sql)
{
    if (licence == LICENCE_ALL || error_is(err, SQLSTATE_INTERNAL) || err->message[0] == '\0' ||
        err->position < 0 || (size_t)err->position > sql.length + 1)
        fuzz_fail("%s at %d: %s", err->sqlstate, err->position, err->message);
}

bool sandbox_run(const char *database, Slice sql)
{
    static const SessionHooks hooks = {on_wake,       on_notice,     on_setting,  NULL,
                                       on_wake_after, on_deallocate, on_interrupt};
    Error err = {0};
    Script *script = script_parse(sql, &err);
    if (script == NULL) {
        check_error(&err, sql);
        return false;
    }
    Session *session = session_create(services, FUZZ_USER, database, &(Properties){0}, hooks, &err);
    MUST(session != NULL);
    bool ok = true;
    for (int i = 0; i < script_statement_count(script); i++) {
        err = (Error){0};
        if (run_statement(session, script, i, &err))
            continue;
        check_error(&err, sql);
        session_note_error(session);
        ok = false;
    }
    script_release(script);
    session_destroy(session);
    sandbox_settle();
    return ok;
}

void sandbox_run_own(const char *sql)
{
    licence = LICENCE_ALL;
    sandbox_run(DEFAULT_DATABASE_NAME, slice_of(sql));
    licence = LICENCE_INPUT;
}

void sandbox_define(const char *database, const Parts *statements)
{
    char *sql = memory_printf("CREATE DATABASE \"%s\"", database);
    sandbox_run_own(sql);
    free(sql);
    licence = LICENCE_DEFINITIONS;
    list_each (statement, statements)
        if (memmem(statement->data, statement->length, "CREATE ", strlen("CREATE ")) != NULL)
            sandbox_run(database, *statement);
    licence = LICENCE_INPUT;
}

static void define_relations(Arena *arena)
{
    const char *columns = "";
    for (int i = 0; i < sample()->column_count; i++)
        columns =
            arena_printf(arena, "%s%s%s %s", columns, i > 0 ? ", " : "", sample()->columns[i].name,
                         type_to_name(sample()->columns[i].type, arena));
    sandbox_run_own(arena_printf(
        arena,
        "CREATE STORE void WITH ('type' = BLACKHOLE);"
        "CREATE STREAM hole (id BIGINT, s VARCHAR) WITH ('store' = 'void');"
        "CREATE TABLE sample (%s, PRIMARY KEY (id));"
        "INSERT INTO sample (id, s, n, a) VALUES (1, 'one', 1.5, ARRAY[1, 2]), (2, NULL, 0, NULL);"
        "CREATE TABLE users (id BIGINT PRIMARY KEY, name VARCHAR);"
        "INSERT INTO users VALUES (1, 'a'), (2, 'b');"
        "CREATE STREAM clicks (ts TIMESTAMP, page VARCHAR, ms BIGINT) WITH ('timestamp' = 'ts');"
        "CREATE MATERIALIZED VIEW pages AS SELECT page, count(*) AS n FROM clicks GROUP BY page;"
        "INSERT INTO clicks VALUES ('2031-03-09 07:45', '/', 7), ('2031-03-09 07:47', '/a', NULL);"
        "FLUSH",
        columns));
}

void sandbox_stop(void)
{
    if (services == NULL)
        return;
    runtime_stop(services->runtime);
    catalog_close(services->catalog);
    mailbox_destroy(services->loop);
    services = NULL;
}

void sandbox_start(Services *given)
{
    static RuntimeConfig config = {.workers = 1, .memory_limit = MEMORY_LIMIT};
    Arena arena = {0};
    Error err;
    services = given;
    config.data_dir = scratch_folder();
    thread_adopt(THREAD_LOOP);
    budget_set_limit(MEMORY_LIMIT);
    stint_set_stall_limit(STALL_LIMIT_MS);
    services->loop = mailbox_create((Callback){0});
    MUST(services->catalog = catalog_open(config.data_dir, &err));
    MUST(services->runtime = runtime_start(&config, services->catalog, &err));
    atexit(sandbox_stop);
    define_relations(&arena);
    arena_deinit(&arena);
}
