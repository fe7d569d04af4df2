/* Comparisons of rows, spelled out field by field, which gives them SQL's treatment of NULL and
 * lets joins and look-ups see the equalities. */
#include "sql/bind_parts.h"
#include "sql/coerce.h"
#include "sql/relational/logic.h"
#include "sql/unsupported.h"

#define MAX_ORDERED_FIELDS 100

static bool is_named(const Ast *ast, const char *name)
{
    return strcmp(ast->text, name) == 0;
}

static bool is_row_subquery(const Ast *ast)
{
    return ast->kind == AST_SCALAR_SUBQUERY && ast->subquery->items.count > 1;
}

bool bind_compares_rows(const Ast *ast)
{
    static const char *const operators[] = {
        "=", "<>", "<", "<=", ">", ">=", "in", "is_distinct_from"};
    if (ast->kind != AST_OPERATOR)
        return false;
    for (size_t i = 0; i < ast->args.count; i++)
        if (!ast_is_row(ast->args.items[i]) && (i == 0 || !is_row_subquery(ast->args.items[i])))
            return false;
    for (size_t i = 0; i < LENGTH_OF(operators); i++)
        if (is_named(ast, operators[i]))
            return true;
    return false;
}

static const Expr *compare_field(Planner *planner, const char *symbol, const Arguments rows[2],
                                 int field)
{
    return coerce_call(
        planner, symbol, (const Expr *[]){rows[0].exprs[field], rows[1].exprs[field]}, 2,
        (int[]){rows[0].positions[field], rows[1].positions[field]}, rows[1].positions[field]);
}

static const Expr *compare_all(Planner *planner, const char *symbol, const Arguments rows[2])
{
    Exprs tests = {0};
    for (int i = 0; i < rows[0].count; i++) {
        const Expr *test = compare_field(planner, symbol, rows, i);
        if (test == NULL)
            return NULL;
        list_push_in(planner->arena, &tests, test);
    }
    return logic_connect(planner, strcmp(symbol, "=") == 0 ? EXPR_AND : EXPR_OR, &tests);
}

/* (a, b) < (x, y) is CASE WHEN a = x THEN b < y ELSE a < x END: a NULL stops the comparison. */
static const Expr *compare_in_order(Planner *planner, const char *symbol, const Arguments rows[2])
{
    const Expr *rest = compare_field(planner, symbol, rows, rows[0].count - 1);
    for (int i = rows[0].count - 2; i >= 0 && rest != NULL; i--) {
        const Expr *equal = compare_field(planner, "=", rows, i);
        const Expr *decided = compare_field(planner, symbol, rows, i);
        if (equal == NULL || decided == NULL)
            return NULL;
        rest = logic_if(planner, equal, rest, decided);
    }
    return rest;
}

static const Expr *compare_rows(Planner *planner, const Ast *ast, const Arguments rows[2])
{
    bool orders = strchr("<>", ast->text[0]) != NULL && !is_named(ast, "<>");
    if (rows[0].count != rows[1].count)
        planner_fail(planner, ast->position, SQLSTATE_SYNTAX_ERROR,
                     "unequal number of entries in row expressions");
    else if (!orders)
        return compare_all(planner, is_named(ast, "in") ? "=" : ast->text, rows);
    else if (rows[0].count > MAX_ORDERED_FIELDS)
        planner_fail(planner, ast->position, SQLSTATE_TOO_COMPLEX,
                     "rows that are compared by order can have at most %d fields",
                     MAX_ORDERED_FIELDS);
    else
        return compare_in_order(planner, ast->text, rows);
    return NULL;
}

const Expr *bind_row_comparison(const Binder *binder, const Ast *ast)
{
    Planner *planner = binder->planner;
    Arguments rows[2];
    if (!bind_arguments(binder, ast->args.items[0], &rows[0]))
        return NULL;
    Exprs tests = {0};
    for (size_t i = 1; i < ast->args.count; i++) {
        if (is_row_subquery(ast->args.items[i])) {
            refuse_feature("a subquery as a row", ast->args.items[i]->position, planner->err);
            error_hint(planner->err, "use IN or ANY");
            return NULL;
        }
        const Expr *test = bind_arguments(binder, ast->args.items[i], &rows[1])
                               ? compare_rows(planner, ast, rows)
                               : NULL;
        if (test == NULL)
            return NULL;
        list_push_in(planner->arena, &tests, test);
    }
    return logic_connect(planner, EXPR_OR, &tests);
}
