/* Binds the select list, and what the clauses that can refer to it have in common. */
#include "sql/coerce.h"
#include "sql/link/domains.h"
#include "sql/relational/correlation.h"
#include "sql/relational/from_parts.h"
#include "sql/relational/generator.h"
#include "sql/relational/query.h"
#include "sql/relational/walk.h"
#include "types/nested.h"

typedef struct Survey {
    const Binder *binder;
    bool reads_own, reads_outer;
} Survey;

static void survey_column(void *context, const Ast *ast)
{
    Survey *survey = context;
    if (ast->subquery != NULL ||
        (ast->kind == AST_COLUMN && scope_claims(survey->binder->scope, ast)))
        survey->reads_own = true;
    else if (ast->kind == AST_COLUMN)
        survey->reads_outer |= correlation_sees(survey->binder->planner, ast);
}

/* An aggregate of nothing but an outer query's columns belongs to that query. */
static bool is_outer_aggregate(const Binder *binder, const Ast *ast)
{
    if (correlation_state(binder->planner)->frame == NULL || !aggregate_exists(ast->text))
        return false;
    Survey survey = {binder};
    walk_expr(&(Walker){survey_column, .context = &survey}, ast);
    return survey.reads_outer && !survey.reads_own;
}

static bool intercept(const Binder *binder, const Ast *ast, const Expr **out)
{
    Planner *planner = binder->planner;
    if (ast->kind != AST_CALL || ast->over != NULL || ast->function_name != NULL)
        return false;
    if (is_outer_aggregate(binder, ast)) {
        *out = correlation_bind(planner, ast);
        return true;
    }
    if (!generator_is_named(ast->text))
        return false;
    Arguments args;
    *out = NULL;
    if (!binder->allows_windows)
        planner_fail(planner, ast->position, SQLSTATE_NOT_SUPPORTED,
                     "set-returning functions are not allowed in %s", binder->clause);
    else if (bind_check_plain(planner, ast) && bind_arguments(binder, ast, &args))
        *out = generator_call(planner, ast->text, &args, ast->position);
    return true;
}

Binder select_binder(Query *query, const char *clause, bool allows_aggregates, bool in_list)
{
    return (Binder){query->planner,
                    &query->scope,
                    allows_aggregates ? &query->grouping : NULL,
                    clause,
                    .allows_windows = in_list,
                    .intercept = intercept};
}

bool select_add_output(Query *query, Outputs *outputs, const Expr *expr, const char *name,
                       int position)
{
    Planner *planner = query->planner;
    if (outputs->count == MAX_COLUMNS)
        return planner_fail(planner, position, SQLSTATE_TOO_MANY_COLUMNS,
                            "target lists can have at most %d entries", MAX_COLUMNS);
    if ((expr = coerce_settle(planner, expr, position)) == NULL)
        return false;
    outputs_add(planner, outputs, expr, arena_strdup(planner->arena, name));
    return true;
}

static bool expand_star(Query *query, const Name *qualifier, int position)
{
    Planner *planner = query->planner;
    if (!scope_check_qualifier(planner, &query->scope, qualifier))
        return false;
    if (query->scope.ranges.count == 0)
        return planner_fail(planner, position, SQLSTATE_SYNTAX_ERROR,
                            "SELECT * with no tables specified is not valid");
    ScopeColumns columns = scope_star(planner, &query->scope, qualifier);
    for (size_t i = 0; i < columns.count; i++) {
        ScopeColumn column = columns.items[i];
        query->grouping.positions[column.column] = position;
        list_push_in(planner->arena, &query->open, NULL);
        if (!select_add_output(query, &query->outputs,
                               node_column(planner, query->scope.node, column.column), column.name,
                               position))
            return false;
    }
    return true;
}

/* (record).* */
static bool expand_fields(Query *query, const Expr *record, int position)
{
    Planner *planner = query->planner;
    if (record == NULL)
        return false;
    if (nested_kind(record->type.id) != NESTED_STRUCT)
        return planner_fail(planner, position, SQLSTATE_WRONG_OBJECT, "type %s is not composite",
                            type_infos[record->type.id].postgres_name);
    Outputs fields = {0};
    from_add_fields(planner, record, &fields);
    for (size_t i = 0; i < fields.count; i++) {
        list_push_in(planner->arena, &query->open, NULL);
        if (!select_add_output(query, &query->outputs, fields.items[i].expr, fields.items[i].name,
                               position))
            return false;
    }
    return true;
}

static bool bind_item(Query *query, SelectItem item)
{
    Planner *planner = query->planner;
    const Destination *destination = query->destination;
    int position = ast_start(item.expr), index = (int)query->outputs.count;
    Binder binder = select_binder(query, "the select list", true, true);
    if (item.expr->kind == AST_STAR && item.expr->args.count > 0)
        return expand_fields(query, bind_expression(&binder, item.expr->args.items[0]), position);
    if (item.expr->kind == AST_STAR)
        return expand_star(query, item.expr->qualifier, position);
    const Expr *expr = bind_expression(&binder, item.expr);
    bool is_open = expr != NULL && expr->type.id == TYPE_UNKNOWN;
    list_push_in(planner->arena, &query->open, is_open ? expr : NULL);
    if (is_open && query->is_arm)
        expr = expr_null(planner, (Type){TYPE_VARCHAR});
    else if (is_open && destination != NULL && index < destination->count)
        expr = coerce_to_column(
            planner, expr, &destination->relation->columns[destination->columns[index]], position);
    if (!select_add_output(query, &query->outputs, expr, item.alias ?: ast_column_name(item.expr),
                           position))
        return false;
    if (item.expr->domain != NULL) /* Binding has found it. */
        list_at(&query->outputs, index).domain_id =
            resolve_domain(planner->context, item.expr->domain, planner->err)->id;
    return true;
}

bool select_bind_items(Query *query)
{
    const Select *select = query->select;
    query->grouping.positions =
        ARENA_ARRAY(query->planner->arena, int, query->scope.node->plan.column_count);
    if ((select->values.count > 0 || select->arms.count > 0) &&
        !expand_star(query, NULL, select->position))
        return false;
    for (size_t i = 0; i < select->items.count; i++)
        if (!bind_item(query, select->items.items[i]))
            return false;
    query->visible_count = (int)query->outputs.count;
    return true;
}

bool select_find_item(const Query *query, const Ast *ast, const char *clause, int *index)
{
    Planner *planner = query->planner;
    *index = -1;
    if (ast->kind == AST_NUMBER || ast->kind == AST_STRING || ast->kind == AST_NULL) {
        if (ast->kind != AST_NUMBER || strpbrk(ast->text, ".e") != NULL)
            return planner_fail(planner, ast->position, SQLSTATE_SYNTAX_ERROR,
                                "non-integer constant in %s", clause);
        int64_t number = strtoll(ast->text, NULL, 10);
        if (number < 1 || number > query->visible_count)
            return planner_fail(planner, ast->position, SQLSTATE_INVALID_COLUMN_REFERENCE,
                                "%s position %s is not in select list", clause, ast->text);
        *index = (int)number - 1;
    }
    const Output *items = query->outputs.items;
    for (int i = 0; ast->kind == AST_COLUMN && !ast->qualifier && i < query->visible_count; i++) {
        if (strcmp(items[i].name, ast->text) != 0)
            continue;
        if (*index >= 0 && items[*index].expr != items[i].expr)
            return planner_fail(planner, ast->position, SQLSTATE_AMBIGUOUS_COLUMN,
                                "%s \"%s\" is ambiguous", clause, ast->text);
        *index = i;
    }
    return true;
}
