/* INSERT and COPY FROM. A statement's records join the transaction only once it has succeeded. */
#include "commands/queries.h"
#include "commands/relations.h"
#include "commands/result.h"
#include "commands/session_state.h"
#include "commands/sink.h"
#include "exec/evaluate.h"

#include <inttypes.h>

/* How much a long INSERT does before other clients get a turn. */
#define ROWS_PER_TURN (16 * BATCH_ROWS)

typedef struct Target {
    const Sink *sink;
    const int *copied_columns; /* COPY: for each column of the input, the relation's. */
} Target;

typedef struct Load {
    Execution *execution;
    const Target *target;
    FunctionContext functions;
    Buffer records;
    uint64_t row_count;
    Arena scratch;

    CopyReader *reader;
    bool input_ended, failed;
    Error error;
} Load;

static Load *load_of(Execution *execution)
{
    if (execution->state == NULL) {
        Load *load = ARENA_NEW(&execution->arena, Load);
        load->execution = execution;
        load->target = execution->analysis->detail;
        load->functions = execution_function_context(execution);
        execution->state = load;
    }
    return execution->state;
}

static void release_load(void *state)
{
    Load *load = state;
    if (load->reader != NULL)
        copy_reader_destroy(load->reader);
    buffer_deinit(&load->records);
    arena_deinit(&load->scratch);
}

static bool check_room(const Load *load, Error *err)
{
    return writes_admit(load->execution->session->transaction.pending, load->target->sink->relation,
                        load->records.length, err);
}

static bool add_batch(Load *load, const Batch *batch, Error *err)
{
    bool ok = sink_encode(load->target->sink, batch, &load->records, err) && check_room(load, err);
    load->row_count += batch->count;
    arena_reset(&load->scratch);
    return ok;
}

static Progress finish(Load *load, const char *tag, Error *err)
{
    Execution *execution = load->execution;
    execution->tag = arena_printf(&execution->arena, "%s %" PRIu64, tag, load->row_count);
    return progress_of(transaction_write_take(execution->session, load->target->sink->relation,
                                              &load->records, err));
}

static Target *keep_target(Analysis *analysis, const Relation *relation, Error *err)
{
    Target *target = ARENA_NEW(&analysis->arena, Target);
    analysis->detail = target;
    target->sink = sink_create(relation, &analysis->arena, err);
    return target->sink == NULL ? NULL : target;
}

static bool analyse_insert(Analysis *analysis, const Session *session UNUSED, Error *err)
{
    const Relation *sink;
    const Plan *plan = plan_write(&analysis->context, analysis->statement, &sink, err);
    if (!analysis_keep_plan(analysis, plan, err))
        return false;
    const Properties *stray = analysis->statement->properties.count > 0
                                  ? &analysis->statement->properties
                                  : &analysis->statement->select->query_properties;
    if (!plan->continuous && stray->count > 0) {
        error_set(err, SQLSTATE_INVALID_PARAMETER_VALUE,
                  "property \"%s\" applies only to an INSERT that starts a continuous query",
                  stray->items[0].name);
        return error_at(err, stray->items[0].position);
    }
    return keep_target(analysis, sink, err) != NULL;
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
    Execution *execution = load->execution;
    if (execution->result == NULL)
        execution->result = result_open(execution, (RowEncoder){sink_encode, load->target->sink});
    Buffer records = {0};
    Output out = {.bytes = &records};
    Progress progress = result_next(execution->result, &out, err);
    buffer_append_take(&load->records, &records);
    buffer_deinit(&records);
    if (progress != PROGRESS_ROWS)
        return progress;
    load->row_count += out.count;
    if (!check_room(load, err))
        return PROGRESS_FAILED;
    session_wake_soon(execution->session);
    return PROGRESS_WAITING;
}

static Progress step_insert(Execution *execution, Output *out UNUSED, Error *err)
{
    const Plan *plan = execution->analysis->plan;
    if (plan->continuous) {
        execution->tag = "INSERT 0 0";
        return task_change_catalog(execution, query_define_for_insert, err);
    }
    Load *load = load_of(execution);
    Progress progress = plan->root->kind == PLAN_VALUES ? load_values(load, plan->root, err)
                                                        : load_selected(load, err);
    return progress == PROGRESS_DONE ? finish(load, "INSERT 0", err) : progress;
}

static bool analyse_copy_from(Analysis *analysis, const Session *session UNUSED, Error *err)
{
    const Statement *copy = analysis->statement;
    Description *description = &analysis->description;
    const Relation *relation = resolve_writable(&analysis->context, &copy->name, err);
    Target *target = relation == NULL ? NULL : keep_target(analysis, relation, err);
    if (target == NULL ||
        !resolve_columns(relation, &copy->column_names, &analysis->arena, &target->copied_columns,
                         &description->column_count, err))
        return false;
    Column *columns = ARENA_ARRAY(&analysis->arena, Column, description->column_count);
    for (int i = 0; i < description->column_count; i++)
        columns[i] = target->sink->columns[target->copied_columns[i]];
    description->columns = columns;
    description->delivery = DELIVERY_COPY_IN;
    return copy_format_from_options(&copy->properties, &description->copy, err);
}

/* The columns that COPY leaves out are NULL. */
static bool add_copied(void *context, const Batch *input, Error *err)
{
    Load *load = context;
    const Relation *relation = load->target->sink->relation;
    Vector *columns = ARENA_ARRAY(&load->scratch, Vector, relation->column_count);
    for (int i = 0; i < input->column_count; i++)
        columns[load->target->copied_columns[i]] = input->columns[i];
    for (int i = 0; i < relation->column_count; i++) {
        if (columns[i].type != TYPE_UNKNOWN)
            continue;
        Vector null = vector_constant(relation->columns[i].type.id, &(Value){.is_null = true},
                                      &load->scratch);
        columns[i] = vector_flatten(&null, input->count, &load->scratch);
    }
    Batch batch = {input->count, relation->column_count, columns};
    return add_batch(load, &batch, err);
}

static Progress step_copy_from(Execution *execution, Output *out UNUSED, Error *err)
{
    Load *load = load_of(execution);
    if (load->failed) {
        *err = load->error;
        return PROGRESS_FAILED;
    }
    if (load->input_ended)
        return finish(load, "COPY", err);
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

bool execution_end_input(Execution *execution, Error *err)
{
    Load *load = execution->state;
    load->failed = load->failed || !copy_reader_finish(load->reader, &load->error);
    load->input_ended = true;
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
