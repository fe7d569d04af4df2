/* Constructors for SELECT and its clauses. */
#include "sql/parser.h"
#include "sql/syntax.h"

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
    outer->partition_by = inner->partition_by;
    inner->partition_by = (AstList){0};
    inner->emit = EMIT_CLAUSE_NONE;
    inner->query_properties = (Properties){0};
    return outer;
}

void ast_order_by(Parser *parser, Select *select, Token token, OrderItems items)
{
    if (select->order_by.count > 0 || select->limit != NULL || select->offset != NULL)
        parser_fail_syntax(parser, token);
    select->order_by = items;
    for (size_t i = 0; i < items.count; i++)
        ast_place_windows(parser, select, items.items[i].expr);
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

void ast_partition_by(Parser *parser, Select *select, Token token, AstList keys)
{
    if (parser->partition_position > 0)
        parser_fail_syntax(parser, token);
    parser->partition_position = token.position;
    select->partition_by = keys;
}

static bool has_own_clauses(const Select *select)
{
    return select->common_tables.count > 0 || select->order_by.count > 0 || select->limit != NULL ||
           select->offset != NULL || select->emit != EMIT_CLAUSE_NONE ||
           select->query_properties.count > 0 || select->partition_by.count > 0;
}

Select *ast_set_operation(Parser *parser, Select *left, Token token, bool all, bool by_name,
                          const Select *right)
{
    if (++parser->set_arms > MAX_SET_ARMS)
        parser_fail(parser, token.position, SQLSTATE_TOO_COMPLEX,
                    arena_printf(parser->arena, "set operations can combine at most %d queries",
                                 MAX_SET_ARMS));
    SetOperation operation = token.kind == TOKEN_UNION    ? SET_UNION
                             : token.kind == TOKEN_EXCEPT ? SET_EXCEPT
                                                          : SET_INTERSECT;
    Select *set = left;
    if (left->set_operation != operation || left->set_all != all || left->set_by_name != by_name ||
        has_own_clauses(left)) {
        set = ast_select(parser, left->position);
        set->set_operation = operation;
        set->set_all = all;
        set->set_by_name = by_name;
        list_push_in(parser->arena, &set->arms, left);
    }
    list_push_in(parser->arena, &set->arms, right);
    return set;
}
