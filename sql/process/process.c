#include "sql/process/process.h"

#include "sql/admission.h"
#include "sql/expansion.h"
#include "sql/relational/correlation.h"
#include "sql/relational/logic.h"
#include "sql/unsupported.h"

static const Column flow_column = {FLOW_FIELD, {TYPE_VARCHAR}};

static bool check_input(Planner *planner, const Node *input, const ProcessCall *call)
{
    const char *name = call->processor->name;
    if (planner->recursion_depth > 0 || correlation_ids(planner, input).count > 0)
        return refuse_feature("a processor in a recursive term, or over rows of an outer query",
                              call->position, planner->err);
    if (!input->plan.append_only) {
        planner_fail(planner, call->position, SQLSTATE_INVALID_DEFINITION,
                     "processor \"%s\" cannot take rows that can be updated or deleted", name);
        return error_hint(planner->err, "give it a stream, or add EMIT SNAPSHOT");
    }
    for (int i = 0; i < input->visible_count; i++) {
        const char *field = input->plan.columns[i].name;
        bool repeats = columns_find(input->plan.columns, i, field) >= 0;
        if (!repeats && strcmp(field, CONTROL_FIELD) != 0)
            continue;
        planner_fail(planner, call->position, SQLSTATE_DUPLICATE_COLUMN,
                     "processor \"%s\" cannot take %s column named \"%s\"", name,
                     repeats ? "a second" : "a", field);
        return error_hint(planner->err, "rename it in a subquery");
    }
    return true;
}

/* Returns how many of its columns are sent. The flow and the times follow those. */
static int arrange_input(Planner *planner, const Node *input, const ProcessCall *call, Node **out)
{
    Outputs outputs = {0};
    for (int i = 0; i < input->visible_count; i++)
        if (strcmp(input->plan.columns[i].name, ORIGIN_FIELD) != 0)
            outputs_add(planner, &outputs, node_column(planner, input, i),
                        input->plan.columns[i].name);
    outputs_add(planner, &outputs, call->origin, ORIGIN_FIELD);
    int sent_count = (int)outputs.count;
    if (call->flow != NULL)
        outputs_add(planner, &outputs, call->flow, FLOW_FIELD);
    int first_time = (int)outputs.count;
    List(Role) roles = {0};
    for (int i = 0; i < input->plan.column_count; i++) {
        if (input->roles[i] != ROLE_STAMP && input->roles[i] != ROLE_RECORD_TIME &&
            input->roles[i] != ROLE_TRACE)
            continue;
        outputs_add(planner, &outputs, node_column(planner, input, i), input->plan.columns[i].name);
        list_push_in(planner->arena, &roles, input->roles[i]);
    }
    *out = node_project(planner, input, &outputs);
    for (int i = 0; i < (int)outputs.count; i++)
        (*out)->roles[i] = i < first_time ? ROLE_NONE : roles.items[i - first_time];
    return sent_count;
}

static PlanShape shape_of(Planner *planner, const ProcessPlan *plan, const Node *input)
{
    uint64_t meaning = meaning_add((uint64_t)plan->processor->id, (uint64_t)plan->returned_count);
    for (int i = 0; i < plan->sent_count; i++)
        meaning = meaning_add_text(meaning, plan->sent[i].name);
    return (PlanShape){
        .own_count = input->plan.column_count,
        .meaning = meaning,
        .summary = arena_printf(planner->arena, "Process with %s", plan->processor->name),
        .bound = plan->options.stateful ? "the rows in flight, and what the program saves"
                                        : "the rows in flight",
    };
}

static Node *make_node(Planner *planner, const Node *input, int sent_count, const ProcessCall *call)
{
    const FunctionEntry *processor = call->processor;
    List(Column) columns = {0};
    for (int i = 0; i < processor->column_count; i++)
        list_push_in(planner->arena, &columns, processor->columns[i]);
    if (call->flow != NULL && columns_find(columns.items, (int)columns.count, FLOW_FIELD) < 0)
        list_push_in(planner->arena, &columns, flow_column);
    int returned_count = (int)columns.count;
    for (int i = sent_count; i < input->plan.column_count; i++)
        list_push_in(planner->arena, &columns, input->plan.columns[i]);

    ProcessPlan *plan = ARENA_NEW(planner->arena, ProcessPlan);
    *plan = (ProcessPlan){processor,           processor_options(&processor->properties),
                          input->plan.columns, columns.items,
                          sent_count,          returned_count};
    Node *node = node_over(planner, PLAN_PROCESS, input);
    node_set_columns(planner, node, columns.items, (int)columns.count);
    for (int i = sent_count; i < input->plan.column_count; i++)
        node->roles[returned_count + i - sent_count] = input->roles[i];
    node->visible_count = processor->column_count;
    node->windowed = false;
    node->window_us = 0;
    node->plan.process = plan;
    node->plan.shape = shape_of(planner, plan, input);
    return node;
}

static Node *choose_flow(Planner *planner, const Node *node)
{
    int carried = node->plan.process->returned_count;
    const Expr *named =
        node_column(planner, node, columns_find(node->plan.columns, carried, FLOW_FIELD));
    Outputs outputs = node_outputs(planner, node, node->visible_count);
    outputs_add(planner, &outputs,
                logic_combine(planner, EXPR_COALESCE,
                              logic_relabel(planner, named, flow_column.type),
                              node_column(planner, node, carried)),
                FLOW_FIELD);
    for (int i = carried + 1; i < node->plan.column_count; i++)
        outputs_add(planner, &outputs, node_column(planner, node, i), node->plan.columns[i].name);
    Node *result = node_project(planner, node, &outputs);
    result->visible_count = node->visible_count;
    return result;
}

Node *process_plan(Planner *planner, const Node *input, const ProcessCall *call)
{
    if (!admit_function(planner, call->processor, call->position) ||
        !check_input(planner, input, call))
        return NULL;
    expansion_note_function(planner, call->processor);
    Node *arranged;
    int sent_count = arrange_input(planner, input, call, &arranged);
    Node *node = make_node(planner, arranged, sent_count, call);
    return call->flow == NULL ? node : choose_flow(planner, node);
}

bool process_is_bypassed(Planner *planner, const Node *node)
{
    PlanNodes nodes = plan_nodes(&(Plan){&node->plan}, planner->arena);
    bool processes = false, merges = false;
    list_each (each, &nodes) {
        processes |= (*each)->kind == PLAN_PROCESS;
        merges |= (*each)->right != NULL;
    }
    return processes && merges;
}

/* What `SELECT *` would give, as an alias may have renamed the columns. */
static Node *select_all(Planner *planner, const Scope *scope)
{
    Outputs outputs = {0};
    ScopeColumns named = scope_star(planner, scope, NULL);
    list_each (column, &named)
        outputs_add(planner, &outputs, node_column(planner, scope->node, column->column),
                    column->name);
    const PlanNode *rows = &scope->node->plan;
    for (int i = 0; i < rows->column_count; i++)
        if (scope->node->roles[i] != ROLE_NONE)
            outputs_include(planner, &outputs, node_column(planner, scope->node, i),
                            rows->columns[i].name);
    Node *node = node_project(planner, scope->node, &outputs);
    node->visible_count = (int)named.count;
    return node;
}

Node *process_plan_item(Planner *planner, const Scope *input, const From *from)
{
    ProcessCall call = {
        resolve_processor(planner->context, &from->name, planner->err),
        logic_text(planner, from->input->name.name ?: from->input->alias.name),
        .position = from->name.position,
    };
    return call.processor == NULL ? NULL : process_plan(planner, select_all(planner, input), &call);
}
