/* A function in FROM. */
#include "sql/coerce.h"
#include "sql/relational/from_parts.h"
#include "sql/relational/generator.h"
#include "sql/relational/logic.h"
#include "sql/relational/lowering.h"
#include "sql/relational/query.h"
#include "types/nested.h"

void from_add_fields(Planner *planner, const Expr *element, Outputs *columns)
{
    const NestedType *type = nested_type(element->type.id);
    for (int i = 0; i < type->part_count; i++)
        outputs_add(planner, columns, logic_field(planner, element, i), type->parts[i].name);
}

/* A struct becomes a column for each field, unless the alias names just one for it. */
static bool add_elements(Planner *planner, const From *from, const Expr *array, const char *name,
                         bool splits, Outputs *columns)
{
    const Expr **args = arena_copy(planner->arena, &array, sizeof(const Expr *));
    const Expr *element =
        generator_call(planner, "unnest", &(Arguments){args, .count = 1}, from->name.position);
    if (element == NULL)
        return false;
    if (splits && nested_kind(element->type.id) == NESTED_STRUCT &&
        from->alias.columns.count != from->args.count + from->ordinality)
        from_add_fields(planner, element, columns);
    else
        outputs_add(planner, columns, element, name);
    return true;
}

static bool bind_unnest(Planner *planner, const From *from, const Arguments *args, const char *name,
                        Outputs *columns)
{
    for (int i = 0; i < args->count; i++) {
        const Expr *arg = args->exprs[i];
        bool ok =
            nested_kind(arg->type.id) != NESTED_MAP
                ? add_elements(planner, from, arg, args->count == 1 ? name : "unnest", true,
                               columns)
                : add_elements(planner, from, logic_call(planner, "map_keys", arg, NULL), "key",
                               false, columns) &&
                      add_elements(planner, from, logic_call(planner, "map_values", arg, NULL),
                                   "value", false, columns);
        if (!ok)
            return false;
    }
    return true;
}

bool from_bind_function(Planner *planner, const From *from, const Scope *left, Outputs *columns)
{
    Scope scope = left != NULL ? *left : (Scope){node_unit(planner)};
    scope.takes_subqueries = true;
    Binder binder = {planner, &scope, .clause = "functions in FROM"};
    Ast call = {AST_CALL, from->name.position, .text = from->name.name, .args = from->args};
    if (ast_names_user_function(&from->name))
        call.function_name = &from->name;
    bool gives_rows = call.function_name == NULL && generator_is_named(call.text);
    const char *name =
        arena_strdup(planner->arena, from->alias.name != NULL ? from->alias.name : call.text);
    *columns = (Outputs){0};
    Arguments args = {0};
    if (gives_rows && !bind_arguments(&binder, &call, &args))
        return false;
    if (strcmp(call.text, "unnest") == 0 && args.count > 0)
        return bind_unnest(planner, from, &args, name, columns);
    const Expr *value =
        gives_rows ? generator_call(planner, call.text, &args, call.position)
                   : coerce_settle(planner, bind_expression(&binder, &call), call.position);
    if (value != NULL && gives_rows && nested_kind(value->type.id) == NESTED_STRUCT)
        from_add_fields(planner, value, columns);
    else
        outputs_add(planner, columns, value, generator_column_name(call.text) ?: name);
    return value != NULL;
}

/* A series by itself is a source, which gives its rows a step at a time. */
static Node *plan_series(Planner *planner, const From *from, const Output *column)
{
    const Expr *call = column->expr;
    if (!logic_is_call(call, "generate_series") || !generator_is_call(call) || from->ordinality ||
        !type_is_integer(call->type.id) || logic_contains(call, EXPR_SUBQUERY) ||
        logic_contains(call, EXPR_OUTER_COLUMN))
        return NULL;
    Column *columns = ARENA_NEW(planner->arena, Column);
    *columns = (Column){column->name, call->type};
    Node *node = node_source(planner, PLAN_SERIES, columns, 1);
    node->plan.series.start = call->args[0];
    node->plan.series.stop = call->args[1];
    node->plan.series.step = call->args[2];
    return node;
}

/* Gives the repeated rows' columns, and from *offset on, the function's. */
static Node *plan_rows(Planner *planner, const From *from, Node *input, Outputs *columns,
                       bool keeps_empty, int *offset)
{
    for (size_t i = 0; i < columns->count; i++)
        if (!select_check_repeatable(planner, input, columns->items[i].expr, USE_OTHER))
            return NULL;
    ExprPlaces places = lowering_places(planner, columns);
    const Expr *ordinality;
    input = lowering_apply(planner, input, &places);
    Node *rows = generator_lower(planner, input, columns, keeps_empty, &ordinality);
    if (rows == NULL)
        return NULL;
    if (from->ordinality)
        outputs_add(planner, columns, ordinality, "ordinality");
    *offset = rows->plan.column_count;
    Outputs outputs = node_outputs(planner, rows, *offset);
    for (size_t i = 0; i < columns->count; i++)
        list_push_in(planner->arena, &outputs, columns->items[i]);
    Node *node = node_project(planner, rows, &outputs);
    if (from->ordinality && rows != input && node->plan.keyed) {
        /* The ordinality says as much as the number of the copy, and can be selected. */
        int count = node->plan.key_count;
        int *key = arena_copy(planner->arena, node->plan.key_columns, (size_t)count * sizeof(int));
        key[count - 1] = node->plan.column_count - 1;
        node->plan.key_columns = key;
    }
    return node;
}

bool from_plan_function(Planner *planner, const From *from, Node *input, Outputs columns,
                        bool keeps_empty, Scope *scope)
{
    int offset = 0, position = from->name.position;
    Node *node = input == NULL ? plan_series(planner, from, &columns.items[0]) : NULL;
    if (node == NULL)
        node = plan_rows(planner, from, input != NULL ? input : node_unit(planner), &columns,
                         keeps_empty, &offset);
    if (node == NULL)
        return false;
    Node *own = node_source(planner, PLAN_VALUES, node->plan.columns + offset, (int)columns.count);
    Scope named;
    *scope = (Scope){node};
    if (!scope_init(planner, &named, own, from->name.name, &from->alias, position))
        return false;
    named.ranges.items[0].is_value = columns.count == 1 && generator_column_name(from->name.name);
    return scope_append(planner, scope, &named, offset, position);
}
