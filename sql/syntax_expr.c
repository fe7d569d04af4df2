/* Constructors for names, types and expressions. Special syntax becomes ordinary calls here. */
#include "sql/parser.h"
#include "sql/syntax.h"
#include "sql/unsupported.h"
#include "types/type_name.h"

#include <errno.h>

#define DIGITS "0123456789"
#define MAX_TYPE_MODIFIERS 2

Name ast_name(Token token)
{
    return (Name){.name = token.text, .position = token.position};
}

Name ast_name_extend(Parser *parser, Name qualifier, Token token)
{
    if (qualifier.database != NULL)
        parser_fail(parser, qualifier.position, SQLSTATE_SYNTAX_ERROR,
                    "improper qualified name (too many dotted names)");
    return (Name){qualifier.schema, qualifier.name, token.text, qualifier.position};
}

int64_t ast_integer(Parser *parser, Token token, int64_t most)
{
    char *end;
    errno = 0;
    int64_t number = strtoll(token.text, &end, 10);
    if (*end != '\0')
        parser_fail(parser, token.position, SQLSTATE_SYNTAX_ERROR, "expected a whole number");
    if (errno != 0 || number > most)
        parser_fail(parser, token.position, SQLSTATE_NUMERIC_OUT_OF_RANGE,
                    "number is out of range");
    return number;
}

/* Functions and types are all built in. */
static void check_built_in(Parser *parser, Name name, const char *kind, const char *sqlstate)
{
    if (name.schema != NULL && strcmp(name.schema, "pg_catalog") != 0)
        parser_fail(
            parser, name.position, sqlstate,
            arena_printf(parser->arena, "%s %s.%s does not exist", kind, name.schema, name.name));
}

Type ast_type(Parser *parser, Name name, AstList modifiers, const char *suffix)
{
    check_built_in(parser, name, "type", SQLSTATE_UNDEFINED_OBJECT);
    if (unsupported_type(name.name) != NULL)
        parser_refuse(parser, name.position, unsupported_type(name.name));
    if (modifiers.count > MAX_TYPE_MODIFIERS)
        parser_fail(parser, name.position, SQLSTATE_SYNTAX_ERROR, "too many type modifiers");
    int32_t numbers[MAX_TYPE_MODIFIERS];
    for (size_t i = 0; i < modifiers.count && !parser->failed; i++) {
        Token token = {.text = modifiers.items[i]->text, .position = modifiers.items[i]->position};
        numbers[i] = (int32_t)ast_integer(parser, token, INT32_MAX);
    }
    const char *spelling =
        suffix == NULL ? name.name : arena_printf(parser->arena, "%s %s", name.name, suffix);
    Type type = {0};
    if (!parser->failed &&
        !type_from_name(spelling, numbers, (int)modifiers.count, &type, parser->err))
        parser->failed = !error_at(parser->err, name.position);
    return type;
}

AstList ast_list(Parser *parser, AstList list, Ast *item)
{
    if (item != NULL)
        list_push_in(parser->arena, &list, item);
    return list;
}

AstList ast_args(Parser *parser, Ast *first, Ast *second, Ast *third)
{
    return ast_list(parser, ast_list(parser, ast_list(parser, (AstList){0}, first), second), third);
}

static void note_child(Parser *parser, Ast *parent, const Ast *child)
{
    parent->depth = MAX(parent->depth, child->depth + 1);
    if (parent->depth > MAX_NESTING)
        parser_fail_nesting(parser);
}

Ast *ast_node(Parser *parser, AstKind kind, Token token, AstList args)
{
    Ast *node = ARENA_NEW(parser->arena, Ast);
    *node = (Ast){.kind = kind, .position = token.position, .text = token.text, .args = args};
    for (size_t i = 0; i < args.count; i++)
        note_child(parser, node, args.items[i]);
    return node;
}

Ast *ast_leaf(Parser *parser, AstKind kind, Token token)
{
    return ast_node(parser, kind, token, (AstList){0});
}

Ast *ast_star(Parser *parser, Name qualifier)
{
    Ast *star = ast_leaf(parser, AST_STAR, (Token){.position = qualifier.position});
    if (qualifier.name != NULL)
        star->qualifier = arena_copy(parser->arena, &qualifier, sizeof qualifier);
    return star;
}

Ast *ast_column(Parser *parser, Name name)
{
    Ast *column = ast_star(parser, (Name){NULL, name.database, name.schema, name.position});
    column->kind = AST_COLUMN;
    column->text = column->label = name.name;
    return column;
}

Ast *ast_test(Parser *parser, Token token, const char *function, AstList args)
{
    token.text = function;
    return ast_node(parser, AST_OPERATOR, token, args);
}

Ast *ast_operator(Parser *parser, Token token, Ast *left, Ast *right)
{
    return ast_test(parser, token, token.text, ast_args(parser, left, right, NULL));
}

Ast *ast_not(Parser *parser, bool negated, Ast *operand)
{
    Token token = {.position = operand->position, .text = "not"};
    return negated ? ast_operator(parser, token, operand, NULL) : operand;
}

/* The sign is part of a number, or the least BIGINT could not be written. */
Ast *ast_negate(Parser *parser, Token token, Ast *operand)
{
    if (operand->kind != AST_NUMBER || operand->text[0] == '-')
        return ast_operator(parser, token, operand, NULL);
    operand->text = arena_printf(parser->arena, "-%s", operand->text);
    operand->position = token.position;
    return operand;
}

Ast *ast_logic(Parser *parser, AstKind kind, Token token, Ast *left, Ast *right)
{
    if (left->kind != kind)
        return ast_node(parser, kind, token, ast_args(parser, left, right, NULL));
    list_push_in(parser->arena, &left->args, right);
    note_child(parser, left, right);
    return left;
}

static AstList prepend(Parser *parser, Ast *first, AstList rest)
{
    AstList list = ast_list(parser, (AstList){0}, first);
    for (size_t i = 0; i < rest.count; i++)
        list = ast_list(parser, list, rest.items[i]);
    return list;
}

Ast *ast_in(Parser *parser, Token token, Ast *operand, AstList items)
{
    return ast_test(parser, token, "in", prepend(parser, operand, items));
}

Ast *ast_case(Parser *parser, Token token, Ast *operand, AstList arms, Ast *otherwise)
{
    return ast_node(parser, operand == NULL ? AST_CASE : AST_SIMPLE_CASE, token,
                    ast_list(parser, prepend(parser, operand, arms), otherwise));
}

Ast *ast_special_call(Parser *parser, Token token, const char *function, AstList args)
{
    token.text = function;
    Ast *call = ast_node(parser, AST_CALL, token, args);
    call->label = function;
    return call;
}

static bool is_clock(const char *name)
{
    return slice_starts_with(slice_of(name), slice_of("current_time")) ||
           slice_starts_with(slice_of(name), slice_of("localtime"));
}

Ast *ast_call(Parser *parser, Name name, bool distinct, AstList args, const Ast *filter)
{
    check_built_in(parser, name, "function", SQLSTATE_UNDEFINED_FUNCTION);
    ast_check_function(parser, name);
    Ast *first = args.count > 0 ? args.items[0] : NULL;
    bool takes_unit =
        strcmp(name.name, "timestampadd") == 0 || strcmp(name.name, "timestampdiff") == 0;
    if (takes_unit && first != NULL && first->kind == AST_COLUMN && first->qualifier == NULL)
        first->kind = AST_STRING;
    if (is_clock(name.name) && first != NULL)
        parser_refuse(parser, name.position, "a precision for the current time");
    Ast *call = ast_special_call(parser, (Token){.position = name.position}, name.name, args);
    call->distinct = distinct;
    call->filter = filter;
    if (filter != NULL)
        note_child(parser, call, filter);
    return call;
}

Ast *ast_substring_for(Parser *parser, Token token, Ast *text, Ast *length)
{
    Ast *start = ast_leaf(parser, AST_NUMBER, (Token){.position = token.position, .text = "1"});
    return ast_special_call(parser, token, "substring", ast_args(parser, text, start, length));
}

Ast *ast_trim(Parser *parser, Token token, const char *side, AstList args, Ast *characters)
{
    const char *function = strcmp(side, "leading") == 0    ? "ltrim"
                           : strcmp(side, "trailing") == 0 ? "rtrim"
                                                           : "btrim";
    return ast_special_call(parser, token, function, ast_list(parser, args, characters));
}

Ast *ast_cast(Parser *parser, int position, Ast *operand, Type type)
{
    Ast *cast = ast_node(parser, AST_CAST, (Token){.position = position},
                         ast_args(parser, operand, NULL, NULL));
    cast->type = type;
    cast->label = operand->label;
    return cast;
}

Ast *ast_typed_literal(Parser *parser, Name type, const char *suffix, Token literal)
{
    if (strcmp(type.name, "b") == 0 || strcmp(type.name, "x") == 0)
        parser_refuse(parser, type.position, "a bit string");
    return ast_cast(parser, type.position, ast_leaf(parser, AST_STRING, literal),
                    ast_type(parser, type, (AstList){0}, suffix));
}

Ast *ast_interval(Parser *parser, Token amount, const char *unit)
{
    if (unit != NULL) {
        if (amount.text[strspn(amount.text, DIGITS "+-. ")] != '\0')
            parser_refuse(parser, amount.position, "a unit after an interval that has its own");
        amount = ast_join(parser, amount, " ", unit);
    }
    return ast_cast(parser, amount.position, ast_leaf(parser, AST_STRING, amount),
                    (Type){TYPE_INTERVAL});
}
