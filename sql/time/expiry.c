/* Rows that enter and leave a result by the wall clock. */
#include "sql/coerce.h"
#include "sql/relational/logic.h"
#include "sql/time/nodes.h"

typedef struct Bounds {
    Outputs times;
    List(ExpireBound) each;
} Bounds;

/* The clock against `time` plus the offset, as a comparison is being rearranged. */
typedef struct Comparison {
    const Expr *clock, *time;
    int64_t offset_us;
} Comparison;

static Node *expiring(Planner *planner, const Node *input, ExpirePlan plan)
{
    Node *node = time_expire_node(planner, input, plan);
    node->plan.append_only = false;
    node->plan.shape.partition_count = input->plan.column_count;
    node->watermarked = false;
    return node;
}

static Node *expire_by_bounds(Planner *planner, const Node *input, const Bounds *bounds,
                              const char *summary)
{
    Led led = time_lead(planner, input, &bounds->times, 0);
    int count = (int)bounds->each.count;
    Node *node =
        expiring(planner, led.node, (ExpirePlan){EXPIRE_BY_BOUNDS, 0, bounds->each.items, count});
    node->plan.shape.own_count = count;
    node->plan.shape.summary = summary;
    node->plan.shape.bound = "each row that has yet to enter or to leave";

    Outputs outputs = {0};
    for (int i = 0; i < input->plan.column_count; i++)
        outputs_add(planner, &outputs, node_column(planner, node, led.places[i]),
                    input->plan.columns[i].name);
    Node *result = node_project(planner, node, &outputs);
    result->visible_count = input->visible_count;
    return result;
}

static bool calls(const Expr *expr, const char *name)
{
    return logic_is_call(expr, name) && expr->arg_count == 2;
}

static bool is_steady(const Expr *expr)
{
    return expr_facts(expr)->volatility == 0;
}

static bool is_cast_of_timestamp(const Expr *expr)
{
    return expr_facts(expr)->is_cast &&
           (expr->args[0]->type.id == TYPE_TIMESTAMP || expr->args[0]->type.id == TYPE_TIMESTAMPTZ);
}

/* Moves what is added to the clock to the other side. Months have no one length to move. */
static bool isolate_clock(Planner *planner, Comparison *comparison)
{
    while (!time_is_clock(comparison->clock)) {
        const Expr *clock = comparison->clock;
        if (clock->type.id != TYPE_TIMESTAMP && clock->type.id != TYPE_TIMESTAMPTZ)
            return false;
        if (is_cast_of_timestamp(clock)) {
            comparison->clock = clock->args[0];
            continue;
        }
        bool adds = calls(clock, "+");
        if (!adds && !calls(clock, "-"))
            return false;
        int side = adds && is_steady(clock->args[0]);
        const Expr *shift = clock->args[!side];
        int64_t us;
        if (shift->type.id != TYPE_INTERVAL || !is_steady(shift))
            return false;
        if (time_fixed_duration(shift, &us))
            comparison->offset_us += adds ? -us : us;
        else if (shift->kind == EXPR_CONSTANT && !shift->value.is_null)
            return false;
        else
            comparison->time = coerce_call(planner, adds ? "-" : "+",
                                           (const Expr *[]){comparison->time, shift}, 2, NULL, 0);
        comparison->clock = clock->args[side];
    }
    return true;
}

static bool add_bound(Planner *planner, Bounds *bounds, const Expr *conjunct)
{
    bool less = calls(conjunct, "<") || calls(conjunct, "<=");
    bool inclusive = calls(conjunct, "<=") || calls(conjunct, ">=");
    if (!less && !inclusive && !calls(conjunct, ">"))
        return false;
    int side = is_steady(conjunct->args[0]);
    Comparison comparison = {conjunct->args[side], conjunct->args[!side]};
    if (!is_steady(comparison.time) || !isolate_clock(planner, &comparison))
        return false;
    const Expr *time = coerce(planner, comparison.time, (Type){TYPE_TIMESTAMPTZ}, CAST_EXPLICIT, 0);
    if (time == NULL)
        return false;
    bool enters = less == (side == 1);
    outputs_add(planner, &bounds->times, time, enters ? "enters_at" : "leaves_at");
    list_push_in(planner->arena, &bounds->each,
                 ((ExpireBound){enters, comparison.offset_us + (enters != inclusive)}));
    return true;
}

/* A result that is meant to be append-only tests each row just once, when it arrives. */
static bool follows_clock(const Planner *planner, const Node *input)
{
    EmitClause clause = planner->outermost->emit;
    return clause != EMIT_CLAUSE_FINAL &&
           (planner->target == TARGET_VIEW || input->reads_view || clause == EMIT_CLAUSE_CHANGES ||
            !input->plan.append_only);
}

Node *time_filter(Planner *planner, Node *input, Exprs *conjuncts)
{
    if (!follows_clock(planner, input))
        return input;
    Bounds bounds = {0};
    size_t kept = 0;
    for (size_t i = 0; i < conjuncts->count; i++)
        if (!add_bound(planner, &bounds, conjuncts->items[i]))
            conjuncts->items[kept++] = conjuncts->items[i];
    conjuncts->count = kept;
    return bounds.each.count == 0
               ? input
               : expire_by_bounds(planner, input, &bounds, "Filter by the clock");
}

Node *time_expire(Planner *planner, Node *input, int64_t ttl_us)
{
    Node *node = expiring(planner, input, (ExpirePlan){EXPIRE_AFTER_ARRIVAL, ttl_us});
    /* With fewer columns, the retraction of a row that has expired could match another. */
    node->plan.shape.own_count = input->plan.append_only ? 0 : input->plan.column_count;
    node->plan.shape.summary = arena_printf(planner->arena, "Expire %s after arrival",
                                            time_duration_text(planner, ttl_us));
    node->plan.shape.bound = "each row until it expires";
    return node;
}

Node *time_retain(Planner *planner, Node *input, int64_t retention_us)
{
    int column = node_find_role(input, ROLE_STAMP);
    if (column < 0)
        column = node_find_role(input, ROLE_TIME_COLUMN);
    if (column < 0)
        return time_expire(planner, input, retention_us);
    const Expr *time = event_time_of(planner, node_column(planner, input, column));
    if (time == NULL)
        return NULL;
    /* A row without a time stays. */
    const Expr *never = expr_constant(planner, time->type, (Value){.i64 = INT64_MAX / 4});
    Bounds bounds = {0};
    outputs_add(planner, &bounds.times, logic_combine(planner, EXPR_COALESCE, time, never),
                "retained_from");
    list_push_in(planner->arena, &bounds.each, ((ExpireBound){false, retention_us}));
    return expire_by_bounds(planner, input, &bounds,
                            arena_printf(planner->arena, "Expire %s after the event time",
                                         time_duration_text(planner, retention_us)));
}
