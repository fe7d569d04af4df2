#include "sql/over/layout.h"

#include "base/clock.h"
#include "sql/coerce.h"
#include "sql/time/time.h"

static bool is_processing_time(const Node *node, const Expr *expr)
{
    while (expr_facts(expr)->is_cast && type_holds_event_time(expr->type.id))
        expr = expr->args[0];
    if (expr->kind != EXPR_COLUMN)
        return expr->function != NULL && (expr->function->flags & FUNCTION_CLOCK) &&
               expr->arg_count == 0 && type_holds_event_time(expr->type.id);
    while (node->plan.kind == PLAN_FILTER)
        node = node_input(node);
    return node->plan.kind == PLAN_PROJECT &&
           is_processing_time(node_input(node), node->plan.projections[expr->index]);
}

static Role role_of(const Node *node, const Expr *expr)
{
    int column = expr_source_column(expr);
    return column < 0 ? ROLE_NONE : node->roles[column];
}

/* rowtime() is the record's time, in milliseconds. */
static bool is_rowtime(const Node *node, const Expr *expr)
{
    return expr->function != NULL && strcmp(expr->function->name, "/") == 0 &&
           role_of(node, expr->args[0]) == ROLE_RECORD_TIME &&
           expr->args[1]->kind == EXPR_CONSTANT && expr->args[1]->value.i64 == US_PER_MS;
}

/* A window's rows count as being at its last instant. */
static bool find_window_clock(const Layout *layout, int column, RowClock *clock)
{
    const Node *input = layout->input;
    Role role = role_of(input, list_at(&layout->columns, column).expr);
    if (!role_bounds_window(role) || (role == ROLE_WINDOW_START && input->window_us == 0))
        return false;
    int64_t to_end_us = role == ROLE_WINDOW_START ? input->window_us : role == ROLE_WINDOW_TIME;
    *clock = (RowClock){column, 1, to_end_us - 1};
    return true;
}

static bool find_event_clock(const Layout *layout, int column, RowClock *clock)
{
    const Node *input = layout->input;
    const Expr *expr = list_at(&layout->columns, column).expr;
    if (input->windowed)
        return find_window_clock(layout, column, clock);
    *clock = (RowClock){column, expr->type.id == TYPE_BIGINT ? US_PER_MS : 1};
    if (role_of(input, expr) == ROLE_STAMP)
        return true;
    if (node_find_role(input, ROLE_TIME_COLUMN) >= 0)
        return role_of(input, expr) == ROLE_TIME_COLUMN && type_holds_event_time(expr->type.id);
    return is_rowtime(input, expr) || role_of(input, expr) == ROLE_RECORD_TIME;
}

static Pace choose_pace(const Layout *layout, RowClock *clock)
{
    const Ordering *ordering = &layout->ordering;
    Emit emit = time_window_emit(layout->planner);
    if (emit == EMIT_AT_END)
        return PACE_AT_END;
    if (!layout->input->plan.append_only)
        return PACE_CHANGES;
    bool is_final = emit == EMIT_ON_WINDOW && layout->input->watermarked;
    for (int i = 0; is_final && i < ordering->partition_count; i++)
        if (find_window_clock(layout, i, clock))
            return PACE_ON_WINDOW;
    if (ordering->key_count == 0 || ordering->keys[0].descending)
        return PACE_CHANGES;
    int column = ordering->keys[0].column;
    *clock = (RowClock){column, 1};
    if (ordering->by_arrival)
        return PACE_ON_ARRIVAL;
    return is_final && find_event_clock(layout, column, clock) ? PACE_ON_TIME : PACE_CHANGES;
}

static void append(Layout *layout, const Expr *expr)
{
    Planner *planner = layout->planner;
    outputs_add(planner, &layout->columns, expr,
                expr->kind == EXPR_COLUMN
                    ? layout->input->plan.columns[expr->index].name
                    : arena_printf(planner->arena, "argument%zu", layout->columns.count + 1));
}

int layout_add(Layout *layout, const Expr *expr)
{
    if (outputs_find(&layout->columns, expr) < 0)
        append(layout, expr);
    return outputs_find(&layout->columns, expr);
}

Layout layout_start(Planner *planner, const Node *input, const Expr *const *exprs,
                    int partition_count, const SortKey *keys, int key_count)
{
    Layout layout = {planner, input};
    for (int i = 0; i < partition_count; i++)
        layout_add(&layout, exprs[i]);
    for (int i = 0; i < input->plan.column_count; i++)
        if (input->roles[i] >= ROLE_OUTER) /* A correlated subquery's rows for each outer value. */
            layout_add(&layout, node_column(planner, input, i));
    SortKey *placed = ARENA_ARRAY(planner->arena, SortKey, key_count);
    Ordering *ordering = &layout.ordering;
    *ordering = (Ordering){(int)layout.columns.count, placed, key_count};
    for (int i = 0; i < key_count; i++) {
        placed[i] = keys[i];
        placed[i].column = layout_add(&layout, exprs[keys[i].column]);
    }
    ordering->by_arrival = key_count == 1 && input->plan.append_only &&
                           is_processing_time(input, exprs[keys[0].column]);
    ordering->pace = choose_pace(&layout, &ordering->clock);
    if (input->plan.append_only && ordering->pace != PACE_AT_END &&
        ordering->pace != PACE_ON_WINDOW)
        ordering->ttl_us = planner->state_ttl_us;
    return layout;
}

Node *layout_node(Layout *layout, PlanKind kind, const Column *added, int added_count)
{
    Planner *planner = layout->planner;
    const Node *input = layout->input;
    int own_count = (int)layout->columns.count;
    layout->places = ARENA_ARRAY(planner->arena, int, input->plan.column_count);
    for (int i = own_count; i-- > 0;)
        if (layout->columns.items[i].expr->kind == EXPR_COLUMN)
            layout->places[layout->columns.items[i].expr->index] = i + 1;
    for (int i = 0; i < input->plan.column_count; i++) {
        if (layout->places[i] == 0)
            append(layout, node_column(planner, input, i));
        layout->places[i] =
            (layout->places[i] > 0 ? layout->places[i] : (int)layout->columns.count) - 1;
    }

    const Node *below = node_project(planner, input, &layout->columns);
    Node *node = node_adding(planner, kind, below, added, added_count);
    node->visible_count = node->plan.column_count;
    node->plan.shape = (PlanShape){own_count, true, layout->ordering.partition_count};
    node->revises = true;
    return node;
}

/* Rows that have waited for their window to close are behind the watermark, so they take the
 * window's time. */
static Node *restamp(const Layout *layout, const Node *node, Outputs *outputs, int stamp)
{
    RowClock clock = layout->ordering.clock;
    const Expr *bound = node_column(layout->planner, node, clock.column);
    if (stamp >= 0)
        list_at(outputs, stamp).expr = timestamp_plus(layout->planner, bound, clock.lag_us);
    Node *restored = node_project(layout->planner, node, outputs);
    for (size_t i = 0; i < outputs->count; i++)
        if (restored->roles[i] == ROLE_TIME_COLUMN)
            restored->roles[i] = ROLE_NONE;
    if (stamp >= 0)
        restored->roles[stamp] = ROLE_STAMP;
    restored->windowed = true;
    return restored;
}

Node *layout_restore(const Layout *layout, const Node *node)
{
    Planner *planner = layout->planner;
    const Node *input = layout->input;
    Outputs outputs = {0};
    for (int i = 0; i < input->plan.column_count; i++)
        outputs_add(planner, &outputs, node_column(planner, node, layout->places[i]),
                    input->plan.columns[i].name);
    for (int i = (int)layout->columns.count; i < node->plan.column_count; i++)
        outputs_add(planner, &outputs, node_column(planner, node, i), node->plan.columns[i].name);
    Node *restored = layout->ordering.pace == PACE_ON_WINDOW && !input->windowed
                         ? restamp(layout, node, &outputs, node_find_role(input, ROLE_STAMP))
                         : node_project(planner, node, &outputs);
    restored->visible_count = input->visible_count;
    return restored;
}

void ordering_apply(const Ordering *ordering, Node *node)
{
    node->plan.append_only = ordering->pace != PACE_CHANGES;
    node->watermarked = node_input(node)->watermarked && ordering->pace != PACE_CHANGES;
    uint64_t meaning = meaning_add((uint64_t)ordering->partition_count,
                                   ordering->pace * 2U + ordering->by_arrival);
    for (int i = 0; i < ordering->key_count; i++) {
        SortKey key = ordering->keys[i];
        meaning =
            meaning_add(meaning, (uint64_t)key.column * 4 + key.descending * 2U + key.nulls_first);
    }
    node->plan.shape.meaning = meaning;
}

const char *ordering_describe(Planner *planner, const Ordering *ordering, const Node *node)
{
    static const char *const paces[] = {
        [PACE_CHANGES] = "",
        [PACE_AT_END] = "",
        [PACE_ON_WINDOW] = ", when the window closes",
        [PACE_ON_TIME] = ", as the watermark passes",
        [PACE_ON_ARRIVAL] = ", on arrival",
    };
    const Column *columns = node->plan.columns;
    Buffer text = {0};
    for (int i = 0; i < ordering->partition_count; i++)
        buffer_printf(&text, "%s%s", i == 0 ? " partition by " : ", ", columns[i].name);
    for (int i = 0; i < ordering->key_count; i++) {
        SortKey key = ordering->keys[i];
        buffer_printf(&text, "%s%s%s", i == 0 ? " order by " : ", ",
                      ordering->by_arrival ? "arrival" : columns[key.column].name,
                      key.descending ? " DESC" : "");
        if (key.nulls_first != key.descending)
            buffer_append_text(&text, key.nulls_first ? " NULLS FIRST" : " NULLS LAST");
    }
    buffer_append_text(&text, paces[ordering->pace]);
    const char *kept = arena_text(planner->arena, buffer_slice(&text));
    buffer_deinit(&text);
    return kept;
}

void ordering_set_key(Planner *planner, const Ordering *ordering, Node *node, int column)
{
    int *key = ARENA_ARRAY(planner->arena, int, ordering->partition_count + 1);
    for (int i = 0; i < ordering->partition_count; i++)
        key[i] = i;
    key[ordering->partition_count] = column;
    node->plan.keyed = true;
    node->plan.key_columns = key;
    node->plan.key_count = ordering->partition_count + (column >= 0);
}
