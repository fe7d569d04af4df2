/* Orders a list of inner joins. There are no statistics, so it keeps to the order written, except
 * that parts which an equality ties are joined first, and a cross product is made last. */
#include "sql/relational/join.h"
#include "sql/relational/logic.h"

/* Each column of the whole has its place in one part. Joining two parts leaves the first. */
typedef struct Ordering {
    Planner *planner;
    Nodes parts;
    List(int) owners;
    Exprs places;
    Exprs conjuncts; /* Those yet to be applied. */
} Ordering;

/* The parts that a conjunct reads, in order; the count stops at 3. */
typedef struct Span {
    int parts[2], count;
} Span;

static bool is_cross_product(const Node *node)
{
    const Joining *joining = node->joining;
    return joining != NULL && !node->shared && joining->origin == JOIN_OF_FROM &&
           joining->kind == JOIN_INNER && joining->conjuncts.count == 0;
}

static void add_parts(Ordering *ordering, Node *node)
{
    if (is_cross_product(node)) {
        add_parts(ordering, node->joining->sides[0]);
        add_parts(ordering, node->joining->sides[1]);
        return;
    }
    Planner *planner = ordering->planner;
    for (int i = 0; i < node->plan.column_count; i++) {
        list_push_in(planner->arena, &ordering->owners, (int)ordering->parts.count);
        list_push_in(planner->arena, &ordering->places, node_column(planner, node, i));
    }
    list_push_in(planner->arena, &ordering->parts, node);
}

static void widen_span(const Ordering *ordering, const Expr *expr, Span *span)
{
    for (int i = 0; i < expr->arg_count; i++)
        widen_span(ordering, expr->args[i], span);
    if (expr->kind != EXPR_COLUMN || span->count > 2)
        return;
    int part = list_at(&ordering->owners, expr->index), first = span->parts[0];
    if (span->count == 0)
        *span = (Span){{part, part}, 1};
    else if (part != first && part != span->parts[1])
        *span = (Span){{MIN(first, part), MAX(first, part)}, span->count + 1};
}

static Span span_of(const Ordering *ordering, const Expr *expr)
{
    Span span = {0};
    widen_span(ordering, expr, &span);
    return span;
}

static Span choose_pair(const Ordering *ordering)
{
    Span best = {{0, 1}, 2};
    while (ordering->parts.items[best.parts[1]] == NULL)
        best.parts[1]++;
    size_t count = ordering->parts.count, best_cost = SIZE_MAX;
    for (size_t i = 0; i < ordering->conjuncts.count; i++) {
        const Expr *conjunct = ordering->conjuncts.items[i], *operands[2];
        Span span = span_of(ordering, conjunct);
        bool nulls_match, loops = !logic_is_equality(conjunct, operands, &nulls_match);
        size_t cost = (loops * count + (size_t)span.parts[0]) * count + (size_t)span.parts[1];
        if (span.count == 2 && cost < best_cost) {
            best = span;
            best_cost = cost;
        }
    }
    return best;
}

static void join_parts(Ordering *ordering, int first, int second, bool is_last)
{
    Planner *planner = ordering->planner;
    Node **parts = ordering->parts.items;
    for (size_t i = 0; i < ordering->owners.count; i++) {
        if (ordering->owners.items[i] != second)
            continue;
        ordering->owners.items[i] = first;
        ordering->places.items[i] =
            logic_shift(planner, ordering->places.items[i], parts[first]->plan.column_count);
    }
    Joining joining = {JOIN_INNER, JOIN_OF_FROM, {parts[first], parts[second]}};
    Exprs later = {0};
    for (size_t i = 0; i < ordering->conjuncts.count; i++) {
        const Expr *conjunct = ordering->conjuncts.items[i];
        Span span = span_of(ordering, conjunct);
        if (is_last || (span.count == 1 && span.parts[0] == first))
            list_push_in(planner->arena, &joining.conjuncts,
                         expr_replace_columns(planner, conjunct, ordering->places.items));
        else
            list_push_in(planner->arena, &later, conjunct);
    }
    ordering->conjuncts = later;
    parts[first] = join_pair(planner, joining);
    parts[second] = NULL;
}

Node *join_build(Planner *planner, Joining joining)
{
    if (joining.kind != JOIN_INNER || joining.origin != JOIN_OF_FROM || joining.within ||
        joining.conjuncts.count == 0 ||
        (!is_cross_product(joining.sides[0]) && !is_cross_product(joining.sides[1])))
        return join_pair(planner, joining);
    Ordering ordering = {planner, .conjuncts = joining.conjuncts};
    add_parts(&ordering, joining.sides[0]);
    add_parts(&ordering, joining.sides[1]);
    for (size_t left = ordering.parts.count; left > 1; left--) {
        Span pair = choose_pair(&ordering);
        join_parts(&ordering, pair.parts[0], pair.parts[1], left == 2);
    }
    Node *whole = ordering.parts.items[0];
    Outputs outputs = {0};
    for (size_t i = 0; i < ordering.places.count; i++) {
        const Expr *place = ordering.places.items[i];
        outputs_add(planner, &outputs, place, whole->plan.columns[place->index].name);
    }
    return node_project(planner, whole, &outputs);
}
