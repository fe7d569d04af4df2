#include "sql/relational/lowering.h"

#include "sql/relational/logic.h"

typedef struct Lowering {
    Planner *planner;
    Node *node;
} Lowering;

/* Where an expression stands. */
typedef struct Setting {
    const Expr *guard; /* It is evaluated only for the rows that pass this. May be NULL. */
    bool only_truth;   /* NULL would have the same effect as false. */
} Setting;

static const Expr *lower(Lowering *lowering, const Expr *expr, Setting setting);

static Subquery *subquery_of(const Planner *planner, const Expr *expr)
{
    return planner->subqueries->bound.items[expr->index];
}

static bool needs_lowering(const Expr *expr)
{
    return logic_contains(expr, EXPR_SUBQUERY) || logic_contains(expr, EXPR_OUTER_COLUMN);
}

static void count_uses(const Planner *planner, const Expr *expr)
{
    if (expr->kind == EXPR_SUBQUERY)
        subquery_of(planner, expr)->use_count++;
    for (int i = 0; i < expr->arg_count; i++)
        count_uses(planner, expr->args[i]);
}

/* Rows that fail the guard ask the subquery about NULLs, so that it cannot fail on their account.
 */
static Exprs lower_arguments(Lowering *lowering, const Expr *expr, const Expr *guard)
{
    Planner *planner = lowering->planner;
    const Subquery *subquery = subquery_of(planner, expr);
    Exprs args = {0};
    for (int i = 0; i < expr->arg_count; i++) {
        const Expr *arg = lower(lowering, expr->args[i], (Setting){guard});
        bool is_harmless = logic_cannot_fail(arg) && subquery->frame->domains.count == 0;
        list_push_in(planner->arena, &args,
                     is_harmless ? arg : logic_if(planner, guard, arg, NULL));
    }
    return args;
}

static const Expr *lower_subquery(Lowering *lowering, const Expr *expr, Setting setting)
{
    Planner *planner = lowering->planner;
    Subquery *subquery = subquery_of(planner, expr);
    if (subquery->lowered != NULL)
        return subquery->lowered;
    if (subquery->use_count > 1)
        setting = (Setting){0};
    Exprs args = lower_arguments(lowering, expr, setting.guard);
    return subquery->lowered =
               subquery->kind == SUBQUERY_SCALAR
                   ? lowering_scalar(planner, subquery, &lowering->node, &args)
                   : lowering_test(planner, subquery, &lowering->node, &args, setting.only_truth);
}

static const Expr *narrow_guard(Planner *planner, const Expr *guard, const Expr *condition)
{
    enum {
        MAX_GUARD_SIZE = 200
    };
    uint32_t size = expr_facts(condition)->size + (guard != NULL ? expr_facts(guard)->size : 0);
    if (expr_facts(condition)->volatility != 0 || size > MAX_GUARD_SIZE)
        return guard;
    return logic_combine(planner, EXPR_AND, guard, condition);
}

static void lower_case(Lowering *lowering, const Expr *expr, const Expr *guard, const Expr **args)
{
    Planner *planner = lowering->planner;
    int i = 0;
    for (; i + 1 < expr->arg_count; i += 2) {
        args[i] = lower(lowering, expr->args[i], (Setting){guard, true});
        const Expr *holds =
            logic_combine(planner, EXPR_COALESCE, args[i], logic_boolean(planner, false));
        args[i + 1] =
            lower(lowering, expr->args[i + 1], (Setting){narrow_guard(planner, guard, holds)});
        guard = narrow_guard(planner, guard, logic_not(planner, holds));
    }
    if (i < expr->arg_count)
        args[i] = lower(lowering, expr->args[i], (Setting){guard});
}

/* Holds for the rows that this argument of an AND, OR or COALESCE leaves to the later ones. */
static const Expr *leaves_open(Planner *planner, ExprKind kind, const Expr *arg)
{
    if (kind == EXPR_COALESCE)
        return logic_is_null(planner, arg);
    return logic_combine(planner, EXPR_COALESCE, kind == EXPR_OR ? logic_not(planner, arg) : arg,
                         logic_boolean(planner, true));
}

static const Expr *lower(Lowering *lowering, const Expr *expr, Setting setting)
{
    Planner *planner = lowering->planner;
    if (expr->kind == EXPR_SUBQUERY)
        return lower_subquery(lowering, expr, setting);
    if (!logic_contains(expr, EXPR_SUBQUERY))
        return expr;
    const Expr **args = ARENA_ARRAY(planner->arena, const Expr *, expr->arg_count);
    bool is_logic = expr->kind == EXPR_AND || expr->kind == EXPR_OR;
    setting.only_truth &= is_logic;
    if (expr->kind == EXPR_CASE)
        lower_case(lowering, expr, setting.guard, args);
    for (int i = 0; i < expr->arg_count && expr->kind != EXPR_CASE; i++) {
        args[i] = lower(lowering, expr->args[i], setting);
        if (is_logic || expr->kind == EXPR_COALESCE)
            setting.guard =
                narrow_guard(planner, setting.guard, leaves_open(planner, expr->kind, args[i]));
    }
    return expr_with_args(planner, expr, args);
}

/* Puts columns in the places of outer values, and counts how often each subquery is used. */
static Node *prepare(Planner *planner, Node *node, const ExprPlaces *places)
{
    OuterIds ids = {0};
    for (size_t i = 0; i < places->count; i++)
        correlation_add_read(planner, *places->items[i], &ids);
    node = correlation_acquire(planner, node, &ids);
    for (size_t i = 0; i < places->count; i++) {
        *places->items[i] = correlation_resolve(planner, node, *places->items[i]);
        count_uses(planner, *places->items[i]);
    }
    return node;
}

ExprPlaces lowering_places(Planner *planner, Outputs *outputs)
{
    ExprPlaces places = {0};
    for (size_t i = 0; i < outputs->count; i++)
        list_push_in(planner->arena, &places, &outputs->items[i].expr);
    return places;
}

ExprPlaces lowering_list_places(Planner *planner, Exprs *exprs)
{
    ExprPlaces places = {0};
    for (size_t i = 0; i < exprs->count; i++)
        list_push_in(planner->arena, &places, &exprs->items[i]);
    return places;
}

Node *lowering_apply(Planner *planner, Node *node, const ExprPlaces *places)
{
    Lowering lowering = {planner, prepare(planner, node, places)};
    for (size_t i = 0; i < places->count; i++)
        *places->items[i] = lower(&lowering, *places->items[i], (Setting){0});
    return lowering.node;
}

static void filter_by_subquery(Lowering *lowering, const Expr *conjunct)
{
    Planner *planner = lowering->planner;
    bool negated = false;
    const Expr *test = conjunct;
    for (; logic_is_call(test, "not"); test = test->args[0])
        negated = !negated;
    const Subquery *subquery = test->kind == EXPR_SUBQUERY ? subquery_of(planner, test) : NULL;
    if (subquery != NULL && subquery->kind != SUBQUERY_SCALAR && subquery->use_count == 1) {
        Exprs args = lower_arguments(lowering, test, NULL);
        lowering->node = lowering_test_filter(planner, subquery, lowering->node, &args, negated);
    } else {
        const Expr *predicate = lower(lowering, conjunct, (Setting){.only_truth = true});
        lowering->node = node_filter(planner, lowering->node, predicate);
    }
}

/* Applies the conjuncts that can be applied as they are, and leaves the others. */
static Node *filter_by_plain(Planner *planner, Node *node, Exprs *conjuncts)
{
    Exprs plain = {0}, rest = {0};
    for (size_t i = 0; i < conjuncts->count; i++) {
        const Expr *conjunct = conjuncts->items[i];
        bool is_plain = !needs_lowering(conjunct) && expr_facts(conjunct)->volatility == 0;
        list_push_in(planner->arena, is_plain ? &plain : &rest, conjunct);
    }
    *conjuncts = rest;
    return node_filter_all(planner, node, &plain);
}

Node *lowering_filter(Planner *planner, Node *node, Exprs *conjuncts)
{
    node = correlation_equate(planner, filter_by_plain(planner, node, conjuncts), conjuncts);
    ExprPlaces places = lowering_list_places(planner, conjuncts);
    Lowering lowering = {planner,
                         filter_by_plain(planner, prepare(planner, node, &places), conjuncts)};
    Exprs rest = {0};
    for (size_t i = 0; i < conjuncts->count; i++) {
        const Expr *conjunct = conjuncts->items[i];
        if (expr_facts(conjunct)->volatility == 0)
            filter_by_subquery(&lowering, conjunct);
        else
            list_push_in(planner->arena, &rest, lower(&lowering, conjunct, (Setting){0}));
    }
    *conjuncts = rest;
    return lowering.node;
}

static Node *lower_row(Planner *planner, const Node *values, int row)
{
    int width = values->plan.column_count;
    Outputs outputs = {0};
    for (int i = 0; i < width; i++)
        outputs_add(planner, &outputs,
                    logic_relabel(planner, values->plan.values.cells[row * width + i],
                                  values->plan.columns[i].type),
                    values->plan.columns[i].name);
    ExprPlaces places = lowering_places(planner, &outputs);
    Node *input = lowering_apply(planner, node_unit(planner), &places);
    return correlated_project(planner, input, outputs);
}

/* Each row that needs it becomes a query of its own, and the rows between stay lists. */
Node *lowering_values(Planner *planner, Node *values)
{
    int width = values->plan.column_count, count = values->plan.values.row_count;
    Nodes parts = {0};
    Node *list = NULL;
    for (int row = 0; row < count; row++) {
        const Expr *const *cells = values->plan.values.cells + (size_t)row * (size_t)width;
        bool is_plain = true;
        for (int i = 0; i < width; i++)
            is_plain &= !needs_lowering(cells[i]);
        if (!is_plain) {
            list_push_in(planner->arena, &parts, lower_row(planner, values, row));
            list = NULL;
            continue;
        }
        if (list == NULL) {
            list = node_source(planner, PLAN_VALUES, values->plan.columns, width);
            list->plan.values.cells = cells;
            list_push_in(planner->arena, &parts, list);
        }
        list->plan.values.row_count++;
    }
    return parts.count == 1 && list != NULL ? values : correlated_union(planner, &parts);
}
