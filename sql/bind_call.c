/* Calls of operators and scalar functions, some of which are only spellings of others. */
#include "sql/bind_parts.h"
#include "sql/coerce.h"
#include "sql/unsupported.h"

static bool is_named(const Ast *ast, const char *name)
{
    return strcmp(ast->text, name) == 0;
}

bool bind_bare_function(Planner *planner, const Ast *reference, const Expr **out)
{
    static const char *const functions[][2] = {
        {"current_timestamp", "now"},           {"current_date", "current_date"},
        {"localtimestamp", "localtimestamp"},   {"localtime", "localtimestamp"},
        {"current_user", "current_user"},       {"session_user", "session_user"},
        {"current_role", "current_user"},       {"current_schema", "current_schema"},
        {"current_catalog", "current_database"}};
    int position = reference->position;
    if (reference->qualifier != NULL)
        return false;
    if (is_named(reference, "current_time")) {
        refuse_feature("CURRENT_TIME", position, planner->err);
        error_hint(planner->err, "use LOCALTIME");
        *out = NULL;
        return true;
    }
    for (size_t i = 0; i < LENGTH_OF(functions); i++) {
        if (!is_named(reference, functions[i][0]))
            continue;
        *out = coerce_call(planner, functions[i][1], NULL, 0, NULL, position);
        if (is_named(reference, "localtime"))
            *out = coerce(planner, *out, (Type){TYPE_TIME}, CAST_EXPLICIT, position);
        return true;
    }
    return false;
}

static const Expr *make_event_time(const Binder *binder, const Ast *call, Arguments *args UNUSED)
{
    int column = binder->scope == NULL ? -1 : node_find_role(binder->scope->node, ROLE_STAMP);
    if (column >= 0)
        return bind_scope_column(binder, column, call->position);
    planner_fail(binder->planner, call->position, SQLSTATE_WRONG_OBJECT,
                 "%s() needs a stream or changelog in its own FROM clause", call->text);
    return NULL;
}

static const Expr *make_proctime(const Binder *binder, const Ast *call, Arguments *args UNUSED)
{
    const Expr *now = coerce_call(binder->planner, "now", NULL, 0, NULL, call->position);
    return now == NULL ? NULL : event_time_of(binder->planner, now);
}

static const Expr *make_coalesce(const Binder *binder, const Ast *call UNUSED, Arguments *args)
{
    return bind_choice(binder->planner, EXPR_COALESCE, args);
}

static const Expr *make_if(const Binder *binder, const Ast *call UNUSED, Arguments *args)
{
    return bind_choice(binder->planner, EXPR_CASE, args);
}

static const Expr *make_not(const Binder *binder, const Ast *call, Arguments *args)
{
    const Expr *operand =
        coerce_argument(binder->planner, args->exprs[0], TYPE_BOOLEAN, "NOT", args->positions[0]);
    return coerce_call(binder->planner, "not", &operand, 1, args->positions, call->position);
}

static const struct {
    const char *name;
    int fewest, most; /* Arguments. */
    const Expr *(*make)(const Binder *binder, const Ast *call, Arguments *args);
} special_functions[] = {
    {"coalesce", 1, INT32_MAX, make_coalesce},
    {"ifnull", 2, 2, make_coalesce},
    {"if", 3, 3, make_if},
    {"not", 1, 1, make_not},
    {"record_timestamp", 0, 0, make_event_time},
    {"proctime", 0, 0, make_proctime},
    {"->", 2, 2, bind_access},
    {"subscript", 2, 2, bind_access},
    {"similar to", 2, 3, bind_similar},
};

bool bind_is_special_function(const char *name)
{
    for (size_t i = 0; i < LENGTH_OF(special_functions); i++)
        if (strcmp(name, special_functions[i].name) == 0)
            return true;
    return bind_is_record_function(name);
}

bool bind_check_plain(Planner *planner, const Ast *call)
{
    const char *clause = call->distinct             ? "DISTINCT"
                         : call->star               ? "*"
                         : call->filter != NULL     ? "FILTER"
                         : call->within_group       ? "WITHIN GROUP"
                         : call->order_by.count > 0 ? "ORDER BY"
                                                    : NULL;
    if (clause != NULL)
        return planner_fail(planner, call->position, SQLSTATE_WRONG_OBJECT,
                            "%s specified, but %s is not an aggregate function", clause,
                            call->text);
    return !call->ignores_nulls ||
           planner_fail(planner, call->position, SQLSTATE_WRONG_OBJECT,
                        "IGNORE NULLS specified, but %s is not a window function", call->text);
}

const Expr *bind_call(const Binder *binder, const Ast *ast, Arguments *args)
{
    Planner *planner = binder->planner;
    /* A user's function cannot take the name of one that was built in when it was created. */
    FunctionEntries own =
        ast->kind == AST_CALL ? bind_find_functions(planner, ast) : (FunctionEntries){0};
    /* That there is no such function is the first thing to be told. */
    bool exists = own.count > 0 || ast->kind != AST_CALL || bind_is_special_function(ast->text) ||
                  function_exists(ast->text);
    if (exists && !bind_check_plain(planner, ast))
        return NULL;
    if (own.count > 0 || ast->function_name != NULL)
        return bind_function_call(planner, ast, own, args);
    if (args->count == 0 && bind_is_record_function(ast->text))
        return bind_record_function(binder, ast);
    for (size_t i = 0; i < LENGTH_OF(special_functions); i++)
        if (is_named(ast, special_functions[i].name) &&
            args->count >= special_functions[i].fewest && args->count <= special_functions[i].most)
            return special_functions[i].make(binder, ast, args);
    return coerce_call(planner, ast->text, args->exprs, args->count, args->positions,
                       ast->position);
}
