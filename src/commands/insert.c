/* INSERT and COPY FROM. A statement's records join the transaction only once it has succeeded. */
#include "base/stint.h"
#include "commands/change_set.h"
#include "commands/groundwork.h"
#include "commands/load.h"
#include "commands/modification.h"
#include "commands/queries.h"
#include "commands/relations.h"
#include "commands/result.h"
#include "commands/session_state.h"
#include "commands/with.h"
#include "exec/evaluate.h"

#include <inttypes.h>

typedef struct CopyTarget {
    WriteTarget target;
    const int *columns; /* For each column of the input, the relation's. */
    const Expr *const *defaults;
} CopyTarget;

typedef struct Load {
    Execution *execution;
    const WriteTarget *target;
    FunctionContext functions;
    /* Rows that need no look at their keys, and are not returned, become records at once. */
    bool is_direct;
    RowEncoder encoder;
    Buffer rows;
    uint64_t row_count;
    bool loaded;
    Modification *modification;
    Arena scratch;

    CopyReader *reader;
    bool failed;
    Error error;
} Load;

static Load *load_of(Execution *execution)
{
    if (execution->state == NULL) {
        Load *load = ARENA_NEW(&execution->arena, Load);
        load->execution = execution;
        load->target = execution->analysis->detail;
        load->functions = execution_function_context(execution);
        load->is_direct =
            !write_target_is_table(load->target) && load->target->plans.returning_count == 0;
        load->encoder = load->is_direct ? (RowEncoder){sink_encode, load->target->sink}
                                        : (RowEncoder){change_set_pack, load->target};
        execution->state = load;
    }
    return execution->state;
}

static void release_load(void *state)
{
    Load *load = state;
    if (load->reader != NULL)
        copy_reader_destroy(load->reader);
    modification_destroy(load->modification);
    buffer_deinit(&load->rows);
    arena_deinit(&load->scratch);
}

static bool check_room(const Load *load, Error *err)
{
    return transaction_has_room(load->execution->session, load->target->sink->relation,
                                load->rows.length, err);
}

static bool add_batch(Load *load, const Batch *batch, Error *err)
{
    bool ok = load->encoder.encode(load->encoder.context, batch, &load->rows, err) &&
              check_room(load, err);
    load->row_count += batch->count;
    arena_reset(&load->scratch);
    return ok;
}

static Progress finish_directly(Load *load, const char *tag, Error *err)
{
    Execution *execution = load->execution;
    const Relation *relation = load->target->sink->relation;
    if (relation->kind == RELATION_CHANGELOG) { /* Or an UPDATE under way could undo these rows. */
        Progress progress = locker_lock_topic(transaction_locker(execution->session),
                                              relation->topic->id, LOCK_SHARED, err);
        if (progress != PROGRESS_DONE)
            return progress;
    }
    execution->tag = arena_printf(&execution->arena, "%s %" PRIu64, tag, load->row_count);
    return progress_of(
        transaction_write_take(execution->session, relation, &load->rows, NULL, err));
}

static Progress finish(Load *load, const char *tag, Output *out, Error *err)
{
    if (load->is_direct)
        return finish_directly(load, tag, err);
    if (load->modification == NULL)
        load->modification = modification_create_insert_take(load->execution, load->target,
                                                             &load->rows, load->row_count);
    return modification_answer(load->modification, tag, out, err);
}

static bool analyse_insert(Analysis *analysis, const Session *session, Error *err)
{
    const Statement *insert = analysis->statement;
    return write_target_analyse(analysis, session, err) &&
           (analysis->plan->continuous ||
            (with_check_one_off(&insert->properties, err) &&
             with_check_one_off(&insert->select->query_properties, err)));
}

static Progress load_values(Load *load, const PlanNode *values, Error *err)
{
    Evaluation evaluation = {&load->functions, load->execution->parameters, &load->scratch};
    uint64_t total = values->values.row_count;
    for (uint64_t end = MIN(total, load->row_count + ROWS_PER_TURN); load->row_count < end;) {
        uint32_t count = (uint32_t)MIN(end - load->row_count, BATCH_ROWS);
        Batch batch;
        if (!evaluate_values(&evaluation, values, (int)load->row_count, count, &batch, err) ||
            !add_batch(load, &batch, err))
            return PROGRESS_FAILED;
    }
    if (load->row_count == total)
        return PROGRESS_DONE;
    session_wake_soon(load->execution->session);
    return PROGRESS_WAITING;
}

static Progress load_selected(Load *load, Error *err)
{
    const WriteTarget *target = load->target;
    ResultRequest request = {target->plans.plan, load->encoder, write_target_is_table(target)};
    return result_collect(load->execution, &request, target->sink->relation, &load->rows,
                          &load->row_count, err);
}

static Progress step_insert(Execution *execution, Output *out, Error *err)
{
    const Plan *plan = execution->analysis->plan;
    if (plan->continuous) {
        execution->tag = "INSERT 0 0";
        return groundwork_then_change(execution, query_define_for_insert, err);
    }
    Load *load = load_of(execution);
    if (!load->loaded) {
        Progress progress = plan->root->kind == PLAN_VALUES ? load_values(load, plan->root, err)
                                                            : load_selected(load, err);
        if (progress != PROGRESS_DONE)
            return progress;
        load->loaded = true;
    }
    return finish(load, "INSERT 0", out, err);
}

static bool analyse_copy_from(Analysis *analysis, const Session *session UNUSED, Error *err)
{
    const Statement *copy = analysis->statement;
    Description *description = &analysis->description;
    const Relation *relation = resolve_writable(&analysis->context, copy, err);
    if (relation == NULL)
        return false;
    CopyTarget *target = ARENA_NEW(&analysis->arena, CopyTarget);
    const Sink *sink = sink_create(relation, NULL, &analysis->arena, err);
    target->target = (WriteTarget){STATEMENT_INSERT, .sink = sink};
    analysis->detail = target;
    if (sink == NULL ||
        (target->defaults = plan_defaults(&analysis->context, relation, err)) == NULL ||
        !resolve_columns(relation, &copy->column_names, &analysis->arena, &target->columns,
                         &description->column_count, err))
        return false;
    if (sink->writer == NULL)
        analysis->awaits_schemas = relation;
    Column *columns = ARENA_ARRAY(&analysis->arena, Column, description->column_count);
    for (int i = 0; i < description->column_count; i++)
        columns[i] = sink->columns[target->columns[i]];
    description->columns = columns;
    description->delivery = DELIVERY_COPY_IN;
    return copy_format_from_options(&copy->properties, &description->copy, err);
}

static bool evaluate_default(Load *load, int column, const Batch *batch, Vector *out, Error *err)
{
    const CopyTarget *copy = load->execution->analysis->detail;
    Evaluation evaluation = {&load->functions, .arena = &load->scratch};
    Stint stint = {0};
    stint_begin(&stint);
    bool ok = evaluate(&evaluation, &copy->defaults[column], 1, batch, NULL, out, err);
    stint_end(&stint);
    return ok;
}

/* The columns that COPY leaves out get their defaults. */
static bool add_copied(void *context, const Batch *input, Error *err)
{
    Load *load = context;
    const CopyTarget *copy = load->execution->analysis->detail;
    const Relation *relation = load->target->sink->relation;
    Vector *columns = ARENA_ARRAY(&load->scratch, Vector, relation->column_count);
    for (int i = 0; i < input->column_count; i++)
        columns[copy->columns[i]] = input->columns[i];
    for (int i = 0; i < relation->column_count; i++)
        if (columns[i].type == TYPE_UNKNOWN && !evaluate_default(load, i, input, &columns[i], err))
            return false;
    Batch batch = {input->count, relation->column_count, columns};
    return add_batch(load, &batch, err);
}

static Progress step_copy_from(Execution *execution, Output *out, Error *err)
{
    Load *load = load_of(execution);
    if (load->failed) {
        *err = load->error;
        return PROGRESS_FAILED;
    }
    if (load->loaded)
        return finish(load, "COPY", out, err);
    if (load->reader == NULL) {
        if (!check_room(load, err))
            return PROGRESS_FAILED;
        const Description *input = &execution->analysis->description;
        load->reader = copy_reader_create(&input->copy, input->columns, input->column_count,
                                          load->functions.zone, add_copied, load);
    }
    return PROGRESS_NEEDS_INPUT;
}

static bool report(const Load *load, Error *err)
{
    if (load->failed)
        *err = load->error;
    return !load->failed;
}

bool execution_feed(Execution *execution, Slice bytes, Error *err)
{
    Load *load = execution->state;
    load->failed = load->failed || !copy_reader_feed(load->reader, bytes, &load->error);
    return report(load, err);
}

bool execution_has_default(const Execution *execution, int column)
{
    const CopyTarget *copy = execution->analysis->detail;
    const Relation *relation = copy->target.sink->relation;
    return relation->defaults != NULL && relation->defaults[copy->columns[column]] != NULL;
}

static bool fill_absent(Load *load, const Batch *batch, int column, const uint8_t *absent,
                        Error *err)
{
    const CopyTarget *copy = load->execution->analysis->detail;
    Vector defaults;
    if (!evaluate_default(load, copy->columns[column], batch, &defaults, err))
        return false;
    for (uint32_t row = 0; row < batch->count; row++) {
        if (absent[row]) {
            Value value = vector_get(&defaults, row);
            vector_set((Vector *)&batch->columns[column], row, &value, batch->count,
                       &load->scratch);
        }
    }
    return true;
}

bool execution_feed_batch(Execution *execution, const Batch *batch, uint8_t *const *absent,
                          Error *err)
{
    Load *load = execution->state;
    for (int i = 0; absent != NULL && i < batch->column_count; i++)
        if (absent[i] != NULL && memchr(absent[i], 1, batch->count) != NULL &&
            !fill_absent(load, batch, i, absent[i], err))
            return false;
    return add_copied(load, batch, err);
}

bool execution_end_input(Execution *execution, Error *err)
{
    Load *load = execution->state;
    load->failed = load->failed || !copy_reader_finish(load->reader, &load->error);
    load->loaded = true;
    return report(load, err);
}

const Command insert_command = {
    .tag = "INSERT",
    .flags = COMMAND_WRITES | COMMAND_JOINS_WRITES,
    .analyse = analyse_insert,
    .step = step_insert,
    .release = release_load,
};

const Command copy_from_command = {
    .tag = "COPY FROM",
    .flags = COMMAND_WRITES | COMMAND_JOINS_WRITES,
    .analyse = analyse_copy_from,
    .step = step_copy_from,
    .release = release_load,
};
