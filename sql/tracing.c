#include "sql/tracing.h"

#include "sql/event_properties.h"

bool tracing_is_on(const Planner *planner)
{
    /* Those of an application or a pipeline hold for all of its statements. */
    const Properties *shared = planner->context->query_properties;
    return planner_is_persistent(planner) && planner->target != TARGET_VIEW &&
           properties_boolean(shared ?: &planner->outermost->query_properties, TRACE_PROPERTY,
                              false);
}

const Expr *tracing_basis(Planner *planner, const Node *node)
{
    int column = node_find_role(node, ROLE_TRACE);
    return column < 0 ? expr_null(planner, (Type){TYPE_VARBINARY})
                      : node_column(planner, node, column);
}

void tracing_carry(Planner *planner, const Node *input, Outputs *outputs)
{
    if (node_find_role(input, ROLE_TRACE) >= 0)
        outputs_add(planner, outputs, tracing_basis(planner, input), TRACE_BASIS_NAME);
}

Node *tracing_project(Planner *planner, const Node *input, Outputs outputs)
{
    if (!tracing_is_on(planner))
        return node_project(planner, input, &outputs);
    outputs.capacity = outputs.count;
    outputs_add(planner, &outputs, tracing_basis(planner, input), TRACE_BASIS_NAME);
    Node *node = node_project(planner, input, &outputs);
    node->roles[outputs.count - 1] = ROLE_TRACE;
    return node;
}

Node *tracing_drop_hidden(Planner *planner, const Node *rows)
{
    Outputs outputs = node_outputs(planner, rows, rows->visible_count);
    tracing_carry(planner, rows, &outputs);
    return node_project(planner, rows, &outputs);
}
