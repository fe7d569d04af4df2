/* Binds subqueries in expressions. Each is planned at once, and joined in later: see lowering.h. */
#include "sql/relational/subquery.h"

#include "sql/coerce.h"
#include "sql/relational/logic.h"
#include "sql/relational/lowering.h"
#include "sql/relational/query.h"
#include "sql/unsupported.h"
#include "types/nested.h"

#define MAX_SUBQUERIES 500

static bool takes_subqueries(const Binder *binder)
{
    if (binder->scope != NULL)
        return binder->scope->takes_subqueries;
    return binder->clause != NULL && strcmp(binder->clause, "VALUES") == 0;
}

static bool check_place(const Binder *binder, const char *what, int position)
{
    if (takes_subqueries(binder))
        return true;
    const char *clause = binder->clause != NULL ? binder->clause : "this place";
    return refuse_feature(arena_printf(binder->planner->arena, "%s in %s", what, clause), position,
                          binder->planner->err);
}

bool outer_column_bind(const Binder *binder, const Ast *ast, const Expr **out)
{
    if ((binder->scope != NULL && scope_claims(binder->scope, ast)) ||
        !correlation_sees(binder->planner, ast))
        return false;
    *out = check_place(binder, "a column of an outer query", ast->position)
               ? correlation_bind(binder->planner, ast)
               : NULL;
    return true;
}

/* ARRAY(subquery) is the scalar subquery of an array_agg in the subquery's order. */
static Node *gather_array(Planner *planner, Node *rows, const Query *query, int position)
{
    Aggregations calls = {0};
    const Expr *element = node_column(planner, rows, 0);
    if (!correlated_call(planner, "array_agg", element, &calls) ||
        !nested_array_type((Type){element->type.id}, &calls.items[0].type, planner->err)) {
        error_at(planner->err, position);
        return NULL;
    }
    AggregationOrder *order = ARENA_ARRAY(planner->arena, AggregationOrder, query->order.count);
    for (size_t i = 0; i < query->order.count; i++) {
        const SortKey *key = &query->order.items[i];
        order[i] = (AggregationOrder){node_column(planner, rows, key->column), key->descending,
                                      key->nulls_first};
    }
    calls.items[0].order = order;
    calls.items[0].order_count = (int)query->order.count;
    int first_call;
    Node *groups =
        correlated_aggregate(planner, rows, (Outputs){0}, &calls, true, &first_call, position);
    Type type = calls.items[0].type;
    Value empty = {0};
    if (groups == NULL || !nested_build(type.id, NULL, 0, planner->arena, &empty, planner->err))
        return NULL;
    Outputs outputs = {0};
    outputs_add(planner, &outputs,
                logic_combine(planner, EXPR_COALESCE, node_column(planner, groups, first_call),
                              expr_constant(planner, type, empty)),
                "array");
    return correlated_project(planner, groups, outputs);
}

/* The operator that is true just where this one is false, or NULL. */
static const char *opposite_of(const char *name)
{
    static const char *const pairs[][2] = {{"=", "<>"}, {"<", ">="}, {">", "<="}};
    for (size_t i = 0; i < LENGTH_OF(pairs); i++)
        for (int side = 0; side < 2; side++)
            if (strcmp(name, pairs[i][side]) == 0)
                return pairs[i][1 - side];
    return NULL;
}

/* Casts the operands and the rows' columns as the operator needs, and adds the former to `args`. */
static bool bind_tests(Planner *planner, const Ast *ast, const Arguments *operands,
                       Subquery *subquery, Exprs *args)
{
    Node *rows = subquery->rows;
    if (operands->count != rows->visible_count)
        return planner_fail(planner, ast->position, SQLSTATE_SYNTAX_ERROR,
                            "subquery has too %s columns",
                            operands->count < rows->visible_count ? "many" : "few");
    const char *opposite = ast->kind == AST_ALL_SUBQUERY ? opposite_of(ast->text) : ast->text;
    subquery->negates_test = opposite == NULL;
    if (operands->count > 1 && (opposite == NULL || strcmp(opposite, "=") != 0))
        return refuse_feature("comparing a row with a subquery other than by IN or NOT IN",
                              ast->position, planner->err);
    Outputs outputs = {0};
    for (int i = 0; i < operands->count; i++) {
        const Expr *pair[] = {operands->exprs[i], node_column(planner, rows, i)};
        const int positions[] = {operands->positions[i], ast->position};
        const Expr *test = coerce_call(planner, ast->text, pair, 2, positions, ast->position);
        if (test != NULL && test->type.id != TYPE_BOOLEAN)
            return planner_fail(planner, ast->position, SQLSTATE_DATATYPE_MISMATCH,
                                "row comparison operator must yield type boolean");
        if (test != NULL && opposite != NULL)
            test = coerce_call(planner, opposite, pair, 2, positions, ast->position);
        if (test == NULL)
            return false;
        list_push_in(planner->arena, &subquery->tests, test);
        list_push_in(planner->arena, args, test->args[0]);
        outputs_add(planner, &outputs, test->args[1], rows->plan.columns[i].name);
    }
    subquery->rows = correlated_project(planner, rows, outputs);
    return true;
}

static bool plan_rows(const Binder *binder, const Ast *ast, Subquery *subquery)
{
    Planner *planner = binder->planner;
    Query query = {planner, ast->subquery};
    query.keeps_order = ast->kind == AST_ARRAY_SUBQUERY && select_has_natural_order(ast->subquery);
    subquery->frame = correlation_enter(binder);
    Node *rows = select_plan_query(&query, planner->subqueries->reach);
    if (rows != NULL && subquery->kind == SUBQUERY_SCALAR && rows->visible_count != 1) {
        planner_fail(planner, ast->position, SQLSTATE_SYNTAX_ERROR,
                     "subquery must return only one column");
        rows = NULL;
    }
    if (rows != NULL && ast->kind == AST_ARRAY_SUBQUERY)
        rows = gather_array(planner, rows, &query, ast->position);
    correlation_leave(planner);
    subquery->rows = rows;
    return rows != NULL;
}

const Expr *subquery_bind(const Binder *binder, const Ast *ast)
{
    Planner *planner = binder->planner;
    Subqueries *state = correlation_state(planner);
    if (state->bound.count >= MAX_SUBQUERIES) {
        planner_fail(planner, ast->position, SQLSTATE_TOO_COMPLEX,
                     "a statement can have at most %d subqueries in expressions", MAX_SUBQUERIES);
        return NULL;
    }
    Subquery *subquery = ARENA_NEW(planner->arena, Subquery);
    subquery->kind = ast->kind == AST_EXISTS ? SUBQUERY_EXISTS
                     : ast->args.count > 0   ? SUBQUERY_ANY
                                             : SUBQUERY_SCALAR;
    Arguments operands;
    if (!check_place(binder, "a subquery", ast->position) ||
        !bind_arguments(binder, ast, &operands) || !plan_rows(binder, ast, subquery))
        return NULL;
    Exprs args = subquery->frame->values;
    args.capacity = args.count;
    if (subquery->kind == SUBQUERY_ANY && !bind_tests(planner, ast, &operands, subquery, &args))
        return NULL;
    list_push_in(planner->arena, &state->bound, subquery);
    Type type = subquery->kind == SUBQUERY_SCALAR ? subquery->rows->plan.columns[0].type
                                                  : (Type){TYPE_BOOLEAN};
    const Expr *expr =
        logic_placeholder(planner, EXPR_SUBQUERY, type, (int)state->bound.count - 1, &args);
    return ast->kind == AST_ALL_SUBQUERY ? logic_not(planner, expr) : expr;
}
