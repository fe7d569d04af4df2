/* The windows of FROM: each adds the bounds of its rows' windows. */
#include "base/clock.h"
#include "sql/coerce.h"
#include "sql/time/time.h"

#define MAX_WINDOW_DAYS 36500

static const char *const window_columns[] = {"window_start", "window_end", "window_time"};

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

Node *time_window_plan(Planner *planner, const Node *input, const From *from, bool scans)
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
