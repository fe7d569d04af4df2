/* Expressions that make arrays, maps and structs, and that look into them. */
#include "base/suggest.h"
#include "sql/bind_parts.h"
#include "sql/coerce.h"
#include "sql/relational/logic.h"
#include "sql/unsupported.h"
#include "types/nested.h"

static const Expr *call(Planner *planner, const char *name, const Arguments *args, int position)
{
    return coerce_call(planner, name, args->exprs, args->count, args->positions, position);
}

const Expr *bind_array(const Binder *binder, const Ast *ast)
{
    Arguments args;
    if (!bind_arguments(binder, ast, &args))
        return NULL;
    TypeId element = TYPE_UNKNOWN;
    for (int i = 0; i < args.count; i++)
        if (!coerce_widen(binder->planner, &element, args.exprs[i], "ARRAY", args.positions[i]))
            return NULL;
    return call(binder->planner, "array_of", &args, ast->position);
}

const Expr *bind_map(const Binder *binder, const Ast *ast)
{
    Arguments args;
    return bind_arguments(binder, ast, &args)
               ? call(binder->planner, "map_of", &args, ast->position)
               : NULL;
}

static int count_fields(const Ast *ast)
{
    return (int)(ast->kind == AST_STRUCT ? ast->args.count / 2 : ast->args.count);
}

static const Ast *field_value(const Ast *ast, int index)
{
    return ast->args.items[ast->kind == AST_STRUCT ? index * 2 + 1 : index];
}

static const char *field_name(Planner *planner, const Ast *ast, int index)
{
    return ast->kind == AST_STRUCT ? ast->args.items[(size_t)index * 2]->text
                                   : arena_printf(planner->arena, "f%d", index + 1);
}

const Expr *bind_struct(const Binder *binder, const Ast *ast)
{
    Planner *planner = binder->planner;
    int count = count_fields(ast);
    if (count == 0 || count > MAX_COLUMNS) {
        planner_fail(planner, ast->position,
                     count == 0 ? SQLSTATE_NOT_SUPPORTED : SQLSTATE_TOO_MANY_COLUMNS,
                     "a row must have from 1 to %d fields", MAX_COLUMNS);
        return NULL;
    }
    const Expr **values = ARENA_ARRAY(planner->arena, const Expr *, count);
    Column *fields = ARENA_ARRAY(planner->arena, Column, count);
    for (int i = 0; i < count; i++) {
        const Ast *value = field_value(ast, i);
        if ((values[i] = coerce_settle(planner, bind_expression(binder, value), value->position)) ==
            NULL)
            return NULL;
        fields[i] = (Column){field_name(planner, ast, i), values[i]->type};
    }
    Type type;
    if (nested_struct_type(fields, count, &type, planner->err))
        return expr_compound(planner, EXPR_CALL, type, &function_struct_of, values, count);
    error_at(planner->err, ast->position);
    return NULL;
}

bool bind_can_construct(const Ast *ast, Type type)
{
    switch (nested_kind(type.id)) {
    case NESTED_ARRAY:
        return ast->kind == AST_ARRAY;
    case NESTED_MAP:
        return ast->kind == AST_MAP;
    case NESTED_STRUCT:
        return (ast->kind == AST_STRUCT || ast->kind == AST_ROW) &&
               count_fields(ast) == nested_type(type.id)->part_count;
    default:
        return false;
    }
}

/* Named fields go by their names if the type has them all, and else by their places. */
static const Ast **arrange_fields(Planner *planner, const Ast *ast, TypeId type)
{
    int count = count_fields(ast);
    const Ast **values = ARENA_ARRAY(planner->arena, const Ast *, count);
    bool by_name = ast->kind == AST_STRUCT;
    for (int i = 0; i < count && by_name; i++) {
        int place = nested_find_field(type, slice_of(field_name(planner, ast, i)));
        by_name = place >= 0 && values[place] == NULL;
        if (by_name)
            values[place] = field_value(ast, i);
    }
    for (int i = 0; i < count && !by_name; i++)
        values[i] = field_value(ast, i);
    return values;
}

const Expr *bind_construct(const Binder *binder, const Ast *ast, Type type, CastContext context)
{
    Planner *planner = binder->planner;
    bool is_struct = nested_kind(type.id) == NESTED_STRUCT;
    int count = count_fields(ast);
    const Ast *const *parts =
        is_struct ? arrange_fields(planner, ast, type.id) : (const Ast *const *)ast->args.items;
    const Expr **values = ARENA_ARRAY(planner->arena, const Expr *, count);
    for (int i = 0; i < count; i++) {
        Type part = nested_part_type(type.id, (uint32_t)i);
        values[i] = bind_can_construct(parts[i], part)
                        ? bind_construct(binder, parts[i], part, context)
                        : coerce(planner, bind_expression(binder, parts[i]), part, context,
                                 ast_start(parts[i]));
        if (values[i] == NULL)
            return NULL;
    }
    if (is_struct)
        return expr_compound(planner, EXPR_CALL, type, &function_struct_of, values, count);
    const Expr *made = coerce_call(planner, ast->kind == AST_ARRAY ? "array_of" : "map_of", values,
                                   count, NULL, ast->position);
    return made == NULL ? NULL
                        : expr_compound(planner, EXPR_CALL, type, made->function, values, count);
}

static bool is_struct(const Expr *expr)
{
    return nested_kind(expr->type.id) == NESTED_STRUCT;
}

const Expr *bind_field(Planner *planner, const Expr *operand, Slice name, int position)
{
    if (operand == NULL)
        return NULL;
    if (!is_struct(operand)) {
        planner_fail(planner, position, SQLSTATE_WRONG_OBJECT,
                     "cannot take field \"%.*s\" of type %s, which is not a struct",
                     SLICE_PRINTF(name), type_infos[operand->type.id].postgres_name);
        return NULL;
    }
    const NestedType *type = nested_type(operand->type.id);
    int index = nested_find_field(operand->type.id, name);
    if (index < 0) {
        Suggestion suggestion = {.typed = arena_text(planner->arena, name)};
        for (int i = 0; i < type->part_count; i++)
            suggestion_consider(&suggestion, type->parts[i].name);
        planner_fail(planner, position, SQLSTATE_UNDEFINED_COLUMN, "struct has no field \"%s\"",
                     suggestion.typed);
        suggestion_hint(&suggestion, planner->err);
        return NULL;
    }
    return logic_field(planner, operand, index);
}

const Expr *bind_arrow(const Binder *binder, const Ast *ast)
{
    const Ast *name = ast->args.items[1];
    const Expr *args[] = {bind_expression(binder, ast->args.items[0]), NULL};
    if (args[0] == NULL || (args[0]->type.id != TYPE_JSON && args[0]->type.id != TYPE_UNKNOWN))
        return bind_field(binder->planner, args[0], slice_of(name->text), name->position);
    args[1] = bind_expression(binder, name);
    return coerce_call(binder->planner, "->", args, 2, NULL, ast->position);
}

const Expr *bind_access(const Binder *binder, const Ast *ast, Arguments *args)
{
    Planner *planner = binder->planner;
    const Expr *key = args->exprs[1];
    bool is_text = key->type.id == TYPE_UNKNOWN || key->type.id == TYPE_VARCHAR;
    if (is_struct(args->exprs[0]) && is_text && key->kind == EXPR_CONSTANT && !key->value.is_null)
        return bind_field(planner, args->exprs[0], key->value.bytes, args->positions[1]);
    return call(planner, ast->text, args, ast->position);
}

/* LIKE ANY is spelled out, since the functions that search an array only compare. */
static const Expr *match_patterns(Planner *planner, const Ast *ast, const Arguments *args)
{
    const Expr *patterns = args->exprs[1];
    if (ast->args.items[1]->kind != AST_ARRAY || patterns->arg_count == 0 ||
        strcmp(ast->text, "similar to") == 0) {
        refuse_feature("LIKE ANY or ALL of anything but ARRAY[...]", ast->position, planner->err);
        return NULL;
    }
    Exprs tests = {0};
    for (int i = 0; i < patterns->arg_count; i++) {
        const Expr *pair[] = {args->exprs[0], patterns->args[i]};
        const Expr *test = coerce_call(planner, ast->text, pair, 2, args->positions, ast->position);
        test = coerce_argument(planner, test, TYPE_BOOLEAN, "ANY or ALL", ast->position);
        if (test == NULL)
            return NULL;
        list_push_in(planner->arena, &tests, test);
    }
    return logic_connect(planner, ast->kind == AST_ANY ? EXPR_OR : EXPR_AND, &tests);
}

const Expr *bind_quantified(Planner *planner, const Ast *ast, const Arguments *args)
{
    if (strchr("=<>", ast->text[0]) == NULL)
        return match_patterns(planner, ast, args);
    TypeId array = args->exprs[1]->type.id;
    if (array != TYPE_UNKNOWN && nested_kind(array) != NESTED_ARRAY) {
        planner_fail(planner, args->positions[1], SQLSTATE_WRONG_OBJECT,
                     "ANY and ALL need an array or a subquery on their right");
        return NULL;
    }
    Value symbol = {.bytes = slice_of(arena_strdup(planner->arena, ast->text))};
    const Expr *exprs[] = {args->exprs[0], args->exprs[1],
                           expr_constant(planner, (Type){TYPE_VARCHAR}, symbol)};
    return coerce_call(planner, ast->kind == AST_ANY ? "array_any" : "array_all", exprs, 3,
                       (int[]){args->positions[0], args->positions[1], ast->position},
                       ast->position);
}
