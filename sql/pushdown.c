/* Filters go as near to the sources as they can. One that might fail never passes another, so a
 * subquery's condition still guards the conditions outside it. */
#include "sql/over/over.h"
#include "sql/relational/join.h"
#include "sql/relational/logic.h"

/* Conjuncts times nodes. Beyond it filters stay where they are, which is slower but as right. */
#define MAX_PUSHED 200000

/* How many of the node's first columns a filter may test and still go below it; -1 if none may. */
static int passable_count(const PlanNode *node)
{
    switch (node->kind) {
    case PLAN_FILTER:
    case PLAN_UNION:
        return node->column_count;
    case PLAN_REPEAT:
        return node->input->column_count;
    case PLAN_AGGREGATE:
        return node->aggregate.key_count > 0 ? aggregate_plain_key_count(&node->aggregate) : -1;
    default:
        return node->shape.partition_count > 0 ? node->shape.partition_count : -1;
    }
}

/* The conjunct in terms of the node's input, or NULL if it must stay above. */
static const Expr *lower(Planner *planner, const Node *above, const Expr *conjunct)
{
    const PlanNode *node = &above->plan;
    if (expr_facts(conjunct)->volatility != 0 ||
        ((node->kind == PLAN_FILTER || above->guards) && !logic_cannot_fail(conjunct)))
        return NULL;
    if (node->kind == PLAN_PROJECT)
        return expr_inline(planner, conjunct, node->projections);
    return expr_facts(conjunct)->last_column < passable_count(node) ? conjunct : NULL;
}

static bool is_private_filter(const Node *node)
{
    return node->plan.kind == PLAN_FILTER && !node->shared;
}

static void add_parts(Planner *planner, Exprs *conjuncts, const Expr *predicate)
{
    if (predicate->kind != EXPR_AND)
        list_push_in(planner->arena, conjuncts, predicate);
    for (int i = 0; predicate->kind == EXPR_AND && i < predicate->arg_count; i++)
        add_parts(planner, conjuncts, predicate->args[i]);
}

/* Puts the conjuncts right above the node, after any that are there. */
static Node *place(Planner *planner, Node *node, const Exprs *conjuncts)
{
    if (conjuncts->count == 0)
        return node;
    Exprs all = {0};
    if (is_private_filter(node)) {
        add_parts(planner, &all, node->plan.predicate);
        node = node_input(node);
    }
    for (size_t i = 0; i < conjuncts->count; i++)
        list_push_in(planner->arena, &all, conjuncts->items[i]);
    Node *filter = node_over(planner, PLAN_FILTER, node);
    filter->plan.predicate = logic_all(planner, &all);
    return filter;
}

/* The old conjuncts go first, and together with the new ones may make a top-N. */
static Node *push_past_filter(Planner *planner, Node *filter, const Exprs *conjuncts)
{
    Node *input = node_filter_all(planner, node_input(filter), conjuncts);
    if (!is_private_filter(input))
        return node_with_input(planner, filter, input);
    Exprs stopped = {0};
    add_parts(planner, &stopped, input->plan.predicate);
    return place(planner, node_with_input(planner, filter, node_input(input)), &stopped);
}

/* NULL if the input would then lack a property that the node relies on. */
static Node *push_into_input(Planner *planner, Node *node, const Exprs *conjuncts)
{
    PlanKind kind = node->plan.kind;
    if (kind == PLAN_FILTER)
        return push_past_filter(planner, node, conjuncts);
    Node *earlier = node_input(node), *input = node_filter_all(planner, earlier, conjuncts);
    if (kind == PLAN_UNION)
        return node_union(
            planner, (Node *[]){input, node_filter_all(planner, node_right(node), conjuncts)}, 2);
    bool weaker = input->plan.append_only < earlier->plan.append_only ||
                  input->watermarked < earlier->watermarked;
    return weaker && kind > PLAN_REPEAT ? NULL : node_with_input(planner, node, input);
}

Node *node_filter_all(Planner *planner, Node *node, const Exprs *conjuncts)
{
    if (node->shared || conjuncts->count == 0)
        return place(planner, node, conjuncts);
    Exprs above = {0}, below = {0};
    if (node->joining != NULL)
        return place(planner, join_filter(planner, node, conjuncts, &above), &above);
    planner->pushed_count += conjuncts->count;
    if (planner->pushed_count > MAX_PUSHED)
        return place(planner, node, conjuncts);
    for (size_t i = 0; i < conjuncts->count; i++) {
        const Expr *lowered = lower(planner, node, conjuncts->items[i]);
        if (lowered != NULL)
            add_parts(planner, &below, lowered);
        else
            list_push_in(planner->arena, &above, conjuncts->items[i]);
    }
    Node *pushed = below.count > 0 ? push_into_input(planner, node, &below) : node;
    if (pushed == NULL)
        return place(planner, node, conjuncts);
    Node *top = pushed->plan.kind == PLAN_OVER && above.count > 0
                    ? over_absorb_filter(planner, pushed, &above)
                    : NULL;
    return place(planner, top != NULL ? top : pushed, &above);
}

Node *node_filter(Planner *planner, Node *input, const Expr *predicate)
{
    Exprs conjuncts = {0};
    logic_add_conjuncts(planner, &conjuncts, predicate);
    return node_filter_all(planner, input, &conjuncts);
}
