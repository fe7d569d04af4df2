/* Recognises the joins that time bounds: interval joins and temporal joins. */
#include "base/clock.h"
#include "sql/relational/join.h"
#include "sql/relational/logic.h"
#include "sql/time/time.h"

#define MAX_OFFSET_US (36500 * US_PER_DAY)
/* No zone has ever moved its clocks by more. */
#define ZONE_SLACK_US (26 * US_PER_HOUR)

/* An event time plus a constant. */
typedef struct Moment {
    int column; /* Of the pair. */
    int64_t offset_us;
    bool inexact; /* It adds days, whose length depends on the time zone. */
} Moment;

/* What one conjunct says: the right's time less the left's is within these. */
typedef struct Bound {
    int columns[2];
    int64_t lower_us, upper_us;
    bool exact;
} Bound;

static bool add_offset(Moment *moment, const Expr *constant, int sign, TypeId time_type)
{
    if (constant->kind != EXPR_CONSTANT || constant->value.is_null)
        return false;
    Interval interval = constant->value.interval;
    Int128 us;
    if (time_type == TYPE_BIGINT && type_is_integer(constant->type.id)) {
        us = (Int128)constant->value.i64 * US_PER_MS;
    } else if (constant->type.id == TYPE_INTERVAL && interval.months == 0) {
        us = (Int128)interval.days * US_PER_DAY + interval.us;
        moment->inexact |= time_type == TYPE_TIMESTAMPTZ && interval.days != 0;
    } else {
        return false;
    }
    us = moment->offset_us + sign * us;
    moment->offset_us = (int64_t)us;
    return us >= -MAX_OFFSET_US && us <= MAX_OFFSET_US;
}

static bool read_moment(const Expr *expr, Moment *moment)
{
    expr = logic_unlabel(expr);
    if (expr->kind == EXPR_COLUMN) {
        moment->column = expr->index;
        return type_holds_event_time(expr->type.id);
    }
    bool adds = logic_is_call(expr, "+");
    if (expr->arg_count != 2 || (!adds && !logic_is_call(expr, "-")))
        return false;
    int time = adds && expr->args[0]->kind == EXPR_CONSTANT;
    return add_offset(moment, expr->args[1 - time], adds ? 1 : -1, expr->type.id) &&
           read_moment(expr->args[time], moment);
}

/* Whether the column is never behind the side's watermark. */
static bool is_event_time(const Node *side, int column)
{
    Role role = side->roles[column];
    return role == ROLE_STAMP || role == ROLE_TIME_COLUMN ||
           (side->windowed && (role == ROLE_WINDOW_END || role == ROLE_WINDOW_TIME));
}

/* Rows of the same window have the same stamp. */
static bool read_same_window(const Joining *joining, Bound *bound)
{
    const Node *left = joining->sides[0], *right = joining->sides[1];
    Role role = left->roles[bound->columns[0]];
    if (!left->windowed || !right->windowed || !role_bounds_window(role) ||
        role != right->roles[bound->columns[1]] ||
        (role == ROLE_WINDOW_START &&
         (left->window_us <= 0 || left->window_us != right->window_us)))
        return false;
    *bound = (Bound){{node_find_role(left, ROLE_STAMP), node_find_role(right, ROLE_STAMP)}};
    return bound->columns[0] >= 0 && bound->columns[1] >= 0;
}

static bool read_bound(const Joining *joining, const Expr *test, Bound *bound)
{
    bool less = logic_is_call(test, "<") || logic_is_call(test, "<=");
    bool greater = logic_is_call(test, ">") || logic_is_call(test, ">=");
    Moment moments[2] = {0};
    int width = joining->sides[0]->plan.column_count;
    if ((!less && !greater && !logic_is_call(test, "=")) ||
        test->args[0]->type.id != test->args[1]->type.id ||
        !read_moment(test->args[0], &moments[0]) || !read_moment(test->args[1], &moments[1]) ||
        (moments[0].column < width) == (moments[1].column < width))
        return false;
    bool left_first = moments[0].column < width;
    const Moment *left = &moments[!left_first], *right = &moments[left_first];
    bool exact = !left->inexact && !right->inexact;
    *bound = (Bound){{left->column, right->column - width}, INT64_MIN, INT64_MAX, exact};
    int64_t gap_us = left->offset_us - right->offset_us;
    if (!less && !greater)
        return exact && gap_us == 0 && read_same_window(joining, bound);
    int64_t margin_us = !exact ? -ZONE_SLACK_US : test->function->name[1] != '=';
    if (less == left_first)
        bound->lower_us = gap_us + margin_us;
    else
        bound->upper_us = gap_us - margin_us;
    return is_event_time(joining->sides[0], bound->columns[0]) &&
           is_event_time(joining->sides[1], bound->columns[1]);
}

/* Gathers all the bounds on the same two columns. */
static bool gather_bounds(Planner *planner, const Joining *joining, const int columns[2],
                          TimeBounds *bounds)
{
    *bounds = (TimeBounds){{columns[0], columns[1]}, INT64_MIN, INT64_MAX};
    for (size_t i = 0; i < joining->conjuncts.count; i++) {
        Bound bound;
        bool applies = read_bound(joining, joining->conjuncts.items[i], &bound) &&
                       bound.columns[0] == columns[0] && bound.columns[1] == columns[1];
        if (applies) {
            bounds->lower_us = MAX(bounds->lower_us, bound.lower_us);
            bounds->upper_us = MIN(bounds->upper_us, bound.upper_us);
        }
        if (!applies || !bound.exact)
            list_push_in(planner->arena, &bounds->rest, joining->conjuncts.items[i]);
    }
    if (bounds->lower_us > bounds->upper_us) {
        bounds->upper_us = bounds->lower_us;
        list_push_in(planner->arena, &bounds->rest, logic_boolean(planner, false));
    }
    return bounds->lower_us != INT64_MIN && bounds->upper_us != INT64_MAX;
}

bool join_find_time_bounds(Planner *planner, const Joining *joining, TimeBounds *bounds)
{
    enum {
        MAX_TRIED = 16
    };
    for (size_t i = 0, tried = 0; i < joining->conjuncts.count && tried < MAX_TRIED; i++) {
        Bound bound;
        if (!read_bound(joining, joining->conjuncts.items[i], &bound))
            continue;
        if (gather_bounds(planner, joining, bound.columns, bounds))
            return true;
        tried++;
    }
    return false;
}

bool join_side_is_stream(const Planner *planner, const Node *side)
{
    return node_find_role(side, ROLE_STAMP) >= 0 && !side->reads_view && side->plan.append_only &&
           (planner->continuous || !side->revises || side->windowed);
}

static Node *stamp_by_window(Planner *planner, Node *side)
{
    int bound = side->plan.column_count - 1;
    while (bound >= 0 && !role_bounds_window(side->roles[bound]))
        bound--;
    if (bound < 0 || side->windowed)
        return side;
    int stamp = node_find_role(side, ROLE_STAMP);
    Outputs outputs = node_outputs(planner, side, side->plan.column_count);
    outputs.items[stamp].expr = time_last_instant(planner, side, bound);
    Node *node = node_project(planner, side, &outputs);
    for (int i = 0; i < side->plan.column_count; i++)
        node->roles[i] = side->roles[i] == ROLE_TIME_COLUMN ? ROLE_NONE : side->roles[i];
    node->visible_count = side->visible_count;
    node->windowed = true;
    return node;
}

void join_stamp_windows(Planner *planner, Joining *joining)
{
    TimeBounds bounds;
    if (joining->origin != JOIN_OF_FROM || time_window_emit(planner) != EMIT_ON_WINDOW)
        return;
    Joining stamped = *joining;
    for (int side = 0; side < 2; side++) {
        if (!join_side_is_stream(planner, joining->sides[side]) ||
            !joining->sides[side]->watermarked)
            return;
        stamped.sides[side] = stamp_by_window(planner, joining->sides[side]);
    }
    if (!join_find_time_bounds(planner, joining, &bounds) &&
        join_find_time_bounds(planner, &stamped, &bounds))
        *joining = stamped;
}

/* The side's columns and then its filter, if it has one, over the upsert's columns. */
static bool flatten(Planner *planner, const Node *side, Outputs *outputs, const Expr **filter)
{
    *outputs = node_outputs(planner, side, side->plan.column_count);
    *filter = NULL;
    for (const PlanNode *node = &side->plan; node->kind != PLAN_UPSERT; node = node->input) {
        if (node->kind == PLAN_FILTER) {
            *filter = logic_combine(planner, EXPR_AND, node->predicate, *filter);
            continue;
        }
        if (*filter != NULL && (*filter = expr_inline(planner, *filter, node->projections)) == NULL)
            return false;
        for (size_t i = 0; i < outputs->count; i++) {
            const Expr **expr = &outputs->items[i].expr;
            if ((*expr = expr_inline(planner, *expr, node->projections)) == NULL)
                return false;
        }
    }
    return true;
}

bool join_find_versions(Planner *planner, const Node *side, Versions *versions)
{
    const Node *upsert = side;
    while (upsert->plan.kind == PLAN_FILTER || upsert->plan.kind == PLAN_PROJECT)
        upsert = node_input(upsert);
    Outputs outputs;
    const Expr *filter;
    if (upsert->plan.kind != PLAN_UPSERT || upsert->plan.input->kind != PLAN_SCAN_TOPIC ||
        !flatten(planner, side, &outputs, &filter))
        return false;
    int *key = ARENA_ARRAY(planner->arena, int, upsert->plan.key_count);
    for (int i = 0; i < upsert->plan.key_count; i++)
        if ((key[i] = outputs_find(&outputs,
                                   node_column(planner, upsert, upsert->plan.key_columns[i]))) < 0)
            return false;
    for (size_t i = 0; i < outputs.count; i++)
        if (!logic_cannot_fail(outputs.items[i].expr))
            outputs.items[i].expr = logic_if(planner, filter, outputs.items[i].expr, NULL);

    Node *scan = arena_copy(planner->arena, node_input(upsert), sizeof(Node));
    outputs_add(planner, &outputs, node_column(planner, scan, node_find_role(scan, ROLE_STAMP)),
                "event_time");
    if (filter != NULL)
        outputs_add(planner, &outputs, filter, "wanted");
    *versions = (Versions){node_project(planner, scan, &outputs), key, upsert->plan.key_count,
                           scan->plan.scan.time_column != SCAN_RECORD_TIME};
    return true;
}
