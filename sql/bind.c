#include "sql/bind.h"

#include "base/clock.h"
#include "sql/coerce.h"
#include "sql/grouping/grouping.h"
#include "sql/over/over.h"
#include "sql/parser.h"
#include "sql/relational/subquery.h"
#include "sql/unsupported.h"

#include <errno.h>

/* BETWEEN and CASE repeat their operand, so a short text can stand for a huge tree. */
#define MAX_EXPRESSION_SIZE (4 * MIB)

static const Expr *bind(const Binder *binder, const Ast *ast);

int ast_start(const Ast *ast)
{
    int start = ast->position;
    for (; ast->args.count > 0; ast = ast->args.items[0])
        start = MIN(start, ast->args.items[0]->position);
    return start;
}

const char *ast_column_name(const Ast *ast)
{
    static const char *const cast_names[TYPE_COUNT] = {[TYPE_BOOLEAN] = "bool",
                                                       [TYPE_TINYINT] = "tinyint",
                                                       [TYPE_SMALLINT] = "int2",
                                                       [TYPE_INTEGER] = "int4",
                                                       [TYPE_BIGINT] = "int8",
                                                       [TYPE_DECIMAL] = "numeric",
                                                       [TYPE_REAL] = "float4",
                                                       [TYPE_DOUBLE] = "float8",
                                                       [TYPE_VARCHAR] = "varchar",
                                                       [TYPE_VARBINARY] = "bytea",
                                                       [TYPE_DATE] = "date",
                                                       [TYPE_TIME] = "time",
                                                       [TYPE_TIMESTAMP] = "timestamp",
                                                       [TYPE_TIMESTAMPTZ] = "timestamptz",
                                                       [TYPE_INTERVAL] = "interval",
                                                       [TYPE_UUID] = "uuid",
                                                       [TYPE_JSON] = "json"};
    if (ast->label != NULL)
        return ast->label;
    if (ast->kind == AST_CAST)
        return type_equals(ast->type, (Type){TYPE_VARCHAR}) ? "text" : cast_names[ast->type.id];
    if (ast->kind != AST_CASE && ast->kind != AST_SIMPLE_CASE)
        return "?column?";
    bool has_else = ast->args.count % 2 == (ast->kind == AST_CASE);
    const char *label = has_else ? ast->args.items[ast->args.count - 1]->label : NULL;
    return label != NULL ? label : "case";
}

static bool is_named(const Ast *ast, const char *name)
{
    return strcmp(ast->text, name) == 0;
}

static const Expr *boolean(Planner *planner, bool truth)
{
    return expr_constant(planner, (Type){TYPE_BOOLEAN}, (Value){.boolean = truth});
}

static const Expr *compound(Planner *planner, ExprKind kind, const Expr *first, const Expr *second)
{
    if (first == NULL || second == NULL)
        return NULL;
    const Expr *args[] = {first, second};
    return expr_compound(planner, kind, second->type, NULL,
                         arena_copy(planner->arena, args, sizeof args), 2);
}

/* SQL writes these functions without brackets. A column of the same name hides one. */
static const char *bare_function(const Ast *reference)
{
    static const char *const functions[][2] = {
        {"current_timestamp", "now"},           {"current_date", "current_date"},
        {"localtimestamp", "localtimestamp"},   {"localtime", "localtime"},
        {"current_user", "current_user"},       {"session_user", "current_user"},
        {"current_role", "current_user"},       {"current_schema", "current_schema"},
        {"current_catalog", "current_database"}};
    for (size_t i = 0; i < LENGTH_OF(functions); i++)
        if (is_named(reference, functions[i][0]))
            return functions[i][1];
    return NULL;
}

static const Expr *reference_column(const Binder *binder, int column, int position)
{
    INVARIANT(binder->scope != NULL);
    if (binder->grouping != NULL)
        binder->grouping->positions[column] = position;
    return node_column(binder->planner, binder->scope->node, column);
}

static const Expr *bind_column(const Binder *binder, const Ast *ast)
{
    const Scope *scope = binder->scope != NULL ? binder->scope : &(Scope){0};
    int column;
    bool is_column = ast->qualifier != NULL || scope_match(scope, ast, &column) > 0;
    if (!is_column && bare_function(ast) != NULL)
        return coerce_call(binder->planner, bare_function(ast), NULL, 0, NULL, ast->position);
    if (!is_column && is_named(ast, "current_time")) {
        refuse_feature("CURRENT_TIME", ast->position, binder->planner->err);
        error_hint(binder->planner->err, "use LOCALTIME");
        return NULL;
    }
    const Expr *outer;
    if (scope_match(scope, ast, &column) == 0 && outer_column_bind(binder, ast, &outer))
        return outer;
    if (!scope_find(binder->planner, scope, ast, &column))
        return NULL;
    return reference_column(binder, column, ast->position);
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
        if ((args->exprs[i] = bind(binder, ast->args.items[i])) == NULL)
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

static const Expr *compare(Planner *planner, const char *operator, const Arguments * args,
                           int right, int position)
{
    return coerce_call(planner, operator,(const Expr *[]){args->exprs[0], args->exprs[right]}, 2,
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

/* A CASE or COALESCE, whose results get a common type. */
static const Expr *make_choice(Planner *planner, ExprKind kind, Arguments *args)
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
    return make_choice(planner, EXPR_CASE,
                       &(Arguments){args->exprs + 1, args->positions + 1, args->count - 1});
}

static const Expr *make_between(Planner *planner, const Arguments *args, int position)
{
    const Expr *low = compare(planner, ">=", args, 1, position);
    return low == NULL
               ? NULL
               : compound(planner, EXPR_AND, low, compare(planner, "<=", args, 2, position));
}

static const Expr *make_rowtime(const Binder *binder, int position)
{
    Planner *planner = binder->planner;
    int column = binder->scope == NULL ? -1 : node_find_role(binder->scope->node, ROLE_RECORD_TIME);
    if (column < 0) {
        planner_fail(planner, position, SQLSTATE_WRONG_OBJECT,
                     "rowtime() needs a stream or changelog in its own FROM clause");
        return NULL;
    }
    Type bigint = {TYPE_BIGINT};
    const Expr *args[] = {
        expr_cast(planner, reference_column(binder, column, position), bigint, NULL),
        expr_constant(planner, bigint, (Value){.i64 = US_PER_MS})};
    return coerce_call(planner, "/", args, 2, NULL, position);
}

static const Expr *make_call(const Binder *binder, const Ast *ast, Arguments *args)
{
    Planner *planner = binder->planner;
    if (ast->distinct || ast->star || ast->filter != NULL) {
        planner_fail(planner, ast->position, SQLSTATE_WRONG_OBJECT,
                     "%s specified, but %s is not an aggregate function",
                     ast->distinct ? "DISTINCT"
                     : ast->star   ? "*"
                                   : "FILTER",
                     ast->text);
        return NULL;
    }
    if ((is_named(ast, "coalesce") && args->count > 0) ||
        (is_named(ast, "ifnull") && args->count == 2))
        return make_choice(planner, EXPR_COALESCE, args);
    if (is_named(ast, "if") && args->count == 3)
        return make_choice(planner, EXPR_CASE, args);
    if (is_named(ast, "rowtime") && args->count == 0)
        return make_rowtime(binder, ast->position);
    if (is_named(ast, "not") && args->count == 1 && !require_boolean(planner, args, 0, "NOT"))
        return NULL;
    return coerce_call(planner, ast->text, args->exprs, args->count, args->positions,
                       ast->position);
}

static const Expr *bind_compound(const Binder *binder, const Ast *ast)
{
    Planner *planner = binder->planner;
    if (ast->over != NULL)
        return over_bind(binder, ast);
    if (ast->kind == AST_CALL && aggregate_exists(ast->text))
        return bind_aggregate(binder, ast);
    Arguments args;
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
        return make_choice(planner, EXPR_CASE, &args);
    case AST_SIMPLE_CASE:
        return make_simple_case(planner, &args);
    case AST_BETWEEN:
        return make_between(planner, &args, ast->position);
    case AST_IS_TRUE:
        if (!require_boolean(planner, &args, 0, "IS TRUE"))
            return NULL;
        return compound(planner, EXPR_COALESCE, args.exprs[0], boolean(planner, false));
    default:
        return make_call(binder, ast, &args);
    }
}

static const Expr *bind(const Binder *binder, const Ast *ast)
{
    Planner *planner = binder->planner;
    const Expr *meaning;
    if (binder->intercept != NULL && binder->intercept(binder, ast, &meaning))
        return meaning;
    if (ast->subquery != NULL)
        return subquery_bind(binder, ast);
    switch (ast->kind) {
    case AST_GROUPING:
        return grouping_call_bind(binder, ast);
    case AST_COLUMN:
        return bind_column(binder, ast);
    case AST_NULL:
        return expr_null(planner, (Type){TYPE_UNKNOWN});
    case AST_BOOLEAN:
        return boolean(planner, is_named(ast, "true"));
    case AST_NUMBER:
        return bind_number(planner, ast);
    case AST_STRING:
        return expr_constant(planner, (Type){TYPE_UNKNOWN},
                             (Value){.bytes = slice_of(arena_strdup(planner->arena, ast->text))});
    case AST_PARAMETER:
        return bind_parameter(planner, ast);
    case AST_DEFAULT:
        planner_fail(planner, ast->position, SQLSTATE_SYNTAX_ERROR,
                     "DEFAULT is not allowed in this context");
        return NULL;
    default:
        return bind_compound(binder, ast);
    }
}

static bool charge(Planner *planner, const Expr *expr, int position)
{
    planner->expression_size += expr_facts(expr)->size - 1;
    return planner->expression_size <= MAX_EXPRESSION_SIZE ||
           planner_fail(planner, position, SQLSTATE_TOO_COMPLEX, "statement is too complex");
}

const Expr *bind_expression(const Binder *binder, const Ast *ast)
{
    Planner *planner = binder->planner;
    size_t known_calls = binder->grouping == NULL ? 0 : binder->grouping->calls.count;
    const Expr *expr = bind(binder, ast);
    if (expr == NULL || !charge(planner, expr, ast->position))
        return NULL;
    for (size_t i = known_calls; binder->grouping != NULL && i < binder->grouping->calls.count;
         i++) {
        const Expr *argument = binder->grouping->calls.items[i].argument;
        if (argument != NULL && !charge(planner, argument, ast->position))
            return NULL;
    }
    return expr;
}

const Expr *bind_argument(const Binder *binder, const Ast *ast, TypeId type)
{
    return coerce_argument(binder->planner, bind_expression(binder, ast), type, binder->clause,
                           ast_start(ast));
}
