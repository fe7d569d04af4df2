/* What can be told of an expression from its syntax alone. */
#include "sql/bind.h"
#include "types/nested.h"
#include "types/type_name.h"

int ast_start(const Ast *ast)
{
    int start = ast->position;
    for (; ast->args.count > 0; ast = ast->args.items[0])
        start = MIN(start, ast->args.items[0]->position);
    return start;
}

const char *ast_column_name(const Ast *ast)
{
    if (ast->label != NULL)
        return ast->label;
    if (ast->domain != NULL)
        return ast->domain->name;
    if (ast->kind == AST_CAST || ast->kind == AST_TRY_CAST) {
        Type type = ast->type;
        while (nested_kind(type.id) == NESTED_ARRAY)
            type = nested_part_type(type.id, 0);
        if (type_is_nested(type.id))
            return nested_kind(type.id) == NESTED_MAP ? "map" : "struct";
        return type_equals(type, (Type){TYPE_VARCHAR}) ? "text" : type_short_name(type.id);
    }
    if (ast->kind != AST_CASE && ast->kind != AST_SIMPLE_CASE)
        return "?column?";
    bool has_else = ast->args.count % 2 == (ast->kind == AST_CASE);
    const char *label = has_else ? ast->args.items[ast->args.count - 1]->label : NULL;
    return label != NULL ? label : "case";
}
