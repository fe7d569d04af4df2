/* EXISTS, IN and ANY. Each is true if a row of the subquery matches. Failing that, ANY is NULL if
 * some row might have matched but for a NULL, which further joins find out: so no join has to
 * compare every pair of rows just because NULLs are possible. */
#include "sql/relational/logic.h"
#include "sql/relational/lowering.h"

typedef struct Test {
    Planner *planner;
    const Subquery *subquery;
    Node *node, *rows;
    const Exprs *args;
    JoinKind kind;
} Test;

Node *lowering_join(Planner *planner, JoinKind kind, const Frame *frame, Node *outer,
                    const Exprs *values, Node *rows, const Expr *condition)
{
    /* Rows made from a domain are not made again for a later outer row, so they must not expire. */
    Joining joining = {kind,
                       frame->domains.count > 0 ? JOIN_OF_PLANNER : JOIN_OF_SUBQUERY,
                       {outer, correlation_detach(planner, rows)}};
    logic_add_conjuncts(planner, &joining.conjuncts,
                        correlation_match(planner, values, rows, outer->plan.column_count));
    logic_add_conjuncts(planner, &joining.conjuncts, condition);
    return join_pair(planner, joining);
}

/* A column of the rows, in the pair that the next join sees. */
static const Expr *paired(const Test *test, const Node *rows, int column)
{
    return expr_column(test->planner, test->node->plan.column_count + column,
                       rows->plan.columns[column].type);
}

/* Gives the mark, if the join is of that kind. */
static const Expr *join_rows(Test *test, Node *rows, const Expr *condition)
{
    Planner *planner = test->planner;
    test->node = lowering_join(planner, test->kind, test->subquery->frame, test->node, test->args,
                               rows, condition);
    return test->kind != JOIN_MARK
               ? NULL
               : node_column(planner, test->node, test->node->plan.column_count - 1);
}

/* The operands follow the outer values. */
static const Expr *operand_of(const Test *test, size_t index)
{
    return list_at(test->args, test->subquery->frame->ids.count + index);
}

static const Expr *compare(const Test *test, size_t operand, const Expr *other)
{
    Planner *planner = test->planner;
    const Expr *args[] = {operand_of(test, operand), other};
    const Expr *call = expr_with_args(planner, test->subquery->tests.items[operand],
                                      arena_copy(planner->arena, args, sizeof args));
    return test->subquery->negates_test ? logic_not(planner, call) : call;
}

static const Expr *compare_rows(const Test *test, const Node *rows)
{
    Exprs conjuncts = {0};
    for (size_t i = 0; i < test->subquery->tests.count; i++)
        list_push_in(test->planner->arena, &conjuncts,
                     compare(test, i, paired(test, rows, (int)i)));
    return logic_all(test->planner, &conjuncts);
}

/* For an order or `<>`, any value matches only if the least or the greatest does. */
static bool join_extremes(Test *test, const Expr **mark)
{
    Planner *planner = test->planner;
    const Exprs *tests = &test->subquery->tests;
    const char *name = tests->count == 1 ? tests->items[0]->function->name : "";
    bool differs = strcmp(name, "<>") == 0;
    bool least = differs || strcmp(name, ">") == 0 || strcmp(name, ">=") == 0;
    bool greatest = differs || strcmp(name, "<") == 0 || strcmp(name, "<=") == 0;
    if ((!least && !greatest) || test->subquery->negates_test)
        return false;
    const Expr *column = node_column(planner, test->rows, 0), *condition = NULL;
    Aggregations calls = {0};
    if ((least && !correlated_call(planner, "min", column, &calls)) ||
        (greatest && !correlated_call(planner, "max", column, &calls)))
        return false;
    int first;
    Node *extremes =
        correlated_aggregate(planner, test->rows, (Outputs){0}, &calls, false, &first, 0);
    for (int i = 0; i < (int)calls.count; i++)
        condition = logic_combine(planner, EXPR_OR, condition,
                                  compare(test, 0, paired(test, extremes, first + i)));
    *mark = join_rows(test, extremes, condition);
    return true;
}

static const Expr *join_matches(Test *test)
{
    const Expr *mark;
    if (join_extremes(test, &mark))
        return mark;
    return join_rows(test, test->rows, compare_rows(test, test->rows));
}

/* One value is in doubt if it is NULL and there are rows, or if one of those is NULL. */
static const Expr *join_value_doubts(Test *test)
{
    Planner *planner = test->planner;
    Outputs keys = {0};
    outputs_add(planner, &keys, logic_is_null(planner, node_column(planner, test->rows, 0)),
                "is_null");
    int first_call;
    Node *kinds =
        correlated_aggregate(planner, test->rows, keys, &(Aggregations){0}, false, &first_call, 0);
    return join_rows(test, kinds,
                     logic_combine(planner, EXPR_OR, paired(test, kinds, 0),
                                   logic_is_null(planner, operand_of(test, 0))));
}

static const Expr *may_match(const Test *test, const Node *rows)
{
    return logic_combine(test->planner, EXPR_COALESCE, compare_rows(test, rows),
                         logic_boolean(test->planner, true));
}

/* Only the rows that have a NULL, on either side, are compared with all of the other side's. */
static const Expr *join_row_doubts(Test *test)
{
    Planner *planner = test->planner;
    const Expr *outer_null = NULL, *inner_null = NULL;
    for (int i = 0; i < (int)test->subquery->tests.count; i++) {
        outer_null = logic_combine(planner, EXPR_OR, outer_null,
                                   logic_is_null(planner, operand_of(test, i)));
        inner_null = logic_combine(planner, EXPR_OR, inner_null,
                                   logic_is_null(planner, node_column(planner, test->rows, i)));
    }
    Node *partial = node_filter(planner, test->rows, inner_null);
    const Expr *first = join_rows(test, partial, may_match(test, partial));

    Outputs outputs = node_outputs(planner, test->rows, test->rows->plan.column_count);
    outputs_add(planner, &outputs, logic_boolean(planner, true), "for_nulls");
    Node *all = node_project(planner, test->rows, &outputs);
    const Expr *key =
        logic_call(planner, "=", outer_null, paired(test, all, (int)outputs.count - 1));
    const Expr *second =
        join_rows(test, all, logic_combine(planner, EXPR_AND, key, may_match(test, all)));
    return logic_combine(planner, EXPR_OR, first, second);
}

/* Gives the test's value, if the joins are marks. */
static const Expr *join_all(Planner *planner, const Subquery *subquery, Node **node, Exprs *args,
                            JoinKind kind, bool finds_doubts)
{
    finds_doubts &= subquery->kind == SUBQUERY_ANY;
    Node *outer = correlation_supply(planner, subquery->frame, *node, args);
    Test test = {planner, subquery,
                 outer,   finds_doubts ? node_share(planner, subquery->rows) : subquery->rows,
                 args,    kind};
    const Expr *matches = join_matches(&test), *doubts = NULL;
    if (finds_doubts)
        doubts = subquery->tests.count == 1 ? join_value_doubts(&test) : join_row_doubts(&test);
    *node = test.node;
    if (doubts == NULL)
        return matches;
    const Expr *unknown = expr_null(planner, (Type){TYPE_BOOLEAN});
    return logic_combine(planner, EXPR_OR, matches,
                         logic_combine(planner, EXPR_AND, doubts, unknown));
}

const Expr *lowering_test(Planner *planner, const Subquery *subquery, Node **node, Exprs *args,
                          bool only_truth)
{
    return join_all(planner, subquery, node, args, JOIN_MARK, !only_truth);
}

Node *lowering_test_filter(Planner *planner, const Subquery *subquery, Node *node, Exprs *args,
                           bool negated)
{
    join_all(planner, subquery, &node, args, negated ? JOIN_ANTI : JOIN_SEMI, negated);
    return node;
}
