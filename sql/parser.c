#include "sql/parser.h"

#include "base/secrecy.h"
#include "base/stint.h"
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
    const char *first = parser->lexer.sql.data + parser->first.position - 1;
    Slice so_far = {first, (size_t)(written.data + written.length - first)};
    const char *message = "syntax error at end of input";
    if (token.kind != TOKEN_END_OF_INPUT)
        message = sql_may_hold_secret(so_far)
                      ? "syntax error, near what may be a secret"
                      : arena_printf(parser->arena, "syntax error at or near \"%.*s\"",
                                     SLICE_PRINTF(written));
    parser_fail(parser, token.position, SQLSTATE_SYNTAX_ERROR, message);
}

/* `a->b` binds as tightly as a field must, unless it goes on from JSON's `->`, whose right side is
 * any operand. */
static bool names_field(const Parser *parser)
{
    Lexer further = parser->lexer;
    Token next;
    return parser->previous.position != parser->after_arrow &&
           lexer_next(&further, &next, &(Error){0}) && next.kind == TOKEN_ID &&
           (next.quoted || !(token_is(next, "null") || token_is(next, "case"))) &&
           memchr("(.'", lexer_peek(&further), 3) == NULL;
}

void parser_advance(Parser *parser)
{
    Token *token = &parser->current;
    parser->previous = *token;
    if (parser->failed || !stint_check_holding(parser->arena->size, parser->err) ||
        !keywords_next(&parser->lexer, token, parser->err)) {
        parser->failed = true;
        return;
    }
    if (parser->previous.kind == TOKEN_ARROW)
        parser->after_arrow = token->position;
    if (token->kind == TOKEN_ARROW && names_field(parser))
        token->kind = TOKEN_FIELD_ARROW;
    if (parser->open_angles > 0 && !token->quoted && token->text[0] == '>') {
        *token = (Token){TOKEN_CLOSE_ANGLE, token->position, 1, .text = ">"};
        parser->lexer.at = (size_t)token->position;
        parser->open_angles--;
    }
}

Slice parser_text_after(const Parser *parser, Token token)
{
    Lexer lexer = parser->lexer;
    lexer.at = (size_t)(token.position + token.length - 1);
    Token first;
    INVARIANT(lexer_next(&lexer, &first, &(Error){0})); /* It has been read before. */
    int end = parser->previous.position + parser->previous.length;
    return (Slice){lexer.sql.data + first.position - 1, (size_t)(end - first.position)};
}

static void note_extent(const Parser *parser, Statement *statement, Token first)
{
    int end = parser->previous.position + parser->previous.length;
    statement->position = first.position;
    statement->text =
        (Slice){parser->lexer.sql.data + first.position - 1, (size_t)(end - first.position)};
}

static const Statement *parse_statement(Parser *parser)
{
    parser->first = parser->previous = parser->current;
    parser->statement = ARENA_NEW(parser->arena, Statement);
    parser->set_arms = 1;
    parser->partition_position = 0;
    parser->function_text = (Token){0};
    grammar_run(parser);

    Statement *statement = parser->statement;
    const Select *select = statement->inner != NULL ? statement->inner->select : statement->select;
    if (parser->partition_position > 0 && (select == NULL || select->partition_by.count == 0))
        parser_fail(parser, parser->partition_position, SQLSTATE_SYNTAX_ERROR,
                    "PARTITION BY belongs at the end of the whole statement");
    note_extent(parser, statement, parser->first);
    return statement;
}

const Select *parser_read_select(Parser *parser, Token string)
{
    Parser inner = {.lexer = {.sql = slice_of(string.text), .arena = parser->arena},
                    .arena = parser->arena,
                    .err = parser->err};
    parser_advance(&inner);
    bool selects = !inner.failed && inner.current.kind == TOKEN_SELECT;
    const Select *select = selects ? parse_statement(&inner)->select : NULL;
    while (!inner.failed && inner.current.kind == TOKEN_SEMICOLON)
        parser_advance(&inner);
    if (inner.failed) {
        parser->failed = true;
        parser->err->position = string.position;
    }
    return !inner.failed && inner.current.kind == TOKEN_END_OF_INPUT ? select : NULL;
}

/* Steps over the phrase if the current token begins it, and leaves that token current. */
static bool accept_opening(Parser *parser, const char *phrase)
{
    Lexer lexer = parser->lexer;
    lexer.at = (size_t)parser->current.position - 1;
    if (!lexer_accept(&lexer, phrase))
        return false;
    parser->lexer = lexer;
    parser->current.length = (int)lexer.at - parser->current.position + 1;
    return true;
}

static void parse_members(Parser *parser, Statement *application)
{
    while (!parser->failed && !accept_opening(parser, "end application")) {
        if (parser->current.kind == TOKEN_END_OF_INPUT)
            parser_fail(parser, parser->current.position, SQLSTATE_SYNTAX_ERROR,
                        "END APPLICATION is missing");
        else if (parser->current.kind == TOKEN_SEMICOLON)
            parser_advance(parser);
        else
            ast_add_member(parser, application, parse_statement(parser));
    }
}

static const Statement *parse_application(Parser *parser, bool or_replace)
{
    Token first = parser->first = parser->current, name;
    Statement *application = ARENA_NEW(parser->arena, Statement);
    parser->failed = !lexer_next(&parser->lexer, &name, parser->err);
    if (parser->failed)
        return application;
    if (name.kind != TOKEN_ID)
        parser_fail_syntax(parser, name);
    *application = (Statement){STATEMENT_APPLICATION, .object = OBJECT_QUERY,
                               .name = ast_name(name), .or_replace = or_replace};
    parser_advance(parser);
    parse_members(parser, application);
    parser->current.kind = TOKEN_END_APPLICATION;
    application->properties = parse_statement(parser)->properties;
    note_extent(parser, application, first);
    return application;
}

static const Statement *parse_outermost(Parser *parser)
{
    bool begins = parser->current.kind == TOKEN_BEGIN;
    if (begins && accept_opening(parser, "begin application"))
        return parse_application(parser, false);
    if (begins && accept_opening(parser, "begin or replace application"))
        return parse_application(parser, true);
    const Statement *statement = parse_statement(parser);
    if ((statement->inner ?: statement)->kind == STATEMENT_CREATE_VIRTUAL)
        parser_fail(parser, statement->position, SQLSTATE_SYNTAX_ERROR,
                    "a virtual relation belongs between BEGIN APPLICATION and END APPLICATION");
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
            list_push_in(arena, out, parse_outermost(&parser));
    }
    return !parser.failed;
}

const Ast *parse_expression(const char *sql, Arena *arena, Error *err)
{
    Statements statements;
    if (!parse_script(slice_of(arena_printf(arena, "SELECT %s", sql)), arena, &statements, err))
        return NULL;
    const Select *select = list_at(&statements, 0)->select;
    INVARIANT(select != NULL);
    return list_at(&select->items, 0).expr;
}
