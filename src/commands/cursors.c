/* DECLARE, FETCH, MOVE and CLOSE. Each FETCH has its own count and formats, so a cursor takes its
 * rows in a neutral form, and they are encoded as they are fetched. */
#include "base/clock.h"
#include "base/cursor.h"
#include "commands/access/authorize.h"
#include "commands/pg_catalog/pg_catalog.h"
#include "commands/result.h"
#include "commands/session_state.h"
#include "commands/setting_changes.h"
#include "types/text.h"

#include <inttypes.h>

#define MAX_CURSORS 1000
#define MAX_FETCH_TIMEOUT_US (365 * US_PER_DAY)
#define NO_DEADLINE INT64_MAX

struct NamedCursor {
    uint64_t number; /* Tells it from an earlier one of the same name. */
    Result *result;  /* Keeps the next three alive. */
    Execution *declaration;
    const char *name;
    Description description;
    bool hold;
    bool committed; /* The transaction that declared it. */

    Buffer taken; /* From the result, and fetched up to `unread`. */
    Cursor unread;
    uint64_t unread_count;
    bool ended;
};

typedef struct Fetch {
    uint64_t cursor_number;
    int64_t timeout_us; /* Or NO_DEADLINE. */
} Fetch;

typedef struct Fetching {
    uint64_t wanted, taken;
    int64_t deadline_us;
} Fetching;

static bool pack_rows(const void *context UNUSED, const Batch *batch, Buffer *out,
                      Error *err UNUSED)
{
    for (uint32_t row = 0; row < batch->count; row++) {
        for (int i = 0; i < batch->column_count; i++) {
            TypeId type = batch->columns[i].type;
            Value value = vector_get(&batch->columns[i], row);
            buffer_append_byte(out, (char)value.is_null);
            if (value.is_null)
                continue;
            if (type_physical(type) == PHYSICAL_BYTES)
                buffer_append_sized(out, value.bytes);
            else
                buffer_append(out, &value, type_width(type));
        }
    }
    return true;
}

static Value unpack_value(Cursor *packed, TypeId type)
{
    Value value = {.is_null = cursor_u8(packed)};
    if (value.is_null)
        return value;
    if (type_physical(type) == PHYSICAL_BYTES)
        value.bytes = cursor_sized(packed);
    else
        cursor_read(packed, &value, type_width(type));
    return value;
}

static NamedCursor *find(const Session *session, const char *name)
{
    for (size_t i = 0; i < session->cursors.count; i++)
        if (strcmp(session->cursors.items[i]->name, name) == 0)
            return session->cursors.items[i];
    return NULL;
}

static bool refuse_name(const char *name, Error *err)
{
    return error_set(err, SQLSTATE_UNDEFINED_CURSOR, "cursor \"%s\" does not exist", name);
}

const Description *session_describe_cursor(const Session *session, const char *name)
{
    const NamedCursor *cursor = find(session, name);
    return cursor == NULL ? NULL : &cursor->description;
}

static void close_at(Session *session, size_t index)
{
    NamedCursor *cursor = session->cursors.items[index];
    list_remove(&session->cursors, index);
    result_close(cursor->result);
    buffer_deinit(&cursor->taken);
    free(cursor);
}

void cursors_close_since(Session *session, uint64_t declared)
{
    for (size_t i = session->cursors.count;
         i-- > 0 && session->cursors.items[i]->number > declared;)
        close_at(session, i);
}

/* False if there is none. */
static bool close_named(Session *session, const char *name)
{
    for (size_t i = 0; i < session->cursors.count; i++) {
        if (strcmp(session->cursors.items[i]->name, name) == 0) {
            close_at(session, i);
            return true;
        }
    }
    return false;
}

void cursors_close_all(Session *session)
{
    cursors_close_since(session, 0);
}

void cursors_end_transaction(Session *session, bool committed)
{
    for (size_t i = session->cursors.count; i-- > 0;) {
        NamedCursor *cursor = session->cursors.items[i];
        cursor->committed = cursor->committed || committed;
        if (!cursor->hold || !cursor->committed)
            close_at(session, i);
    }
}

static bool analyse_declare(Analysis *analysis, const Session *session UNUSED, Error *err)
{
    const Plan *plan = plan_select(&analysis->context, analysis->statement->select, err);
    return analysis_keep_plan(analysis, plan, err);
}

static bool check_declare(const Execution *execution, Error *err)
{
    const Session *session = execution->session;
    const Statement *declare = execution->statement;
    if (!declare->hold && session->transaction.status == TRANSACTION_IDLE &&
        script_statement_count(execution->prepared->script) == 1) {
        error_set(err, SQLSTATE_NO_ACTIVE_TRANSACTION,
                  "DECLARE CURSOR can only be used in transaction blocks");
        return error_hint(err, "run BEGIN first, or declare the cursor WITH HOLD");
    }
    if (find(session, declare->name.name) != NULL)
        return error_set(err, SQLSTATE_DUPLICATE_CURSOR, "cursor \"%s\" already exists",
                         declare->name.name);
    return session->cursors.count < MAX_CURSORS ||
           error_set(err, SQLSTATE_LIMIT_EXCEEDED, "a session cannot have more than %d cursors",
                     MAX_CURSORS);
}

static bool run_declare(Execution *execution, Error *err)
{
    if (!check_declare(execution, err))
        return false;
    Session *session = execution->session;
    const Plan *plan = execution->analysis->plan;
    PlanContext context = execution->analysis->context;
    context.arena = &execution->arena;
    NamedCursor *cursor = NEW(NamedCursor);
    *cursor = (NamedCursor){
        .number = ++session->cursors_declared,
        .result = result_open(execution, (RowEncoder){pack_rows}),
        .declaration = execution,
        .name = execution->statement->name.name,
        .description = {.delivery = DELIVERY_ROWS,
                        plan->columns,
                        plan->column_count,
                        pg_catalog_attributes(&context, plan),
                        plan->continuous},
        .hold = execution->statement->hold,
    };
    list_push(&session->cursors, cursor);
    return true;
}

static bool run_close(Execution *execution, Error *err)
{
    Session *session = execution->session;
    const char *name = execution->statement->name.name;
    if (name == NULL) {
        execution->tag = "CLOSE CURSOR ALL";
        cursors_close_all(session);
        return true;
    }
    return close_named(session, name) || refuse_name(name, err);
}

/* An interval, or as in PostgreSQL's settings a bare number of milliseconds. */
static bool read_timeout(const Properties *options, Arena *arena, int64_t *out_us, Error *err)
{
    static const PropertySpec specs[] = {
        {"timeout", PROPERTY_TEXT, .summary = "The longest wait for rows."},
        {0},
    };
    if (!properties_check(options, (const PropertySpec *const[]){specs, NULL}, err))
        return false;
    const char *given = properties_text(options, "timeout", NULL);
    *out_us = NO_DEADLINE;
    if (given == NULL)
        return true;
    bool bare = given[strspn(given, "0123456789")] == '\0';
    const char *text = bare ? arena_printf(arena, "%s milliseconds", given) : given;
    Value value;
    if (!value_from_text((Type){TYPE_INTERVAL}, slice_of(text), NULL, arena, &value, err))
        return false;
    Int128 us =
        ((Int128)value.interval.months * 30 + value.interval.days) * US_PER_DAY + value.interval.us;
    *out_us = (int64_t)us;
    return (us >= 0 && us <= MAX_FETCH_TIMEOUT_US) ||
           error_set(err, SQLSTATE_INVALID_PARAMETER_VALUE,
                     "timeout \"%s\" is not between zero and a year", given);
}

static bool analyse_fetch(Analysis *analysis, const Session *session, Error *err)
{
    const Statement *statement = analysis->statement;
    const NamedCursor *cursor = find(session, statement->name.name);
    if (cursor == NULL)
        return refuse_name(statement->name.name, err);
    if (statement->count < 0)
        return error_set(err, SQLSTATE_WRONG_STATE, "cursor can only scan forward");

    if (statement->kind == STATEMENT_FETCH)
        analysis_gives_rows_like(analysis, &cursor->description);
    Fetch *fetch = ARENA_NEW(&analysis->arena, Fetch);
    fetch->cursor_number = cursor->number;
    analysis->detail = fetch;
    return read_timeout(&statement->properties, &analysis->arena, &fetch->timeout_us, err);
}

/* ROWS if the cursor now has some to read. */
static Progress refill(NamedCursor *cursor, Error *err)
{
    while (cursor->unread_count == 0) {
        if (cursor->ended)
            return PROGRESS_DONE;
        cursor->taken.length = 0;
        Output out = {.bytes = &cursor->taken};
        Progress progress = result_next(cursor->result, &out, err);
        cursor->ended = progress == PROGRESS_DONE;
        if (progress != PROGRESS_ROWS)
            return progress;
        cursor->unread = (Cursor){buffer_slice(&cursor->taken)};
        cursor->unread_count = out.count;
    }
    return PROGRESS_ROWS;
}

static bool send_rows(Execution *execution, NamedCursor *cursor, size_t count, Output *out,
                      Error *err)
{
    int width = cursor->description.column_count;
    Value *cells = NEW_ARRAY(Value, count * width + 1);
    for (size_t i = 0; i < count * width; i++)
        cells[i] = unpack_value(&cursor->unread, cursor->description.columns[i % width].type.id);
    cursor->unread_count -= count;
    bool ok =
        execution->command == &move_command || execution_encode(execution, cells, count, out, err);
    free(cells);
    setting_changes_apply(cursor->declaration->setting_changes, &execution->session->settings);
    return ok;
}

static Fetching *fetching_of(Execution *execution)
{
    if (execution->state == NULL) {
        const Fetch *fetch = execution->analysis->detail;
        Fetching *fetching = ARENA_NEW(&execution->arena, Fetching);
        fetching->wanted = execution->statement->count;
        fetching->deadline_us =
            fetch->timeout_us == NO_DEADLINE ? NO_DEADLINE : clock_steady_us() + fetch->timeout_us;
        execution->state = fetching;
    }
    return execution->state;
}

/* Clients take a short answer for the end, so only a timeout cuts the wait for all rows short. */
static Progress step_fetch(Execution *execution, Output *out, Error *err)
{
    const SessionHooks *hooks = &execution->session->hooks;
    const Fetch *fetch = execution->analysis->detail;
    Fetching *fetching = fetching_of(execution);
    NamedCursor *cursor = find(execution->session, execution->statement->name.name);
    if (cursor == NULL || cursor->number != fetch->cursor_number)
        return progress_of(refuse_name(execution->statement->name.name, err));
    if (!access_check_again(cursor->declaration, err)) {
        close_named(execution->session, cursor->name);
        return PROGRESS_FAILED;
    }
    if (fetching->wanted == 0)
        return PROGRESS_DONE;

    Progress progress = refill(cursor, err);
    int64_t left_us = fetching->deadline_us - clock_steady_us();
    if (progress == PROGRESS_WAITING && left_us <= 0)
        return PROGRESS_DONE;
    if (progress == PROGRESS_WAITING && fetching->deadline_us != NO_DEADLINE)
        hooks->wake_after(hooks->context, left_us);
    if (progress != PROGRESS_ROWS)
        return progress;

    size_t count = MIN(MIN(fetching->wanted, cursor->unread_count), BATCH_ROWS);
    fetching->wanted = left_us <= 0 ? 0 : fetching->wanted - count;
    fetching->taken += count;
    return send_rows(execution, cursor, count, out, err) ? PROGRESS_ROWS : PROGRESS_FAILED;
}

static Progress step_move(Execution *execution, Output *out, Error *err)
{
    Progress progress = step_fetch(execution, out, err);
    if (progress == PROGRESS_DONE)
        execution->tag =
            arena_printf(&execution->arena, "MOVE %" PRIu64, fetching_of(execution)->taken);
    return progress;
}

const Command declare_command = {
    .tag = "DECLARE CURSOR", .analyse = analyse_declare, .run = run_declare};
const Command close_command = {
    .tag = "CLOSE CURSOR", .flags = COMMAND_JOINS_WRITES, .run = run_close};
const Command fetch_command = {
    .tag = "FETCH",
    .flags = COMMAND_VOLATILE | COMMAND_COUNTS_ROWS,
    .analyse = analyse_fetch,
    .step = step_fetch,
};
const Command move_command = {
    .tag = "MOVE", .flags = COMMAND_VOLATILE, .analyse = analyse_fetch, .step = step_move};
