#include "sql/parser.h"

#include "sql/keywords.h"
#include "sql/syntax.h"
#include "sql/unsupported.h"
#include "types/text.h"

#define MAX_SCRIPT_SIZE GIB /* Positions are ints. */

void parser_fail(Parser *parser, int position, const char *sqlstate, const char *message)
{
    if (parser->failed)
        return;
    parser->failed = true;
    error_set(parser->err, sqlstate, "%s", message);
    error_at(parser->err, position);
}

void parser_refuse(Parser *parser, int position, const char *feature)
{
    if (!parser->failed)
        refuse_feature(feature, position, parser->err);
    parser->failed = true;
}

void parser_fail_nesting(Parser *parser)
{
    parser_fail(parser, parser->current.position, SQLSTATE_TOO_COMPLEX,
                "statement is nested too deeply");
}

void parser_fail_syntax(Parser *parser, Token token)
{
    if (parser->failed)
        return;
    parser->failed =
        unsupported_recognize(parser->lexer, parser->first, parser->previous, token, parser->err);
    Slice written = {parser->lexer.sql.data + token.position - 1, (size_t)token.length};
    parser_fail(parser, token.position, SQLSTATE_SYNTAX_ERROR,
                token.kind == TOKEN_END_OF_INPUT
                    ? "syntax error at end of input"
                    : arena_printf(parser->arena, "syntax error at or near \"%.*s\"",
                                   SLICE_PRINTF(written)));
}

void parser_advance(Parser *parser)
{
    parser->previous = parser->current;
    parser->failed =
        parser->failed || !keywords_next(&parser->lexer, &parser->current, parser->err);
}

static const Statement *parse_statement(Parser *parser)
{
    parser->first = parser->previous = parser->current;
    parser->statement = ARENA_NEW(parser->arena, Statement);
    grammar_run(parser);

    Statement *statement = parser->statement;
    int end = parser->previous.position + parser->previous.length;
    statement->position = parser->first.position;
    statement->text = (Slice){parser->lexer.sql.data + statement->position - 1,
                              (size_t)(end - statement->position)};
    return statement;
}

bool parse_script(Slice sql, Arena *arena, Statements *out, Error *err)
{
    *out = (Statements){0};
    if (sql.length > MAX_SCRIPT_SIZE)
        return error_set(err, SQLSTATE_LIMIT_EXCEEDED, "script is too long");
    if (!text_check_encoding(sql, err))
        return false;
    Parser parser = {.lexer = {.sql = sql, .arena = arena}, .arena = arena, .err = err};
    parser_advance(&parser);
    while (!parser.failed && parser.current.kind != TOKEN_END_OF_INPUT) {
        if (parser.current.kind == TOKEN_SEMICOLON)
            parser_advance(&parser);
        else
            list_push_in(arena, out, parse_statement(&parser));
    }
    return !parser.failed;
}
