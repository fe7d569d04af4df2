/* The items of FROM: each becomes a node, and a scope that names its columns. */
#include "sql/coerce.h"
#include "sql/select.h"
#include "sql/time/time.h"
#include "sql/unsupported.h"

static const Reach *find_common_table(const Reach *reach, const Name *name)
{
    while (reach != NULL && strcmp(reach->table->alias.name, name->name) != 0)
        reach = reach->earlier;
    return name->schema == NULL ? reach : NULL;
}

/* Each reference plans it anew. */
static Node *plan_common_table(Planner *planner, const Reach *found)
{
    const CommonTable *table = found->table;
    Node *node = select_plan(planner, table->select, found->earlier, NULL);
    Scope scope;
    if (node == NULL || !scope_init(planner, &scope, node, NULL, &table->alias, table->position))
        return NULL;
    Outputs outputs = node_outputs(planner, node, node->plan.column_count);
    for (int i = 0; i < node->visible_count; i++)
        outputs.items[i].name = scope.ranges.items[0].columns.items[i].name;
    Node *renamed = node_project(planner, node, &outputs);
    renamed->visible_count = node->visible_count;
    return renamed;
}

static Node *plan_series(Planner *planner, const From *from)
{
    int position = from->name.position;
    if (strcmp(from->name.name, "generate_series") != 0 || from->args.count < 2 ||
        from->args.count > 3) {
        refuse_feature(
            "a function in FROM other than TUMBLE or generate_series(start, stop[, step])",
            position, planner->err);
        return NULL;
    }
    Column *column = ARENA_NEW(planner->arena, Column);
    const char *name = from->alias.name != NULL ? from->alias.name : from->name.name;
    *column = (Column){arena_strdup(planner->arena, name), {TYPE_INTEGER}};
    const Expr *args[] = {NULL, NULL, expr_constant(planner, column->type, (Value){.i64 = 1})};
    for (size_t i = 0; i < from->args.count; i++) {
        args[i] = bind_expression(&(Binder){planner, .clause = "FROM"}, from->args.items[i]);
        if (args[i] == NULL)
            return NULL;
        TypeId type = args[i]->type.id;
        if (type != TYPE_UNKNOWN && !type_is_integer(type)) {
            refuse_feature("generate_series of anything but integers", position, planner->err);
            return NULL;
        }
        column->type.id = MAX(column->type.id, type);
    }
    for (size_t i = 0; i < LENGTH_OF(args); i++)
        if ((args[i] = coerce(planner, args[i], column->type, CAST_IMPLICIT, position)) == NULL)
            return NULL;
    Node *node = node_source(planner, PLAN_SERIES, column, 1);
    node->plan.series.start = args[0];
    node->plan.series.stop = args[1];
    node->plan.series.step = args[2];
    return node;
}

/* For an item that is no scan. */
static bool check_no_properties(Planner *planner, const From *from)
{
    for (size_t i = 0; i < from->properties.count; i++) {
        const Property *property = &from->properties.items[i];
        if (from->kind != FROM_TUMBLE || strcmp(property->name, "timestamp") != 0) {
            refuse_feature("a source property on anything but a relation", property->position,
                           planner->err);
            return error_hint(planner->err, "put it after the relation that it is meant for");
        }
    }
    return true;
}

/* *relation is set if the item scans one. */
static Node *plan_item(Planner *planner, const From *from, const Reach *reach,
                       const Relation **relation)
{
    bool named = from->kind == FROM_RELATION || from->kind == FROM_TUMBLE;
    const Reach *found = named ? find_common_table(reach, &from->name) : NULL;
    if (named && found == NULL) {
        *relation = resolve_relation(planner->context, &from->name, planner->err);
        return *relation == NULL ? NULL : relation_plan(planner, *relation, from);
    }
    if (!check_no_properties(planner, from))
        return NULL;
    if (found != NULL)
        return plan_common_table(planner, found);
    return from->kind == FROM_SUBQUERY ? select_plan(planner, from->subquery, reach, NULL)
                                       : plan_series(planner, from);
}

bool from_plan(Planner *planner, const From *from, const Reach *reach, Scope *scope)
{
    if (from == NULL) {
        *scope = (Scope){node_source(planner, PLAN_VALUES, NULL, 0)};
        scope->node->plan.values.row_count = 1;
        return true;
    }
    const Relation *relation = NULL;
    Node *node = plan_item(planner, from, reach, &relation);
    if (node != NULL && from->kind == FROM_TUMBLE)
        node = time_window_plan(planner, node, from, relation != NULL);
    if (node == NULL ||
        !scope_init(planner, scope, node, from->name.name, &from->alias, from->name.position))
        return false;
    if (from->alias.name == NULL)
        scope->ranges.items[0].relation = relation;
    return true;
}
