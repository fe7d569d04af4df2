/* Filters go below projections, and below aggregates if they test only keys. They never pass one
 * another, so a subquery's condition still guards the conditions outside it. */
#include "sql/node.h"

static void add_conjuncts(Planner *planner, Exprs *conjuncts, const Expr *predicate)
{
    if (predicate->kind != EXPR_AND) {
        list_push_in(planner->arena, conjuncts, predicate);
        return;
    }
    for (int i = 0; i < predicate->arg_count; i++)
        add_conjuncts(planner, conjuncts, predicate->args[i]);
}

/* The conjunct in terms of the node's input, or NULL if it must stay above. */
static const Expr *lower(Planner *planner, const PlanNode *node, const Expr *conjunct)
{
    if (expr_facts(conjunct)->volatility != 0)
        return NULL;
    if (node->kind == PLAN_PROJECT)
        return expr_inline(planner, conjunct, node->projections);
    if (node->kind != PLAN_AGGREGATE || node->aggregate.key_count == 0)
        return NULL;
    return expr_facts(conjunct)->last_column < node->aggregate.key_count ? conjunct : NULL;
}

static Node *push(Planner *planner, Node *node, const Exprs *conjuncts)
{
    Exprs above = {0}, below = {0};
    if (node->plan.kind == PLAN_FILTER)
        add_conjuncts(planner, &above, node->plan.predicate);
    for (size_t i = 0; i < conjuncts->count; i++) {
        const Expr *lowered = lower(planner, &node->plan, conjuncts->items[i]);
        if (lowered != NULL)
            add_conjuncts(planner, &below, lowered);
        else
            list_push_in(planner->arena, &above, conjuncts->items[i]);
    }
    if (below.count > 0)
        node->plan.input = &push(planner, node_input(node), &below)->plan;
    if (above.count == 0)
        return node;
    Node *filter = node->plan.kind == PLAN_FILTER ? node : node_over(planner, PLAN_FILTER, node);
    filter->plan.predicate = above.count == 1
                                 ? above.items[0]
                                 : expr_compound(planner, EXPR_AND, (Type){TYPE_BOOLEAN}, NULL,
                                                 above.items, (int)above.count);
    return filter;
}

Node *node_filter(Planner *planner, Node *input, const Expr *predicate)
{
    Exprs conjuncts = {0};
    add_conjuncts(planner, &conjuncts, predicate);
    return push(planner, input, &conjuncts);
}
