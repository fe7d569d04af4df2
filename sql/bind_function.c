/* Users' functions. A body is bound over its parameters as if they were columns, and a call puts
 * its arguments in their places. */
#include "functions/aggregate.h"
#include "sql/admission.h"
#include "sql/bind_parts.h"
#include "sql/coerce.h"
#include "sql/expansion.h"
#include "sql/over/over.h"
#include "sql/parser.h"
#include "sql/relational/generator.h"
#include "sql/relational/logic.h"
#include "sql/search_path.h"

#define SQLSTATE_DUPLICATE_FUNCTION "42723"

static FunctionEntries functions_named(Planner *planner, const Name *name)
{
    const PlanContext *context = planner->context;
    const SchemaEntry *schema = context->snapshot->functions.count == 0
                                    ? NULL
                                    : resolve_schema_of(context, name, &(Error){0});
    return schema == NULL
               ? (FunctionEntries){0}
               : snapshot_functions(context->snapshot, schema, name->name, planner->arena);
}

FunctionEntries bind_find_functions(Planner *planner, const Ast *call)
{
    Name name = call->function_name != NULL
                    ? *call->function_name
                    : (Name){.name = call->text, .position = call->position};
    if (planner->context->snapshot->functions.count > 0)
        name = search_path_complete(planner->context, &name, OBJECT_FUNCTION);
    return functions_named(planner, &name);
}

/* As in PostgreSQL: exact matches count first, and then casts to a preferred type. -1 if the
 * function cannot take the arguments. */
static int fitness(const FunctionEntry *function, const Arguments *args)
{
    if (function->parameter_count != args->count)
        return -1;
    int score = 0;
    for (int i = 0; i < args->count; i++) {
        TypeId given = args->exprs[i]->type.id, wanted = function->parameters[i].type.id;
        const ScalarFunction *cast;
        if (given == wanted)
            score += MAX_COLUMNS + 1;
        else if (given == TYPE_UNKNOWN ||
                 cast_resolve((Type){given}, (Type){wanted}, CAST_IMPLICIT, &cast, &(Error){0}))
            score +=
                wanted == TYPE_VARCHAR ? 2 : wanted == TYPE_DOUBLE || wanted == TYPE_TIMESTAMPTZ;
        else
            return -1;
    }
    return score;
}

static const FunctionEntry *choose(Planner *planner, const Ast *call, FunctionEntries functions,
                                   const Arguments *args)
{
    const FunctionEntry *best = NULL;
    int best_score = -1;
    for (size_t i = 0; i < functions.count; i++) {
        int score = fitness(functions.items[i], args);
        if (score >= best_score)
            best = score > best_score ? functions.items[i] : NULL;
        best_score = MAX(best_score, score);
    }
    if (best != NULL)
        return best;
    const char *types = "";
    for (int i = 0; i < MIN(args->count, FUNCTION_MAX_ARGS * 2); i++)
        types = arena_printf(planner->arena, "%s%s%s", types, i > 0 ? ", " : "",
                             type_infos[args->exprs[i]->type.id].postgres_name);
    const char *schema = call->function_name != NULL ? call->function_name->schema : NULL;
    planner_fail(planner, call->position,
                 best_score < 0 ? SQLSTATE_UNDEFINED_FUNCTION : SQLSTATE_AMBIGUOUS_FUNCTION,
                 "function %s%s%s(%s) %s", schema != NULL ? schema : "", schema != NULL ? "." : "",
                 call->text, types, best_score < 0 ? "does not exist" : "is not unique");
    return NULL;
}

const Expr *bind_function_parameter(Planner *planner, const Ast *ast)
{
    const Expansion *function = planner->expansion;
    int64_t number = strtoll(ast->text, NULL, 10);
    if (number >= 1 && number <= function->parameter_count)
        return expr_column(planner, (int)number - 1, function->parameters[number - 1].type);
    planner_fail(planner, ast->position, SQLSTATE_UNDEFINED_PARAMETER, "there is no parameter $%s",
                 ast->text);
    return NULL;
}

static const Expr *unless_null(Planner *planner, const Node *parameters, const Expr *body)
{
    Exprs tests = {0};
    for (int i = 0; i < parameters->plan.column_count; i++)
        list_push_in(planner->arena, &tests,
                     logic_is_null(planner, node_column(planner, parameters, i)));
    return logic_if(planner, logic_connect(planner, EXPR_OR, &tests),
                    expr_null(planner, body->type), body);
}

static const Expr *bind_body(Planner *planner, Expansion *expansion, const Statement *create)
{
    int count = (int)create->columns.count;
    Column *parameters = ARENA_ARRAY(planner->arena, Column, count);
    for (int i = 0; i < count; i++) {
        const Column *column = &create->columns.items[i].column;
        parameters[i] = (Column){column->name != NULL ? column->name : "", column->type};
    }
    expansion->parameters = parameters;
    expansion->parameter_count = count;
    Node *node = node_source(planner, PLAN_VALUES, parameters, count);
    Scope scope;
    if (!scope_init(planner, &scope, node, create->name.name, &(Alias){0}, 0))
        return NULL;
    Binder binder = bind_alone(planner, &scope, "a function's body");
    bool constructs = bind_can_construct(create->body, create->returns);
    const Expr *body = constructs
                           ? bind_construct(&binder, create->body, create->returns, CAST_ASSIGNMENT)
                           : bind_expression(&binder, create->body);
    const Expr *result =
        coerce(planner, body, create->returns, CAST_ASSIGNMENT, create->body->position);
    if (result == NULL && body != NULL && body->type.id != TYPE_UNKNOWN)
        planner_fail(planner, create->body->position, SQLSTATE_INVALID_FUNCTION_DEFINITION,
                     "function is declared to return %s, but its body gives %s",
                     type_infos[create->returns.id].postgres_name,
                     type_infos[body->type.id].postgres_name);
    return result != NULL && create->strict && count > 0 ? unless_null(planner, node, result)
                                                         : result;
}

static const Expr *put_arguments(Planner *planner, const Ast *call, const FunctionEntry *function,
                                 const Expr *body, const Arguments *args)
{
    for (int i = 0; i < args->count; i++) {
        Type type = function->parameters[i].type;
        args->exprs[i] = coerce(planner, args->exprs[i], type, CAST_ASSIGNMENT, args->positions[i]);
        if (args->exprs[i] == NULL)
            return NULL;
    }
    const Expr *inlined = expr_replace_columns(planner, body, args->exprs);
    if (expr_facts(inlined)->depth <= MAX_NESTING)
        return inlined;
    planner_fail(planner, call->position, SQLSTATE_TOO_COMPLEX, "statement is nested too deeply");
    return NULL;
}

const Expr *bind_function_call(Planner *planner, const Ast *call, FunctionEntries functions,
                               const Arguments *args)
{
    const FunctionEntry *function = choose(planner, call, functions, args);
    if (function == NULL || !admit_function(planner, function, call->position))
        return NULL;
    expansion_note_function(planner, function);
    Expansion expansion = {"function",
                           function->name,
                           function,
                           function->made_in_database,
                           function->made_in_schema,
                           call->position};
    if (!expansion_begin(planner, &expansion))
        return NULL;
    const Statement *create = expansion_parse(planner, function->sql);
    const Expr *body = create == NULL ? NULL : bind_body(planner, &expansion, create);
    expansion_end(planner, &expansion, body != NULL);
    return body == NULL ? NULL : put_arguments(planner, call, function, body, args);
}

/* The one that the statement would replace, or NULL. */
static const FunctionEntry *find_twin(Planner *planner, const Statement *create)
{
    FunctionEntries functions = functions_named(planner, &create->name);
    for (size_t i = 0; i < functions.count; i++) {
        const FunctionEntry *function = functions.items[i];
        bool same = (size_t)function->parameter_count == create->columns.count;
        for (int j = 0; same && j < function->parameter_count; j++)
            same = function->parameters[j].type.id == create->columns.items[j].column.type.id;
        if (same)
            return function;
    }
    return NULL;
}

static bool check_names(Planner *planner, const Statement *create)
{
    const char *name = create->name.name;
    if (function_exists(name) || aggregate_exists(name) || bind_is_special_function(name) ||
        generator_is_named(name) || over_function_exists(name))
        return planner_fail(planner, create->name.position, SQLSTATE_DUPLICATE_FUNCTION,
                            "function \"%s\" is built in", name);
    const ColumnDefinition *parameters = create->columns.items;
    for (size_t i = 0; i < create->columns.count; i++)
        for (size_t j = 0; j < i && parameters[i].column.name != NULL; j++)
            if (parameters[j].column.name != NULL &&
                strcmp(parameters[i].column.name, parameters[j].column.name) == 0)
                return planner_fail(
                    planner, parameters[i].position, SQLSTATE_INVALID_FUNCTION_DEFINITION,
                    "parameter name \"%s\" used more than once", parameters[i].column.name);
    return true;
}

bool plan_check_function(const PlanContext *context, const Statement *create, Error *err)
{
    Planner planner = {context, context->arena, err};
    Expansion expansion = {"function", create->name.name, find_twin(&planner, create),
                           .position = create->body_string_position};
    if (!check_names(&planner, create) || !expansion_begin(&planner, &expansion))
        return false;
    bool sound = bind_body(&planner, &expansion, create) != NULL;
    expansion_end(&planner, &expansion, sound);
    return sound;
}
