/* Constructors for SELECT and its clauses. */
#include "sql/syntax.h"
#include "sql/unsupported.h"

Select *ast_select(Parser *parser, int position)
{
    Select *select = ARENA_NEW(parser->arena, Select);
    select->position = position;
    return select;
}

Select *ast_select_from(Parser *parser, From *from, const Names *columns)
{
    Select *select = ast_select(parser, from->name.position);
    select->from = from;
    for (size_t i = 0; i < MAX(columns->count, 1); i++) {
        SelectItem item = {columns->count > 0
                               ? ast_column(parser, columns->items[i])
                               : ast_star(parser, (Name){.position = select->position})};
        list_push_in(parser->arena, &select->items, item);
    }
    return select;
}

/* (q) is SELECT * FROM (q), so that further clauses apply to its result. */
Select *ast_bracketed(Parser *parser, Select *inner)
{
    Select *outer = ast_select_from(parser, ast_from_subquery(parser, inner), &(Names){0});
    outer->emit = inner->emit;
    outer->emit_position = inner->emit_position;
    outer->query_properties = inner->query_properties;
    inner->emit = EMIT_CLAUSE_NONE;
    inner->query_properties = (Properties){0};
    return outer;
}

void ast_order_by(Parser *parser, Select *select, Token token, OrderItems items)
{
    if (select->order_by.count > 0 || select->limit != NULL || select->offset != NULL)
        parser_fail_syntax(parser, token);
    select->order_by = items;
}

void ast_bound(Parser *parser, const Ast **clause, Token token, const Ast *count)
{
    if (*clause != NULL)
        parser_fail_syntax(parser, token);
    *clause = count;
}

void ast_emit(Parser *parser, Select *select, Token token, EmitClause emit)
{
    if (select->emit != EMIT_CLAUSE_NONE)
        parser_fail_syntax(parser, token);
    select->emit = emit;
    select->emit_position = token.position;
}

void ast_query_with(Parser *parser, Select *select, Token token, Properties properties)
{
    if (select->query_properties.count > 0)
        parser_fail_syntax(parser, token);
    select->query_properties = properties;
}

From *ast_from_relation(Parser *parser, Name name)
{
    From *from = ARENA_NEW(parser->arena, From);
    *from = (From){.kind = FROM_RELATION, .name = name};
    return from;
}

From *ast_from_subquery(Parser *parser, const Select *select)
{
    From *from = ast_from_relation(parser, (Name){.position = select->position});
    from->kind = FROM_SUBQUERY;
    from->subquery = select;
    return from;
}

void ast_check_function(Parser *parser, Name name)
{
    if (unsupported_function(name.name) != NULL)
        parser_refuse(parser, name.position, unsupported_function(name.name));
}

From *ast_from_function(Parser *parser, Name name, AstList args)
{
    From *from = ast_from_relation(parser, name);
    from->kind = FROM_FUNCTION;
    from->args = args;
    if (strcmp(name.name, "tumble") != 0)
        return from;
    if (args.count != 2 || args.items[0]->kind != AST_COLUMN) {
        parser_fail(parser, name.position, SQLSTATE_SYNTAX_ERROR,
                    "TUMBLE takes a relation and a size, as in TUMBLE(clicks, SIZE 1 MINUTE)");
        return from;
    }
    /* The relation's name was read as a column's. */
    const Ast *relation = args.items[0];
    Name qualifier = relation->qualifier != NULL ? *relation->qualifier : (Name){0};
    from->kind = FROM_TUMBLE;
    from->name = (Name){qualifier.schema, qualifier.name, relation->text, relation->position};
    from->args = ast_args(parser, args.items[1], NULL, NULL);
    return from;
}
