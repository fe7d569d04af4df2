/* The windows of FROM: each adds the bounds of its rows' windows.
 *
 * The planner takes any one of the columns that have a window's role to tell the others. The start
 * of a CUMULATE or SESSION window does not tell its end, and so has no role. */
#include "base/clock.h"
#include "sql/coerce.h"
#include "sql/relational/logic.h"
#include "sql/time/nodes.h"
#include "types/nested.h"

#define MAX_WINDOW_DAYS 36500
#define MAX_WINDOWS_PER_ROW 100000
/* How often processing time is looked at where windows do not end on multiples of their step. */
#define UNALIGNED_CLOCK_PERIOD_US (100 * US_PER_MS)

static const char *const window_columns[] = {"window_start", "window_end", "window_time"};
/* Names the first column of the PLAN_REPEAT that makes windows, and marks it by its address. */
static const char window_count[] = "window_count";

typedef struct Windows {
    Planner *planner;
    const From *from;
    int64_t size_us; /* Or the gap. */
    int64_t step_us; /* Between the ends of windows. */
    WindowTime time;

    Led rows; /* A row for each window, over which the bounds are. */
    const Expr *start, *end;
} Windows;

Emit time_window_emit(const Planner *planner)
{
    if (!planner->continuous)
        return planner->recursion_depth > 0 ? EMIT_CHANGES : EMIT_AT_END;
    EmitClause clause = planner->outermost->emit;
    bool final = clause == EMIT_CLAUSE_FINAL ||
                 (clause == EMIT_CLAUSE_NONE && planner->target != TARGET_VIEW);
    return final ? EMIT_ON_WINDOW : EMIT_CHANGES;
}

bool time_check_watermarked(Planner *planner, bool watermarked, int position)
{
    if (watermarked)
        return true;
    planner_fail(planner, position, SQLSTATE_NOT_SUPPORTED,
                 "a final window over input without a watermark is not supported");
    return error_hint(planner->err, "add EMIT CHANGES, or put the window on a stream");
}

static bool bind_duration(Planner *planner, const Ast *ast, const char *what, int64_t *us)
{
    const Expr *expr = bind_argument(&(Binder){planner, .clause = "a window"}, ast, TYPE_INTERVAL);
    if (expr == NULL)
        return false;
    if (expr->kind != EXPR_CONSTANT || expr->value.is_null || expr->value.interval.months != 0)
        return planner_fail(planner, ast->position, SQLSTATE_INVALID_PARAMETER_VALUE,
                            "a window's %s must be a constant, in weeks or smaller units", what);
    if (!time_fixed_duration(expr, us) || *us <= 0 || *us > MAX_WINDOW_DAYS * US_PER_DAY)
        return planner_fail(planner, ast->position, SQLSTATE_INVALID_PARAMETER_VALUE,
                            "a window's %s must be above zero and at most %d days", what,
                            MAX_WINDOW_DAYS);
    return true;
}

static bool bind_durations(Windows *windows)
{
    Planner *planner = windows->planner;
    const From *from = windows->from;
    bool is_session = from->kind == FROM_SESSION, hops = from->kind == FROM_HOP;
    if (!bind_duration(planner, from->args.items[0], is_session ? "gap" : "size",
                       &windows->size_us))
        return false;
    windows->step_us = is_session ? UNALIGNED_CLOCK_PERIOD_US : windows->size_us;
    if (from->args.count == 1)
        return true;
    const Ast *step = from->args.items[1];
    if (!bind_duration(planner, step, hops ? "advance" : "step", &windows->step_us))
        return false;
    if (!hops && windows->size_us % windows->step_us != 0)
        return planner_fail(planner, step->position, SQLSTATE_INVALID_PARAMETER_VALUE,
                            "the size of a CUMULATE window must be a multiple of its step");
    if (howmany(windows->size_us, windows->step_us) <= MAX_WINDOWS_PER_ROW)
        return true;
    planner_fail(planner, step->position, SQLSTATE_LIMIT_EXCEEDED,
                 "a row can be in at most %d windows", MAX_WINDOWS_PER_ROW);
    return error_hint(planner->err, "use a smaller size, or a larger %s",
                      hops ? "advance" : "step");
}

static const Expr *apply(Planner *planner, const Expr *left, const char *name, const Expr *right)
{
    return coerce_call(planner, name, (const Expr *[]){left, right}, 2, NULL, 0);
}

static const Expr *as_microseconds(Planner *planner, const Expr *timestamp)
{
    return expr_cast(planner, timestamp, (Type){TYPE_BIGINT}, NULL);
}

static const Expr *floor_to(Planner *planner, const Expr *time, int64_t us)
{
    return apply(planner, time, "window_floor", logic_bigint(planner, us));
}

static void tumble(Windows *windows)
{
    Planner *planner = windows->planner;
    windows->rows = time_lead(planner, windows->time.input, &(Outputs){0}, 0);
    windows->start = floor_to(planner, windows->time.expr, windows->size_us);
    windows->end = timestamp_plus(planner, windows->start, windows->size_us);
}

/* The number of a row's windows, and the end of the last. As with TUMBLE, a row whose time is NULL
 * has one window, whose bounds are NULL. */
static Outputs count_windows(const Windows *windows)
{
    Planner *planner = windows->planner;
    const Expr *time = windows->time.expr;
    int64_t grid_us = windows->from->kind == FROM_HOP ? windows->step_us : windows->size_us;
    const Expr *last_end =
        timestamp_plus(planner, floor_to(planner, time, grid_us), windows->size_us);
    if (windows->size_us % windows->step_us == 0) /* Then whole batches tend to be alike. */
        time = floor_to(planner, time, windows->step_us);
    const Expr *ahead =
        apply(planner, as_microseconds(planner, last_end), "-", as_microseconds(planner, time));
    const Expr *rounded = apply(planner, ahead, "+", logic_bigint(planner, windows->step_us - 1));
    const Expr *count = apply(planner, rounded, "/", logic_bigint(planner, windows->step_us));
    Outputs outputs = {0};
    outputs_add(planner, &outputs,
                logic_combine(planner, EXPR_COALESCE, count, logic_bigint(planner, 1)),
                window_count);
    outputs_add(planner, &outputs, last_end, "last_window_end");
    return outputs;
}

/* HOP and CUMULATE. */
static void repeat(Windows *windows)
{
    static const Column ordinal = {"window_number", {TYPE_BIGINT}};
    Planner *planner = windows->planner;
    Outputs first = count_windows(windows);
    windows->rows = time_lead(planner, windows->time.input, &first, 0);
    Node *node = windows->rows.node =
        node_adding(planner, PLAN_REPEAT, windows->rows.node, &ordinal, 1);
    node->plan.keyed = false;
    node->plan.key_count = 0;
    node->plan.shape.own_count = 2;
    node->plan.shape.partition_count = node->plan.input->column_count;
    node->plan.shape.summary = "Repeat for each window";
    node->window_us = windows->step_us;

    const Expr *last_end = node_column(planner, node, 1);
    const Expr *later = apply(planner, node_column(planner, node, 0), "-",
                              node_column(planner, node, node->plan.column_count - 1));
    const Expr *back = apply(planner, apply(planner, later, "-", logic_bigint(planner, 1)), "*",
                             logic_bigint(planner, windows->step_us));
    windows->end = expr_cast(planner, apply(planner, as_microseconds(planner, last_end), "-", back),
                             (Type){TYPE_TIMESTAMP}, NULL);
    windows->start = timestamp_plus(
        planner, windows->from->kind == FROM_HOP ? windows->end : last_end, -windows->size_us);
}

static bool bind_partition(const Windows *windows, Outputs *partition)
{
    Planner *planner = windows->planner;
    const From *from = windows->from;
    Scope scope;
    if (!scope_init(planner, &scope, (Node *)windows->time.input, from->name.name, &(Alias){0},
                    from->name.position))
        return false;
    for (size_t i = 0; i < from->partition_by.count; i++) {
        const Ast *ast = from->partition_by.items[i];
        Binder binder = {planner, &scope, .clause = "PARTITION BY"};
        const Expr *expr = coerce_settle(planner, bind_expression(&binder, ast), ast_start(ast));
        if (expr == NULL)
            return false;
        if (expr->kind != EXPR_COLUMN || type_holds_json(expr->type.id))
            return planner_fail(
                planner, ast_start(ast), SQLSTATE_INVALID_COLUMN_REFERENCE,
                "sessions can be partitioned only by columns, of any type but json");
        if (outputs_find(partition, expr) < 0)
            outputs_add(planner, partition, expr, scope.node->plan.columns[expr->index].name);
    }
    return true;
}

static PlanShape session_shape(Planner *planner, const SessionPlan *plan)
{
    static const char *const bounds[] = {
        [EMIT_CHANGES] = "every row",
        [EMIT_ON_WINDOW] = "each row until the watermark closes its session",
        [EMIT_AT_END] = "every row until the input ends",
    };
    uint64_t meaning = meaning_add(plan->emit, (uint64_t)plan->gap_us);
    return (PlanShape){
        .own_count = plan->partition_count + 1,
        .passes_input = true,
        .partition_count = plan->partition_count,
        .meaning = meaning_add(meaning, (uint64_t)plan->partition_count),
        .summary = arena_printf(planner->arena, "Sessions with a gap of %s",
                                time_duration_text(planner, plan->gap_us)),
        .bound = bounds[plan->emit],
    };
}

static bool make_sessions(Windows *windows)
{
    static const Column bounds[] = {{"window_start", {TYPE_TIMESTAMP}},
                                    {"window_end", {TYPE_TIMESTAMP}}};
    Planner *planner = windows->planner;
    Outputs first = {0};
    Emit emit = time_window_emit(planner);
    if (!bind_partition(windows, &first) ||
        (emit == EMIT_ON_WINDOW &&
         !time_check_watermarked(planner, windows->time.watermarked, windows->from->name.position)))
        return false;
    SessionPlan *plan = ARENA_NEW(planner->arena, SessionPlan);
    *plan = (SessionPlan){(int)first.count, windows->size_us, emit};
    /* Going by way of the end refuses a row whose session would end after the year 9999. */
    const Expr *end = timestamp_plus(planner, windows->time.expr, plan->gap_us);
    outputs_add(planner, &first, timestamp_plus(planner, end, -plan->gap_us), "session_time");
    windows->rows = time_lead(planner, windows->time.input, &first, plan->partition_count);

    Node *node = windows->rows.node =
        node_adding(planner, PLAN_SESSION, windows->rows.node, bounds, 2);
    node->plan.session = plan;
    node->plan.shape = session_shape(planner, plan);
    node->plan.append_only = emit != EMIT_CHANGES;
    windows->time.watermarked = emit == EMIT_ON_WINDOW;
    windows->start = node_column(planner, node, node->plan.column_count - 2);
    windows->end = node_column(planner, node, node->plan.column_count - 1);
    return true;
}

static bool is_window_column(const char *name)
{
    for (size_t i = 0; i < LENGTH_OF(window_columns); i++)
        if (strcmp(name, window_columns[i]) == 0)
            return true;
    return false;
}

/* The new bounds take the place of any earlier window's. A session's rows come out together, and
 * so are stamped as a window is, with its last instant. */
static Node *add_window_bounds(const Windows *windows)
{
    Planner *planner = windows->planner;
    const Node *input = windows->time.input, *rows = windows->rows.node;
    const Expr *bounds[] = {windows->start, windows->end,
                            timestamp_plus(planner, windows->end, -1)};
    FromKind kind = windows->from->kind;
    Outputs outputs = {0};
    const Column *columns = input->plan.columns;
    for (int i = 0; i < input->visible_count; i++)
        if (!is_window_column(columns[i].name))
            outputs_add(planner, &outputs, node_column(planner, rows, windows->rows.places[i]),
                        columns[i].name);
    size_t first = outputs.count;
    for (size_t i = 0; i < LENGTH_OF(window_columns); i++)
        outputs_add(planner, &outputs, bounds[i], window_columns[i]);
    int visible_count = (int)outputs.count;
    for (int i = input->visible_count; i < input->plan.column_count; i++)
        if (kind != FROM_SESSION || input->roles[i] != ROLE_STAMP)
            outputs_add(planner, &outputs, node_column(planner, rows, windows->rows.places[i]),
                        columns[i].name);
    if (kind == FROM_SESSION)
        outputs_add(planner, &outputs, bounds[2], "event_time");

    Node *node = node_project(planner, rows, &outputs);
    for (size_t i = 0; i < outputs.count; i++)
        if (role_bounds_window(node->roles[i]))
            node->roles[i] = ROLE_NONE;
    for (size_t i = kind == FROM_CUMULATE || kind == FROM_SESSION; i < LENGTH_OF(bounds); i++)
        node->roles[first + i] = (Role)(ROLE_WINDOW_START + i);
    if (kind == FROM_SESSION)
        node->roles[outputs.count - 1] = ROLE_STAMP;
    node->visible_count = visible_count;
    node->windowed = kind == FROM_SESSION;
    return node;
}

Node *time_window_plan(Planner *planner, const Node *input, const From *from, bool scans)
{
    Windows windows = {planner, from, .time = {input}};
    if (!bind_durations(&windows))
        return NULL;
    int64_t period_us = windows.step_us;
    if (from->kind == FROM_HOP && windows.size_us % windows.step_us != 0)
        period_us = MIN(period_us, UNALIGNED_CLOCK_PERIOD_US);
    if (!time_find_window_time(planner, from, scans, period_us, &windows.time))
        return NULL;
    if (from->kind == FROM_TUMBLE)
        tumble(&windows);
    else if (from->kind != FROM_SESSION)
        repeat(&windows);
    else if (!make_sessions(&windows))
        return NULL;
    Node *node = add_window_bounds(&windows);
    node->window_us = windows.size_us;
    node->watermarked = windows.time.watermarked;
    return node;
}

static const Node *with_input(Planner *planner, const Node *node, const Node *input)
{
    if (input == node_input(node))
        return node;
    Node *copy = arena_copy(planner->arena, node, sizeof *node);
    copy->plan.input = &input->plan;
    return copy;
}

int64_t time_to_window_end(const Node *node, int bound)
{
    Role role = node->roles[bound];
    return role == ROLE_WINDOW_START ? node->window_us : role == ROLE_WINDOW_TIME;
}

const Expr *time_last_instant(Planner *planner, const Node *node, int bound)
{
    return timestamp_plus(planner, node_column(planner, node, bound),
                          time_to_window_end(node, bound) - 1);
}

bool time_repeats_windows(const PlanNode *plan)
{
    return plan->kind == PLAN_REPEAT && plan->columns[0].name == window_count;
}

int64_t time_window_step(const Node *node)
{
    int64_t size_us = node->window_us;
    while (node->plan.kind == PLAN_PROJECT || node->plan.kind == PLAN_FILTER)
        node = node_input(node);
    if (node->plan.kind == PLAN_AGGREGATE)
        return MIN(size_us, node->plan.aggregate.quiet_us);
    if (time_repeats_windows(&node->plan))
        return MIN(size_us, node->window_us);
    bool tumbles = node->plan.kind != PLAN_SESSION && node->window_us == 0;
    return tumbles ? size_us : 0;
}

/* `bound` is -1 below the projection that computes it. */
const Node *time_skip_closed_windows(Planner *planner, const Node *input, int bound)
{
    const PlanNode *plan = &input->plan;
    if (bound < 0 && time_repeats_windows(plan)) {
        Node *skip = time_expire_node(planner, node_input(input),
                                      (ExpirePlan){EXPIRE_CLOSED_WINDOWS, input->window_us});
        skip->plan.shape.own_count = 2;
        skip->plan.shape.summary = "Skip closed windows";
        return with_input(planner, input, skip);
    }
    if (plan->kind == PLAN_PROJECT && bound >= 0)
        bound = expr_source_column(plan->projections[bound]);
    else if (plan->kind != PLAN_FILTER)
        return input;
    return with_input(planner, input, time_skip_closed_windows(planner, node_input(input), bound));
}
