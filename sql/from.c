/* The items of FROM: each becomes a node, and a scope that names its columns. */
#include "sql/pattern/pattern.h"
#include "sql/relational/correlation.h"
#include "sql/relational/from_parts.h"
#include "sql/relational/query.h"
#include "sql/time/time.h"
#include "sql/unsupported.h"

/* For an item that is no scan. A window or pattern above it reads 'timestamp' by itself. */
static bool check_no_properties(Planner *planner, const From *from, bool is_input)
{
    for (size_t i = 0; i < from->properties.count; i++) {
        const Property *property = &from->properties.items[i];
        if (!is_input || strcmp(property->name, "timestamp") != 0) {
            refuse_feature("a source property on anything but a relation", property->position,
                           planner->err);
            return error_hint(planner->err, "put it after the relation that it is meant for");
        }
    }
    return true;
}

static bool name_item(Planner *planner, const From *from, Node *node, const Relation *relation,
                      Scope *scope)
{
    if (node == NULL ||
        !scope_init(planner, scope, node, from->name.name, &from->alias, from->name.position))
        return false;
    if (from->alias.name == NULL)
        scope->ranges.items[0].relation = relation;
    if (from->kind == FROM_RELATION)
        scope->ranges.items[0].source = relation;
    return true;
}

static bool plan_item(Planner *planner, const From *from, const Reach *reach, bool is_input,
                      Scope *scope);

static bool plan_over_input(Planner *planner, const From *from, const Reach *reach, Scope *scope)
{
    Scope input;
    if (!plan_item(planner, from->input, reach, true, &input))
        return false;
    if ((from->kind == FROM_MATCH || from->kind == FROM_SESSION) &&
        correlation_ids(planner, input.node).count > 0)
        return refuse_feature("SESSION or MATCH_RECOGNIZE over rows that depend on an outer query",
                              from->name.position, planner->err);
    if (from->kind == FROM_MATCH)
        return name_item(planner, from, match_plan(planner, &input, from), NULL, scope);
    const Relation *relation = input.ranges.items[0].source;
    bool scans = relation != NULL && relation->kind != RELATION_VIEW;
    return name_item(planner, from, time_window_plan(planner, input.node, from, scans), relation, scope);
}

static bool plan_item(Planner *planner, const From *from, const Reach *reach, bool is_input,
                      Scope *scope)
{
    if (from->input != NULL)
        return plan_over_input(planner, from, reach, scope);
    Node *common =
        from->kind == FROM_RELATION ? select_find_common_table(planner, reach, &from->name) : NULL;
    if (from->kind == FROM_RELATION && common == NULL) {
        const Relation *relation = resolve_relation(planner->context, &from->name, planner->err);
        return relation != NULL &&
               name_item(planner, from, relation_plan(planner, relation, from), relation, scope);
    }
    if (!check_no_properties(planner, from, is_input))
        return false;
    if (from->kind == FROM_JOIN)
        return from_plan_join(planner, from, reach, scope);
    if (from->kind == FROM_FUNCTION) {
        Outputs columns;
        return from_bind_function(planner, from, NULL, &columns) &&
               from_plan_function(planner, from, NULL, columns, false, scope);
    }
    return name_item(planner, from,
                     common != NULL ? common : select_plan(planner, from->subquery, reach, NULL),
                     NULL, scope);
}

bool from_plan(Planner *planner, const From *from, const Reach *reach, Scope *scope)
{
    if (from != NULL)
        return plan_item(planner, from, reach, false, scope);
    *scope = (Scope){node_unit(planner)};
    return true;
}
