/* Whole statements: decides between a snapshot and a continuous query, and finishes the plan. */
#include "sql/planner.h"

#include "sql/application/assembly.h"
#include "sql/relational/remote_table.h"
#include "sql/statement.h"

bool statement_begin(Planner *planner, const PlanContext *context, Target target,
                     const Select *select, Error *err)
{
    *planner = (Planner){context, context->arena, err, target, select};
    for (int i = 0; i < context->declared_count; i++)
        list_push_in(planner->arena, &planner->parameters, (Type){context->declared_types[i]});
    if (select == NULL)
        return true;
    return partition_check_allowed(planner, target != TARGET_CLIENT) &&
           source_options_ttl(&select->query_properties, &planner->state_ttl_us, err) &&
           (context->query_properties == NULL ||
            source_options_ttl(context->query_properties, &planner->state_ttl_us, err));
}

static bool has_input(Planner *planner, const Node *result)
{
    PlanNodes nodes = plan_nodes(&(Plan){.root = &result->plan}, planner->arena);
    for (size_t i = 0; i < nodes.count; i++)
        if (plan_node_is_input(nodes.items[i]))
            return true;
    return false;
}

static bool check_continuous(Planner *planner, const Node *result)
{
    const Select *select = planner->outermost;
    if (!has_input(planner, result))
        return planner_fail(planner, select->position, SQLSTATE_NOT_SUPPORTED,
                            "a continuous query that reads no stream, changelog, table or view is "
                            "not supported");
    if (select->emit == EMIT_CLAUSE_SNAPSHOT) {
        planner_fail(planner, select->emit_position, SQLSTATE_NOT_SUPPORTED,
                     "EMIT SNAPSHOT in a persistent query is not supported");
        return error_hint(planner->err, "create the relation with its columns, then use "
                                        "INSERT INTO ... SELECT ... EMIT SNAPSHOT");
    }
    if (select->emit == EMIT_CLAUSE_FINAL && !result->plan.append_only) {
        planner_fail(planner, select->emit_position, SQLSTATE_INVALID_DEFINITION,
                     "EMIT FINAL needs a result whose rows become final");
        return error_hint(planner->err, "read FROM TUMBLE(...), and group by window_end");
    }
    return true;
}

/* Only planning shows whether a query follows a topic, so it is first tried as a snapshot. */
Node *statement_result(Planner *planner, const Destination *destination)
{
    const Select *select = planner->outermost;
    const Assembly *assembly = planner->context->assembly;
    const Reach *reach = assembly == NULL ? NULL : assembly->virtuals;
    if (planner->target <= TARGET_INSERT && select->emit != EMIT_CLAUSE_CHANGES) {
        Node *snapshot = select_plan(planner, select, reach, destination);
        if (snapshot == NULL || !planner->follows_topic || select->emit == EMIT_CLAUSE_SNAPSHOT)
            return remote_tables_check(planner, snapshot);
        planner->expression_size = 0;
    }
    planner->continuous = true;
    Node *result = remote_tables_check(planner, select_plan(planner, select, reach, destination));
    return result != NULL && check_continuous(planner, result) ? result : NULL;
}

Node *statement_drop_hidden(Planner *planner, const Node *result)
{
    Outputs outputs = node_outputs(planner, result, result->visible_count);
    return node_project(planner, result, &outputs);
}

void statement_settle_parameters(Planner *planner, Plan *plan)
{
    Type *types = ARENA_ARRAY(planner->arena, Type, planner->parameters.count);
    for (size_t i = 0; i < planner->parameters.count; i++) {
        Type type = planner->parameters.items[i];
        types[i] = type.id == TYPE_UNKNOWN ? (Type){TYPE_VARCHAR} : type;
    }
    plan->parameter_types = types;
    plan->parameter_count = (int)planner->parameters.count;
}

Plan *statement_finish(Planner *planner, Node *root, int column_count)
{
    if (planner->context->assembly == NULL) {
        root = node_prune(planner, root);
        node_name_state(planner, root);
    }
    Plan *plan = ARENA_NEW(planner->arena, Plan);
    *plan = (Plan){.root = &root->plan,
                   .columns = root->plan.columns,
                   .column_count = column_count,
                   .continuous = planner->continuous,
                   .has_ttl = planner->state_ttl_us > 0,
                   .reads_catalog = planner->reads_catalog,
                   .is_volatile = planner->volatile_position != 0,
                   .op_column = -1,
                   .stamp_column = -1};
    statement_settle_parameters(planner, plan);
    return plan;
}

static Node *lead_with_op(Planner *planner, const Node *rows)
{
    Node *net = node_net(planner, rows, false);
    int count = rows->plan.column_count;
    Outputs outputs = {0};
    for (int i = 0; i <= count; i++) {
        int column = i == 0 ? count : i - 1;
        outputs_add(planner, &outputs, node_column(planner, net, column),
                    net->plan.columns[column].name);
    }
    return node_project(planner, net, &outputs);
}

static ChangeKey change_key_of(Planner *planner, const PlanNode *rows)
{
    if (rows->append_only)
        return (ChangeKey){0};
    ChangeKey key = {true, rows->keyed, ARENA_ARRAY(planner->arena, bool, rows->column_count + 1)};
    for (int i = 0; rows->keyed && i < rows->key_count; i++)
        key.is_part[rows->key_columns[i] + 1] = true;
    return key;
}

const Plan *plan_select(const PlanContext *context, const Select *select, Error *err)
{
    Planner planner;
    if (!statement_begin(&planner, context, TARGET_CLIENT, select, err))
        return NULL;
    Node *node = statement_result(&planner, NULL);
    if (node == NULL)
        return NULL;
    node = statement_drop_hidden(&planner, node);
    ChangeKey key = change_key_of(&planner, &node->plan);
    if (key.updates)
        node = lead_with_op(&planner, node);
    if (planner.continuous && (node = select_limit(&planner, node, select)) == NULL)
        return NULL;
    Plan *plan = statement_finish(&planner, node, node->plan.column_count);
    plan->change_key = key;
    plan->origins = key.updates ? NULL : planner.origins;
    return plan;
}

Scans plan_scans(const Plan *plan, Arena *arena)
{
    Scans scans = {0};
    PlanNodes nodes = plan_nodes(plan, arena);
    for (size_t i = 0; i < nodes.count; i++)
        if (plan_node_is_input(nodes.items[i]) || nodes.items[i]->kind == PLAN_SCAN_SYSTEM)
            list_push_in(arena, &scans, &nodes.items[i]->scan);
    return scans;
}
