#include "sql/defaults.h"

#include "sql/bind.h"
#include "sql/expansion.h"
#include "sql/link/domains.h"
#include "sql/parser.h"

static const Expr *bind_default(Planner *planner, const Ast *value, const Column *column)
{
    Binder binder = bind_alone(planner, NULL, "DEFAULT");
    const Relation *sink = planner->sink;
    planner->sink = NULL; /* A default cannot be DEFAULT. */
    const Expr *expr = bind_for_column(&binder, value, column);
    planner->sink = sink;
    return expr;
}

const Expr *default_bind(Planner *planner, const Relation *relation, int column, int position)
{
    const Column *defined = &relation->columns[column];
    if (relation->defaults == NULL || relation->defaults[column] == NULL)
        return expr_null(planner, defined->type);
    Expansion expansion = {
        "the default of column",  defined->name, NULL, relation->made_in_database,
        relation->made_in_schema, position};
    if (!expansion_begin(planner, &expansion))
        return NULL;
    expansion.context.actor = NULL; /* The table's creator was checked. */
    const Ast *value = parse_expression(relation->defaults[column], planner->arena, planner->err);
    const Expr *expr = value == NULL ? NULL : bind_default(planner, value, defined);
    expansion_end(planner, &expansion, expr != NULL);
    return expr;
}

const Expr *const *plan_defaults(const PlanContext *context, const Relation *relation, Error *err)
{
    Planner planner = {context, context->arena, err};
    const Expr **defaults = ARENA_ARRAY(planner.arena, const Expr *, relation->column_count);
    for (int i = 0; i < relation->column_count; i++)
        if ((defaults[i] = default_bind(&planner, relation, i, 1)) == NULL)
            return NULL;
    return defaults;
}

bool plan_check_defaults(const PlanContext *context, const Statement *create, Error *err)
{
    PlanContext without_parameters = *context;
    without_parameters.allows_parameters = false;
    Planner planner = {&without_parameters, context->arena, err};
    for (size_t i = 0; i < create->columns.count; i++) {
        const ColumnDefinition *definition = &create->columns.items[i];
        Column column;
        if (definition->default_value != NULL &&
            (!domain_declare_column(context, definition, &column, err) ||
             bind_default(&planner, definition->default_value, &column) == NULL))
            return false;
    }
    return true;
}
