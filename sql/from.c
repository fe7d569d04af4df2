/* The items of FROM: each becomes a node, and a scope that names its columns. */
#include "base/clock.h"
#include "sql/coerce.h"
#include "sql/select.h"
#include "sql/unsupported.h"

#define MAX_WINDOW_DAYS 36500

static const char *const window_columns[] = {"window_start", "window_end", "window_time"};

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

static bool bind_window_size(Planner *planner, const Ast *ast, int64_t *size_us)
{
    const Expr *size = bind_argument(&(Binder){planner, .clause = "SIZE"}, ast, TYPE_INTERVAL);
    if (size == NULL)
        return false;
    Interval interval = size->value.interval;
    if (size->kind != EXPR_CONSTANT || size->value.is_null || interval.months != 0)
        return planner_fail(planner, ast->position, SQLSTATE_INVALID_PARAMETER_VALUE,
                            "a window's size must be a constant, in weeks or smaller units");
    Int128 us = (Int128)interval.days * US_PER_DAY + interval.us;
    if (us <= 0 || us > MAX_WINDOW_DAYS * US_PER_DAY)
        return planner_fail(planner, ast->position, SQLSTATE_INVALID_PARAMETER_VALUE,
                            "a window's size must be above zero and at most %d days",
                            MAX_WINDOW_DAYS);
    *size_us = (int64_t)us;
    return true;
}

/* The column that places rows in windows. A scan has already taken in its properties. */
static bool find_window_time(Planner *planner, const Node *input, const From *from, bool scans,
                             int *column, bool *watermarked)
{
    const char *named = scans ? NULL : properties_text(&from->properties, "timestamp", NULL);
    if (named != NULL) {
        if (!resolve_time_column(input->plan.columns, input->visible_count, named, column,
                                 planner->err))
            return error_at(planner->err, from->name.position);
        Role role = input->roles[*column];
        *watermarked =
            input->watermarked && role == (input->windowed ? ROLE_WINDOW_TIME : ROLE_TIME_COLUMN);
        return true;
    }
    *watermarked = input->watermarked;
    *column = node_find_role(input, ROLE_STAMP);
    if (*column < 0)
        *column = node_find_role(input, ROLE_TIME_COLUMN);
    if (*column >= 0)
        return true;
    planner_fail(planner, from->name.position, SQLSTATE_INVALID_DEFINITION,
                 "\"%s\" has no event time to place its rows in windows", from->name.name);
    return error_hint(planner->err, "add WITH ('timestamp' = 'column') after TUMBLE(...)");
}

static bool is_window_column(const char *name)
{
    for (size_t i = 0; i < LENGTH_OF(window_columns); i++)
        if (strcmp(name, window_columns[i]) == 0)
            return true;
    return false;
}

/* The new bounds take the place of any earlier window's. */
static Node *add_window_bounds(Planner *planner, const Node *input, const Expr *const *bounds)
{
    Outputs outputs = {0};
    const Column *columns = input->plan.columns;
    for (int i = 0; i < input->visible_count; i++)
        if (!is_window_column(columns[i].name))
            outputs_add(planner, &outputs, node_column(planner, input, i), columns[i].name);
    size_t first = outputs.count;
    for (size_t i = 0; i < LENGTH_OF(window_columns); i++)
        outputs_add(planner, &outputs, bounds[i], window_columns[i]);
    int visible_count = (int)outputs.count;
    for (int i = input->visible_count; i < input->plan.column_count; i++)
        outputs_add(planner, &outputs, node_column(planner, input, i), columns[i].name);

    Node *node = node_project(planner, input, &outputs);
    for (size_t i = 0; i < outputs.count; i++)
        if (role_bounds_window(node->roles[i]))
            node->roles[i] = ROLE_NONE;
    for (size_t i = 0; i < LENGTH_OF(window_columns); i++)
        node->roles[first + i] = (Role)(ROLE_WINDOW_START + i);
    node->visible_count = visible_count;
    node->windowed = false;
    return node;
}

static Node *plan_tumble(Planner *planner, const Node *input, const From *from, bool scans)
{
    int64_t size_us = 0;
    int column;
    bool watermarked;
    if (!bind_window_size(planner, from->args.items[0], &size_us) ||
        !find_window_time(planner, input, from, scans, &column, &watermarked))
        return NULL;
    const Expr *args[] = {event_time_of(planner, node_column(planner, input, column)),
                          expr_constant(planner, (Type){TYPE_BIGINT}, (Value){.i64 = size_us})};
    const Expr *start = coerce_call(planner, "window_floor", args, 2, NULL, from->name.position);
    const Expr *bounds[] = {start, timestamp_plus(planner, start, size_us),
                            timestamp_plus(planner, start, size_us - 1)};
    if (bounds[1] == NULL)
        return NULL;
    Node *node = add_window_bounds(planner, input, bounds);
    node->window_us = size_us;
    node->watermarked = watermarked;
    return node;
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
        node = plan_tumble(planner, node, from, relation != NULL);
    if (node == NULL ||
        !scope_init(planner, scope, node, from->name.name, &from->alias, from->name.position))
        return false;
    if (from->alias.name == NULL)
        scope->ranges.items[0].relation = relation;
    return true;
}
