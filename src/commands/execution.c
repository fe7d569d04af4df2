/* The course that every statement takes, around its handler. */
#include "base/clock.h"
#include "base/log.h"
#include "base/secrecy.h"
#include "base/stint.h"
#include "commands/access/authorize.h"
#include "commands/first_write.h"
#include "commands/pg_catalog/pg_catalog.h"
#include "commands/relations.h"
#include "commands/result.h"
#include "commands/session_state.h"
#include "commands/setting_changes.h"
#include "commands/task.h"

#include <inttypes.h>

static void log_statement(Execution *execution);

Execution *execution_start_take(Prepared *prepared, Arena *arena, const Value *parameters,
                                RowEncoder encoder)
{
    Execution *execution = NEW(Execution);
    *execution = (Execution){
        .references = 1,
        .session = prepared->session,
        .prepared = prepared,
        .statement = prepared->described->statement,
        .command = prepared->command,
        .arena = *arena,
        .parameters = parameters,
        .encoder = encoder,
    };
    *arena = (Arena){0};
    prepared->references++;
    if (UNLIKELY(log_takes(LOG_LEVEL_DEBUG)))
        log_statement(execution);
    return execution;
}

void execution_release(Execution *execution)
{
    if (--execution->references > 0)
        return;
    if (execution->state != NULL && execution->command->release != NULL)
        execution->command->release(execution->state);
    task_destroy(execution->errand);
    task_destroy(execution->task);
    task_destroy(execution->earlier_task);
    setting_changes_destroy(execution->setting_changes);
    analysis_release(execution->analysis);
    prepared_release(execution->prepared);
    arena_deinit(&execution->arena);
    if (execution->outer != NULL)
        execution_release(execution->outer);
    free(execution);
}

void execution_close_result(Execution *execution)
{
    Result *result = execution->result;
    execution->result = NULL;
    result_close(result);
}

void execution_destroy(Execution *execution)
{
    if (execution == NULL)
        return;
    execution_destroy(execution->inner);
    task_cancel(execution->errand);
    task_cancel(execution->task);
    execution_close_result(execution);
    execution_release(execution);
}

void execution_cancel(Execution *execution)
{
    if (execution->inner != NULL)
        execution_cancel(execution->inner);
    execution->canceled = true;
    task_cancel(execution->errand);
    task_cancel(execution->task);
    session_wake_soon(execution->session);
}

static const char *command_tag(Execution *execution)
{
    const Command *command = execution->command;
    if (!command->tag_names_object)
        return command->tag;
    Arena *arena = &execution->arena;
    return arena_upper(arena, arena_printf(arena, "%s %s", command->tag,
                                           object_kind_name(execution->statement->object)));
}

/* Pending writes show only in the tables that they went to. */
static bool could_miss_writes(const Analysis *analysis)
{
    for (size_t i = 0; i < analysis->scans.count; i++) {
        const Relation *relation = analysis->scans.items[i]->relation;
        if (relation->kind != RELATION_TABLE ||
            table_feeder(analysis->context.snapshot, relation) != NULL)
            return true;
    }
    return analysis->plan != NULL && analysis->plan->continuous;
}

/* Earlier writes are committed first if the statement could otherwise tell that they are not. */
static Progress begin(Execution *execution, Error *err)
{
    Session *session = execution->session;
    unsigned flags = execution->command->flags;
    if (!transaction_admits(session, execution->command, err))
        return PROGRESS_FAILED;
    if ((flags & COMMAND_WRITES) &&
        settings_is(&session->settings, SETTING_TRANSACTION_READ_ONLY, "on"))
        return progress_of(error_set(err, SQLSTATE_READ_ONLY_TRANSACTION,
                                     "cannot execute %s in a read-only transaction",
                                     command_tag(execution)));
    Analysis *analysis = prepared_analysis(execution->prepared, err);
    if (analysis == NULL)
        return PROGRESS_FAILED;
    execution->access_generation = session->services->access_generation;
    Progress progress = PROGRESS_DONE;
    bool has_writes =
        session->transaction.pending != NULL || session->transaction.committing != NULL;
    if (has_writes && (!(flags & COMMAND_JOINS_WRITES) || could_miss_writes(analysis)))
        progress = transaction_commit_implicit(session, err);
    execution->irrevocable = progress == PROGRESS_WAITING;
    if (progress != PROGRESS_DONE) {
        analysis_release(analysis);
        return progress;
    }
    execution->analysis = analysis;
    if (analysis->settings != NULL && execution->setting_changes == NULL)
        execution->setting_changes = setting_changes_create();
    return progress;
}

static bool is_canceled(const Execution *execution, Error *err)
{
    if (!execution->canceled || execution->irrevocable)
        return false;
    error_set(err, SQLSTATE_CANCELED, "canceling statement due to user request");
    return true;
}

/* DONE once the handler can go on. */
static Progress get_ready(Execution *execution, Error *err)
{
    Progress progress = PROGRESS_DONE;
    while (progress == PROGRESS_DONE) {
        if (is_canceled(execution, err))
            return PROGRESS_FAILED;
        if (execution->analysis == NULL)
            progress = begin(execution, err);
        else if (execution->analysis->awaits_schemas != NULL &&
                 (execution->command->flags & COMMAND_WRITES))
            progress = first_write_prepare(execution, err);
        else
            break;
    }
    return progress;
}

static Progress advance(Execution *execution, Output *out, Error *err)
{
    if (execution->exhausted)
        return PROGRESS_DONE;
    Progress readiness = get_ready(execution, err);
    if (readiness != PROGRESS_DONE)
        return readiness;
    if (!execution->irrevocable && !access_check_again(execution, err))
        return PROGRESS_FAILED;
    const Command *command = execution->command;
    if (command->run != NULL)
        return progress_of(command->run(execution, err));
    if (command->step != NULL)
        return command->step(execution, out, err);
    if (command->errand != NULL) {
        Progress progress = task_run_errand(execution, command->errand, NULL, err);
        if (progress != PROGRESS_DONE || execution->errand->output == NULL)
            return progress;
    }
    return task_change_catalog(execution, command->change, err);
}

/* Definitions may hold secrets, so they show only as their tags. */
static Slice shown_text(Execution *execution)
{
    return execution->command->flags & COMMAND_JOINS_WRITES ? execution->statement->text
                                                            : slice_of(command_tag(execution));
}

static void log_statement(Execution *execution)
{
    Slice text = shown_text(execution);
    if (sql_may_hold_secret(text))
        text = slice_of(command_tag(execution));
    log_debug("session %u runs: %.*s", execution->session->activity.report.client.id,
              SLICE_PRINTF(text));
}

static void note_activity(Execution *execution)
{
    Session *session = execution->session;
    if (execution->outer != NULL ||
        (execution->analysis != NULL && session->activity.report.is_active))
        return;
    activity_note_statement(session, shown_text(execution));
}

Progress execution_next(Execution *execution, Buffer *rows, uint64_t *count, Error *err)
{
    note_activity(execution);
    Output out = {.bytes = rows};
    Stint stint = {0};
    stint_begin(&stint);
    Progress progress = advance(execution, &out, err);
    stint_end(&stint);
    *count = out.count;
    if (progress == PROGRESS_ROWS || progress == PROGRESS_DONE)
        setting_changes_apply(execution->setting_changes, &execution->session->settings);
    if (progress == PROGRESS_DONE)
        execution->exhausted = true;
    if (progress == PROGRESS_FAILED)
        rows->length = 0;
    if (progress == PROGRESS_DONE || progress == PROGRESS_FAILED)
        execution_close_result(execution);
    return progress;
}

const char *execution_tag(Execution *execution, uint64_t rows_sent)
{
    if (execution->inner != NULL)
        return execution_tag(execution->inner, rows_sent);
    if (execution->tag != NULL)
        return execution->tag;
    if (execution->command->flags & COMMAND_COUNTS_ROWS)
        return arena_printf(&execution->arena, "%s %" PRIu64, execution->command->tag, rows_sent);
    return command_tag(execution);
}

FunctionContext execution_function_context(const Execution *execution)
{
    const Analysis *analysis = execution->analysis;
    return (FunctionContext){
        .now_us = clock_wall_us(),
        .zone = analysis->context.zone,
        .user = analysis->user,
        .database = analysis->context.database,
        .schema = analysis->context.schema,
        .inquire = pg_catalog_inquire,
        .catalog = execution,
    };
}

bool execution_encode(Execution *execution, const Value *cells, size_t row_count, Output *out,
                      Error *err)
{
    const Description *description = &execution->analysis->description;
    int width = description->column_count;
    Arena arena = {0};
    bool ok = true;
    for (size_t first = 0; ok && first < row_count; first += BATCH_ROWS) {
        uint32_t count = (uint32_t)MIN(row_count - first, BATCH_ROWS);
        Vector *columns = ARENA_ARRAY(&arena, Vector, width);
        for (int i = 0; i < width; i++) {
            columns[i] = vector_create(description->columns[i].type.id, count, &arena);
            for (uint32_t row = 0; row < count; row++)
                vector_set(&columns[i], row, &cells[(first + row) * width + i], count, &arena);
        }
        Batch batch = {.count = count, .column_count = width, .columns = columns};
        ok = execution->encoder.encode(execution->encoder.context, &batch, out->bytes, err);
        out->count += count;
        arena_reset(&arena);
    }
    arena_deinit(&arena);
    return ok;
}

Progress execution_answer(Execution *execution, const Value *cells, size_t row_count, Output *out,
                          Error *err)
{
    if (!execution_encode(execution, cells, row_count, out, err))
        return PROGRESS_FAILED;
    execution->exhausted = true;
    return row_count > 0 ? PROGRESS_ROWS : PROGRESS_DONE;
}
