/* PREPARE, EXECUTE and DEALLOCATE. EXECUTE runs its statement as an execution of its own, which so
 * takes the same course as one that the protocol has prepared. */
#include "commands/session_state.h"

#define MAX_NAMED_STATEMENTS 10000

struct NamedPrepared {
    const char *name; /* In its script. */
    Prepared *prepared;
};

static NamedPrepared **find(const Session *session, const char *name)
{
    for (size_t i = 0; i < session->statements.count; i++)
        if (strcmp(session->statements.items[i]->name, name) == 0)
            return &session->statements.items[i];
    return NULL;
}

static bool refuse_name(const char *name, Error *err)
{
    return error_set(err, SQLSTATE_UNDEFINED_STATEMENT, "prepared statement \"%s\" does not exist",
                     name);
}

static void forget_at(Session *session, size_t index)
{
    NamedPrepared *named = session->statements.items[index];
    list_remove(&session->statements, index);
    prepared_release(named->prepared);
    free(named);
}

void statements_forget_all(Session *session)
{
    while (session->statements.count > 0)
        forget_at(session, session->statements.count - 1);
    if (session->hooks.deallocate != NULL)
        session->hooks.deallocate(session->hooks.context, NULL);
}

static bool run_deallocate(Execution *execution, Error *err)
{
    Session *session = execution->session;
    const SessionHooks *hooks = &session->hooks;
    const char *name = execution->statement->name.name;
    if (name == NULL) {
        execution->tag = "DEALLOCATE ALL";
        statements_forget_all(session);
        return true;
    }
    NamedPrepared **named = find(session, name);
    if (named != NULL)
        forget_at(session, (size_t)(named - session->statements.items));
    return named != NULL ||
           (hooks->deallocate != NULL && hooks->deallocate(hooks->context, name)) ||
           refuse_name(name, err);
}

static bool run_prepare(Execution *execution, Error *err)
{
    Session *session = execution->session;
    const Statement *prepare = execution->statement;
    if (find(session, prepare->name.name) != NULL)
        return error_set(err, SQLSTATE_DUPLICATE_STATEMENT,
                         "prepared statement \"%s\" already exists", prepare->name.name);
    if (session->statements.count == MAX_NAMED_STATEMENTS)
        return error_set(err, SQLSTATE_LIMIT_EXCEEDED,
                         "a session cannot have more than %d prepared statements",
                         MAX_NAMED_STATEMENTS);
    TypeId *declared = ARENA_ARRAY(&execution->arena, TypeId, prepare->columns.count);
    for (size_t i = 0; i < prepare->columns.count; i++)
        declared[i] = prepare->columns.items[i].column.type.id;
    Prepared *prepared = prepared_create_for(session, execution->prepared->script, prepare->inner,
                                             declared, (int)prepare->columns.count, false, err);
    if (prepared == NULL)
        return false;
    NamedPrepared *named = NEW(NamedPrepared);
    *named = (NamedPrepared){prepare->name.name, prepared};
    list_push(&session->statements, named);
    return true;
}

/* As one row of VALUES, cast to the parameters' types. */
static bool plan_arguments(Analysis *analysis, const Description *wanted, Error *err)
{
    const Statement *execute = analysis->statement;
    Arena *arena = &analysis->arena;
    if ((int)execute->arguments.count != wanted->parameter_count) {
        error_set(err, SQLSTATE_SYNTAX_ERROR,
                  "wrong number of parameters for prepared statement \"%s\"", execute->name.name);
        return error_detail(err, "expected %d but got %zu", wanted->parameter_count,
                            execute->arguments.count);
    }
    if (wanted->parameter_count == 0)
        return true;
    AstList row = {0};
    for (int i = 0; i < wanted->parameter_count; i++) {
        Ast *argument = execute->arguments.items[i], *cast = ARENA_NEW(arena, Ast);
        *cast = (Ast){AST_CAST, argument->position, .type = {wanted->parameter_types[i].id}};
        list_push_in(arena, &cast->args, argument);
        list_push_in(arena, &row, cast);
    }
    Select values = {.position = execute->position, .values = {&row, 1}};
    if (!analysis_keep_plan(analysis, plan_select(&analysis->context, &values, err), err))
        return false;
    return analysis->plan->root->kind == PLAN_VALUES ||
           error_set(err, SQLSTATE_NOT_SUPPORTED, "cannot use subquery in EXECUTE parameter");
}

static bool analyse_execute(Analysis *analysis, const Session *session, Error *err)
{
    const char *name = analysis->statement->name.name;
    NamedPrepared **named = find(session, name);
    if (named == NULL)
        return refuse_name(name, err);
    const Prepared *prepared = (*named)->prepared;
    const Description *description = prepared_description(prepared);
    if (!plan_arguments(analysis, description, err))
        return false;
    if (description->delivery != DELIVERY_ROWS)
        return true;
    analysis_gives_rows_like(analysis, description);
    analysis->description.continuous = description->continuous;
    const Select *select = prepared->described->statement->select;
    return analysis_choose_delivery(analysis, session, select != NULL && select->limit != NULL,
                                    err);
}

static bool evaluate_arguments(Execution *execution, Value **out, Error *err)
{
    const Plan *plan = execution->analysis->plan;
    if (plan == NULL)
        return true;
    FunctionContext context = execution_function_context(execution);
    Evaluation evaluation = {&context, execution->parameters, &execution->arena};
    Batch row;
    if (!evaluate_values(&evaluation, plan->root, 0, 1, &row, err))
        return false;
    *out = ARENA_ARRAY(&execution->arena, Value, row.column_count);
    for (int i = 0; i < row.column_count; i++)
        (*out)[i] = vector_get(&row.columns[i], 0);
    return true;
}

static bool start_inner(Execution *execution, Error *err)
{
    const char *name = execution->statement->name.name;
    NamedPrepared **named = find(execution->session, name);
    Value *arguments = NULL;
    if (named == NULL)
        return refuse_name(name, err);
    if (!evaluate_arguments(execution, &arguments, err))
        return false;
    execution->inner =
        execution_start_take((*named)->prepared, &(Arena){0}, arguments, execution->encoder);
    execution->inner->outer = execution;
    execution->references++;
    execution->irrevocable = true; /* A cancel is the inner one's to obey. */
    return true;
}

static Progress step_execute(Execution *execution, Output *out, Error *err)
{
    if (execution->inner == NULL && !start_inner(execution, err))
        return PROGRESS_FAILED;
    Progress progress = execution_next(execution->inner, out->bytes, &out->count, err);
    if (progress == PROGRESS_FAILED)
        err->position = 0; /* It is in another text. */
    return progress;
}

const Command prepare_command = {
    .tag = "PREPARE", .flags = COMMAND_JOINS_WRITES, .run = run_prepare};
const Command execute_command = {.tag = "EXECUTE",
                                 .flags = COMMAND_JOINS_WRITES | COMMAND_VOLATILE,
                                 .analyse = analyse_execute,
                                 .step = step_execute};
const Command deallocate_command = {
    .tag = "DEALLOCATE", .flags = COMMAND_JOINS_WRITES, .run = run_deallocate};
