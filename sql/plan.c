#include "sql/plan.h"

static void add_node(PlanNodes *nodes, const PlanNode *node, Arena *arena)
{
    if (node == NULL)
        return;
    for (size_t i = 0; i < nodes->count; i++)
        if (nodes->items[i] == node)
            return;
    add_node(nodes, node->input, arena);
    add_node(nodes, node->right, arena);
    list_push_in(arena, nodes, node);
}

PlanNodes plan_nodes(const Plan *plan, Arena *arena)
{
    PlanNodes nodes = {0};
    add_node(&nodes, plan->root, arena);
    return nodes;
}

static bool is_twin(const PlanNode *node, const PlanNode *other)
{
    if (plan_node_is_input(node))
        return plan_node_is_input(other) && node->scan.relation->id == other->scan.relation->id &&
               scan_reach(&node->scan) == scan_reach(&other->scan);
    return other->identity != NULL && strcmp(node->identity, other->identity) == 0;
}

static bool must_have_twin(const Plan *plan, const PlanNode *node)
{
    bool forgets = node->kind == PLAN_NET && !node->net_keeps_rows && plan->part_count == 0;
    bool looks_up = node->kind == PLAN_JOIN && node->join.timing == JOIN_LOOKUP;
    return plan_node_is_input(node) || (node->identity != NULL && !forgets && !looks_up);
}

bool plan_can_succeed(const Plan *plan, const Plan *earlier, Arena *arena)
{
    PlanNodes nodes = plan_nodes(plan, arena);
    PlanNodes unmatched = plan_nodes(earlier, arena);
    for (size_t i = 0; i < nodes.count; i++) {
        if (!must_have_twin(plan, nodes.items[i]))
            continue;
        size_t twin = 0;
        while (twin < unmatched.count && !is_twin(nodes.items[i], unmatched.items[twin]))
            twin++;
        if (twin == unmatched.count)
            return false;
        list_remove(&unmatched, twin);
    }
    /* A processor may hold rows that the query's positions are past. */
    for (size_t i = 0; i < unmatched.count; i++)
        if (plan_node_is_input(unmatched.items[i]) || unmatched.items[i]->kind == PLAN_PROCESS)
            return false;
    return true;
}
