#include "sql/bind.h"

#include "base/stint.h"
#include "sql/bind_parts.h"
#include "sql/coerce.h"
#include "sql/defaults.h"
#include "sql/expansion.h"
#include "sql/grouping/grouping.h"
#include "sql/link/domains.h"
#include "sql/over/over.h"
#include "sql/parser.h"
#include "sql/relational/logic.h"
#include "sql/relational/subquery.h"
#include "sql/unsupported.h"
#include "types/nested.h"

#include <errno.h>

/* BETWEEN and CASE repeat their operand, so a short text can stand for a huge tree. */
#define MAX_EXPRESSION_SIZE (4 * MIB)

const Expr *bind_scope_column(const Binder *binder, int column, int position)
{
    INVARIANT(binder->scope != NULL);
    if (binder->grouping != NULL)
        binder->grouping->positions[column] = position;
    return node_column(binder->planner, binder->scope->node, column);
}

static bool has_range(const Scope *scope, const Name *qualifier)
{
    for (size_t i = 0; i < scope->ranges.count; i++)
        if (range_matches(&scope->ranges.items[i], qualifier))
            return true;
    return false;
}

/* a.b is a field of a, if that is a struct and no item of FROM is named so. */
static bool bind_dotted_field(const Binder *binder, const Scope *scope, const Ast *ast,
                              const Expr **out)
{
    const Name *name = ast->qualifier;
    if (name == NULL || scope->node == NULL || has_range(scope, name))
        return false;
    Name rest = {NULL, name->database, name->schema, name->position};
    Ast whole = {AST_COLUMN, ast->position, .text = name->name,
                 .qualifier = rest.name != NULL ? &rest : NULL};
    int column;
    if (scope_match(scope, &whole, &column) == 1 &&
        nested_kind(scope->node->plan.columns[column].type.id) == NESTED_STRUCT)
        *out = bind_expression(binder, &whole);
    else if (!bind_dotted_field(binder, scope, &whole, out))
        return false;
    *out = bind_field(binder->planner, *out, slice_of(ast->text), ast->position);
    return true;
}

static const Expr *bind_column(const Binder *binder, const Ast *ast)
{
    const Scope *scope = binder->scope != NULL ? binder->scope : &(Scope){0};
    int column;
    const Expr *other;
    if (scope_match(scope, ast, &column) == 0 &&
        (outer_column_bind(binder, ast, &other) || bind_dotted_field(binder, scope, ast, &other) ||
         bind_bare_function(binder->planner, ast, &other)))
        return other;
    if (!scope_find(binder->planner, scope, ast, &column))
        return NULL;
    return bind_scope_column(binder, column, ast->position);
}

static const Expr *bind_number(Planner *planner, const Ast *ast)
{
    char *end;
    errno = 0;
    int64_t number = strtoll(ast->text, &end, 10);
    if (*end == '\0' && errno == 0)
        return expr_constant(planner,
                             (Type){number == (int32_t)number ? TYPE_INTEGER : TYPE_BIGINT},
                             (Value){.i64 = number});
    Slice text = slice_of(ast->text);
    const Expr *decimal = constant_from_text(planner, (Type){TYPE_DECIMAL}, text, ast->position);
    /* With an exponent, it may lie beyond DECIMAL's digits at either end. */
    bool underflows =
        decimal != NULL && decimal->value.decimal.coefficient == 0 && strtod(ast->text, NULL) != 0;
    if (strchr(ast->text, 'e') != NULL && (decimal == NULL || underflows))
        return constant_from_text(planner, (Type){TYPE_DOUBLE}, text, ast->position);
    return decimal;
}

static const Expr *bind_parameter(Planner *planner, const Ast *ast)
{
    if (planner->expansion != NULL)
        return bind_function_parameter(planner, ast);
    int64_t number = strtoll(ast->text, NULL, 10);
    if (!planner->context->allows_parameters || planner_is_persistent(planner) || number < 1 ||
        number > MAX_PARAMETERS) {
        planner_fail(planner, ast->position, SQLSTATE_UNDEFINED_PARAMETER,
                     "there is no parameter $%s", ast->text);
        if (planner_is_persistent(planner))
            error_hint(planner->err, "a persistent query cannot have parameters");
        return NULL;
    }
    while (planner->parameters.count < (size_t)number)
        list_push_in(planner->arena, &planner->parameters, (Type){TYPE_UNKNOWN});
    return expr_parameter(planner, (int)number - 1, planner->parameters.items[number - 1]);
}

bool bind_arguments(const Binder *binder, const Ast *ast, Arguments *args)
{
    Arena *arena = binder->planner->arena;
    *args = (Arguments){ARENA_ARRAY(arena, const Expr *, ast->args.count),
                        ARENA_ARRAY(arena, int, ast->args.count), (int)ast->args.count};
    for (int i = 0; i < args->count; i++) {
        args->positions[i] = ast_start(ast->args.items[i]);
        if ((args->exprs[i] = bind_expression(binder, ast->args.items[i])) == NULL)
            return false;
    }
    return true;
}

static bool require_boolean(Planner *planner, Arguments *args, int index, const char *keyword)
{
    args->exprs[index] =
        coerce_argument(planner, args->exprs[index], TYPE_BOOLEAN, keyword, args->positions[index]);
    return args->exprs[index] != NULL;
}

static const Expr *compare(Planner *planner, const char *symbol, const Arguments *args, int right,
                           int position)
{
    return coerce_call(planner, symbol, (const Expr *[]){args->exprs[0], args->exprs[right]}, 2,
                       (int[]){args->positions[0], args->positions[right]}, position);
}

static const Expr *make_logic(Planner *planner, ExprKind kind, Arguments *args)
{
    for (int i = 0; i < args->count; i++)
        if (!require_boolean(planner, args, i, kind == EXPR_AND ? "AND" : "OR"))
            return NULL;
    return expr_compound(planner, kind, (Type){TYPE_BOOLEAN}, NULL, args->exprs, args->count);
}

static bool is_condition(ExprKind kind, const Arguments *args, int index)
{
    return kind == EXPR_CASE && index % 2 == 0 && index + 1 < args->count;
}

const Expr *bind_choice(Planner *planner, ExprKind kind, Arguments *args)
{
    TypeId type = TYPE_UNKNOWN;
    for (int i = 0; i < args->count; i++)
        if (is_condition(kind, args, i)
                ? !require_boolean(planner, args, i, "CASE/WHEN")
                : !coerce_widen(planner, &type, args->exprs[i],
                                kind == EXPR_CASE ? "CASE" : "COALESCE", args->positions[i]))
            return NULL;
    Type result = {type == TYPE_UNKNOWN ? TYPE_VARCHAR : type};
    for (int i = 0; i < args->count; i++) {
        if (!is_condition(kind, args, i))
            args->exprs[i] =
                coerce(planner, args->exprs[i], result, CAST_IMPLICIT, args->positions[i]);
        if (args->exprs[i] == NULL)
            return NULL;
    }
    return expr_compound(planner, kind, result, NULL, args->exprs, args->count);
}

static const Expr *make_simple_case(Planner *planner, Arguments *args)
{
    args->exprs[0] = coerce_settle(planner, args->exprs[0], args->positions[0]);
    for (int i = 1; i + 1 < args->count; i += 2)
        if ((args->exprs[i] = compare(planner, "=", args, i, args->positions[i])) == NULL)
            return NULL;
    return bind_choice(planner, EXPR_CASE,
                       &(Arguments){args->exprs + 1, args->positions + 1, args->count - 1});
}

static const Expr *make_between(Planner *planner, const Arguments *args, int position)
{
    const Expr *low = compare(planner, ">=", args, 1, position);
    const Expr *high = low == NULL ? NULL : compare(planner, "<=", args, 2, position);
    return high == NULL ? NULL : logic_combine(planner, EXPR_AND, low, high);
}

static const Expr *make_try_cast(Planner *planner, const Ast *ast, const Expr *operand)
{
    if (operand->type.id == TYPE_UNKNOWN && operand->kind == EXPR_CONSTANT &&
        operand->value.is_null)
        return expr_null(planner, ast->type);
    operand = coerce_settle(planner, operand, ast->position);
    if (coerce(planner, operand, ast->type, CAST_EXPLICIT, ast->position) == NULL)
        return NULL;
    return expr_compound(planner, EXPR_CALL, ast->type, &function_try_cast,
                         arena_copy(planner->arena, &operand, sizeof operand), 1);
}

static const Expr *bind_compound(const Binder *binder, const Ast *ast)
{
    Planner *planner = binder->planner;
    Arguments args = {0};
    if (bind_names_range(ast))
        return bind_call(binder, ast, &args);
    if (!bind_arguments(binder, ast, &args))
        return NULL;
    switch (ast->kind) {
    case AST_CAST:
        return coerce(planner, args.exprs[0], ast->type, CAST_EXPLICIT,
                      args.exprs[0]->type.id == TYPE_UNKNOWN ? args.positions[0] : ast->position);
    case AST_AND:
        return make_logic(planner, EXPR_AND, &args);
    case AST_OR:
        return make_logic(planner, EXPR_OR, &args);
    case AST_CASE:
        return bind_choice(planner, EXPR_CASE, &args);
    case AST_SIMPLE_CASE:
        return make_simple_case(planner, &args);
    case AST_BETWEEN:
        return make_between(planner, &args, ast->position);
    case AST_IS_TRUE:
        if (!require_boolean(planner, &args, 0, "IS TRUE"))
            return NULL;
        return logic_combine(planner, EXPR_COALESCE, args.exprs[0], logic_boolean(planner, false));
    case AST_TRY_CAST:
        return make_try_cast(planner, ast, args.exprs[0]);
    case AST_ANY:
    case AST_ALL:
        return bind_quantified(planner, ast, &args);
    default:
        return bind_call(binder, ast, &args);
    }
}

static const Expr *bind_leaf(const Binder *binder, const Ast *ast)
{
    Planner *planner = binder->planner;
    switch (ast->kind) {
    case AST_COLUMN:
        return bind_column(binder, ast);
    case AST_NULL:
        return expr_null(planner, (Type){TYPE_UNKNOWN});
    case AST_BOOLEAN:
        return logic_boolean(planner, strcmp(ast->text, "true") == 0);
    case AST_NUMBER:
        return bind_number(planner, ast);
    case AST_STRING:
        return expr_constant(planner, (Type){TYPE_UNKNOWN},
                             (Value){.bytes = slice_of(arena_strdup(planner->arena, ast->text))});
    case AST_PARAMETER:
        return bind_parameter(planner, ast);
    default:
        planner_fail(planner, ast->position, SQLSTATE_SYNTAX_ERROR,
                     "%s is not allowed in this context", ast->kind == AST_STAR ? "*" : "DEFAULT");
        return NULL;
    }
}

static const Expr *bind_form(const Binder *binder, const Ast *ast);

static const Expr *bind_domain_cast(const Binder *binder, const Ast *ast)
{
    Planner *planner = binder->planner;
    const DomainEntry *domain = domain_use(planner->context, ast->domain, planner->err);
    if (domain == NULL)
        return NULL;
    Ast *cast = arena_copy(planner->arena, ast, sizeof *ast);
    cast->type = domain->type;
    cast->domain = NULL;
    return bind_form(binder, cast);
}

/* These bind their own arguments. */
static const Expr *bind_form(const Binder *binder, const Ast *ast)
{
    Planner *planner = binder->planner;
    if (ast->semantics != AST_SEMANTICS_NONE || (ast->star && ast->qualifier != NULL)) {
        refuse_feature(ast->star && ast->qualifier != NULL
                           ? "a whole row as a value"
                           : "RUNNING or FINAL outside MATCH_RECOGNIZE",
                       ast->position, planner->err);
        return NULL;
    }
    if (ast->domain != NULL)
        return bind_domain_cast(binder, ast);
    if (ast->subquery != NULL)
        return subquery_bind(binder, ast);
    if (ast->over != NULL)
        return over_bind(binder, ast);
    if (ast->kind == AST_CALL && ast->function_name == NULL && aggregate_exists(ast->text))
        return bind_aggregate(binder, ast);
    if (ast->kind == AST_CALL && ast->function_name == NULL && over_function_exists(ast->text)) {
        planner_fail(binder->planner, ast->position, SQLSTATE_WRONG_OBJECT,
                     "window function %s requires an OVER clause", ast->text);
        return NULL;
    }
    if (ast->kind == AST_CAST && bind_can_construct(ast->args.items[0], ast->type))
        return bind_construct(binder, ast->args.items[0], ast->type, CAST_EXPLICIT);
    if (bind_compares_rows(ast))
        return bind_row_comparison(binder, ast);
    switch (ast->kind) {
    case AST_GROUPING:
        return grouping_call_bind(binder, ast);
    case AST_ASSIGN:
        return bind_for_column(
            &(Binder){planner, binder->scope, .clause = "a value that is written"},
            ast->args.items[0], &(Column){ast->text, ast->type});
    case AST_ARRAY:
        return bind_array(binder, ast);
    case AST_MAP:
        return bind_map(binder, ast);
    case AST_ROW:
    case AST_STRUCT:
        return bind_struct(binder, ast);
    case AST_FIELD:
        return bind_field(planner, bind_expression(binder, ast->args.items[0]), slice_of(ast->text),
                          ast->position);
    case AST_ARROW:
        return bind_arrow(binder, ast);
    default:
        return ast->kind <= AST_DEFAULT ? bind_leaf(binder, ast) : bind_compound(binder, ast);
    }
}

/* The parser caps each expression's depth, but those of subqueries and functions add up. Its size
 * is charged at each level, before any pass can walk it. */
const Expr *bind_expression(const Binder *binder, const Ast *ast)
{
    Planner *planner = binder->planner;
    size_t earlier_size = planner->expression_size;
    const Expr *expr = NULL;
    if (planner->expression_depth++ > MAX_NESTING)
        planner_fail(planner, ast->position, SQLSTATE_TOO_COMPLEX,
                     "statement is nested too deeply");
    else if (binder->intercept == NULL || !binder->intercept(binder, ast, &expr))
        expr = bind_form(binder, ast);
    planner->expression_depth--;
    if (expr == NULL)
        return NULL;
    size_t size = expr_facts(expr)->size - 1, charged = planner->expression_size - earlier_size;
    return planner_charge(planner, size - MIN(size, charged), ast->position) ? expr : NULL;
}

bool planner_charge(Planner *planner, size_t size, int position)
{
    planner->expression_size += size;
    if (planner->expression_size > MAX_EXPRESSION_SIZE)
        return planner_fail(planner, position, SQLSTATE_TOO_COMPLEX, "statement is too complex");
    return stint_check_holding(planner->arena->size, planner->err);
}

const Expr *bind_argument(const Binder *binder, const Ast *ast, TypeId type)
{
    return coerce_argument(binder->planner, bind_expression(binder, ast), type, binder->clause,
                           ast_start(ast));
}

const Expr *bind_for_column(const Binder *binder, const Ast *ast, const Column *column)
{
    Planner *planner = binder->planner;
    if (ast->kind == AST_DEFAULT && planner->sink != NULL)
        for (int i = 0; i < planner->sink->column_count; i++)
            if (strcmp(planner->sink->columns[i].name, column->name) == 0)
                return default_bind(planner, planner->sink, i, ast->position);
    if (bind_can_construct(ast, column->type))
        return bind_construct(binder, ast, column->type, CAST_ASSIGNMENT);
    return coerce_to_column(planner, bind_expression(binder, ast), column, ast_start(ast));
}

static bool refuse_subquery(const Binder *binder, const Ast *ast, const Expr **out)
{
    if (ast->subquery == NULL)
        return false;
    *out = NULL;
    refuse_feature(arena_printf(binder->planner->arena, "a subquery in %s", binder->clause),
                   ast->position, binder->planner->err);
    return true;
}

Binder bind_alone(Planner *planner, const Scope *scope, const char *clause)
{
    return (Binder){planner, scope, .clause = clause, .intercept = refuse_subquery};
}
