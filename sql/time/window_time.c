/* Which time places rows in windows: their event time, a named column, or their arrival. */
#include "base/clock.h"
#include "sql/coerce.h"
#include "sql/time/nodes.h"

#include <strings.h>

#define SHORTEST_CLOCK_PERIOD_US (50 * US_PER_MS)

bool time_names_arrival(const char *name)
{
    return strcasecmp(name, "proctime()") == 0;
}

/* Whether the column is the clock's reading, as a projection below took it. */
static bool holds_arrival(const Node *node, int column)
{
    for (; node->plan.kind == PLAN_PROJECT || node->plan.kind == PLAN_FILTER;
         node = node_input(node)) {
        if (node->plan.kind == PLAN_FILTER)
            continue;
        const Expr *expr = node->plan.projections[column];
        if ((column = expr_source_column(expr)) < 0)
            return time_is_clock(expr);
    }
    return false;
}

static bool use_arrival(Planner *planner, int position, int64_t period_us, WindowTime *time)
{
    const Node *input = time->input;
    if (!planner->continuous) {
        time->expr = event_time_of(planner, coerce_call(planner, "now", NULL, 0, NULL, position));
        return true;
    }
    if (!input->plan.append_only || (input->reads_view && planner_is_persistent(planner))) {
        planner_fail(planner, position, SQLSTATE_NOT_SUPPORTED,
                     "a processing-time window over %s is not supported",
                     input->plan.append_only ? "a view" : "rows that can be updated or deleted");
        return error_hint(planner->err, "put the window on a stream");
    }
    bool closes = time_window_emit(planner) == EMIT_ON_WINDOW;
    period_us = closes ? roundup(SHORTEST_CLOCK_PERIOD_US, period_us) : 0;
    Node *node = time_expire_node(planner, input, (ExpirePlan){EXPIRE_STAMP_ARRIVAL, period_us});
    node->plan.shape.summary = "Stamp with the processing time";
    int stamp = input->plan.column_count;
    for (int i = 0; i < stamp; i++)
        if (node->roles[i] != ROLE_RECORD_TIME)
            node->roles[i] = ROLE_NONE;
    node->roles[stamp] = ROLE_STAMP;
    *time = (WindowTime){node, node_column(planner, node, stamp), true};
    return true;
}

static bool follows_watermark(const Node *input, int column)
{
    Role role = input->roles[column];
    return input->watermarked &&
           (input->windowed ? role == ROLE_WINDOW_TIME || role == ROLE_WINDOW_END
                            : role == ROLE_TIME_COLUMN);
}

static bool find_event_time(Planner *planner, const Node *input, const From *from, int *column)
{
    *column = node_find_role(input, ROLE_STAMP);
    if (*column < 0)
        *column = node_find_role(input, ROLE_TIME_COLUMN);
    if (*column >= 0)
        return true;
    planner_fail(planner, from->name.position, SQLSTATE_INVALID_DEFINITION,
                 "\"%s\" has no event time to place its rows in windows",
                 from->name.name != NULL ? from->name.name : "subquery");
    return error_hint(planner->err, "add WITH ('timestamp' = 'column') after the window");
}

bool time_find_window_time(Planner *planner, const From *from, bool scans, int64_t period_us,
                           WindowTime *time)
{
    const Node *input = time->input;
    const char *named = properties_text(&from->properties, "timestamp", NULL);
    int column, position = from->name.position;
    if (named != NULL && time_names_arrival(named))
        return use_arrival(planner, position, period_us, time);
    if (named == NULL || scans) {
        if (!find_event_time(planner, input, from, &column))
            return false;
        time->watermarked = input->watermarked;
    } else {
        if (!resolve_time_column(input->plan.columns, input->visible_count, named, &column,
                                 planner->err))
            return error_at(planner->err, position);
        if (holds_arrival(input, column))
            return use_arrival(planner, position, period_us, time);
        time->watermarked = follows_watermark(input, column);
    }
    time->expr = event_time_of(planner, node_column(planner, input, column));
    return time->expr != NULL;
}
