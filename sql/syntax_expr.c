/* Constructors for names, types and expressions. Special syntax becomes ordinary calls here. */
#include "catalog/snapshot.h"
#include "sql/parser.h"
#include "sql/syntax.h"
#include "sql/unsupported.h"
#include "types/type_name.h"

#include <errno.h>

#define DIGITS "0123456789"
#define MAX_TYPE_MODIFIERS 2

Name ast_name(Token token)
{
    return (Name){.name = token.text, .position = token.position, .quoted = token.quoted};
}

Name ast_name_extend(Parser *parser, Name qualifier, Token token)
{
    if (qualifier.database != NULL)
        parser_fail(parser, qualifier.position, SQLSTATE_SYNTAX_ERROR,
                    "improper qualified name (too many dotted names)");
    return (Name){qualifier.schema, qualifier.name, token.text, qualifier.position, token.quoted};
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

static bool may_be_built_in(Name name)
{
    return name.schema == NULL || strcmp(name.schema, "pg_catalog") == 0;
}

bool ast_names_user_function(const Name *name)
{
    return name->schema != NULL && !schema_is_postgres(name->schema);
}

Type ast_type(Parser *parser, Name name, AstList modifiers, const char *suffix)
{
    if (!may_be_built_in(name))
        parser_fail(
            parser, name.position, SQLSTATE_UNDEFINED_OBJECT,
            arena_printf(parser->arena, "type %s.%s does not exist", name.schema, name.name));
    if (unsupported_type(name.name) != NULL)
        parser_refuse(parser, name.position, unsupported_type(name.name));
    if (modifiers.count > MAX_TYPE_MODIFIERS)
        parser_fail(parser, name.position, SQLSTATE_SYNTAX_ERROR, "too many type modifiers");
    int32_t numbers[MAX_TYPE_MODIFIERS];
    for (size_t i = 0; i < modifiers.count && !parser->failed; i++) {
        const Ast *modifier = modifiers.items[i];
        Token token = {.text = modifier->kind == AST_NUMBER ? modifier->text : "?",
                       .position = modifier->position};
        numbers[i] = (int32_t)ast_integer(parser, token, INT32_MAX);
    }
    if ((name.quoted || name.schema != NULL) && strcmp(name.name, "char") == 0)
        name.name = type_infos[TYPE_CHAR].name;
    const char *spelling =
        suffix == NULL ? name.name : arena_printf(parser->arena, "%s %s", name.name, suffix);
    Type type = {0};
    if (!parser->failed &&
        !type_from_name(spelling, numbers, (int)modifiers.count, &type, parser->err))
        parser->failed = !error_at(parser->err, name.position);
    return type;
}

AstType ast_type_or_domain(Parser *parser, Name name, AstList modifiers, const char *suffix)
{
    Error cause;
    bool is_unknown =
        !may_be_built_in(name) || (unsupported_type(name.name) == NULL &&
                                   !type_from_name(name.name, NULL, 0, &(Type){0}, &cause) &&
                                   error_is(&cause, SQLSTATE_UNDEFINED_OBJECT));
    if (is_unknown && modifiers.count == 0 && suffix == NULL)
        return (AstType){.domain = arena_copy(parser->arena, &name, sizeof name)};
    return (AstType){ast_type(parser, name, modifiers, suffix)};
}

Type ast_built_in_type(Parser *parser, AstType type)
{
    if (type.domain == NULL || parser->failed)
        return type.type;
    Type none = ast_type(parser, *type.domain, (AstList){0}, NULL);
    error_format_detail(parser->err, "a domain can be only the whole type of a column or a cast");
    return none;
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

void ast_check_operator(Parser *parser, Token schema, Token symbol)
{
    if (!may_be_built_in((Name){.schema = schema.text}))
        parser_fail(parser, schema.position, SQLSTATE_UNDEFINED_FUNCTION,
                    arena_printf(parser->arena, "operator does not exist: %s.%s", schema.text,
                                 symbol.text));
}

void ast_check_collation(Parser *parser, Name name)
{
    static const char *const by_code_point[] = {"default",   "C",      "POSIX",
                                                "ucs_basic", "C.utf8", "pg_c_utf8"};
    for (size_t i = 0; i < LENGTH_OF(by_code_point); i++)
        if (may_be_built_in(name) && strcmp(name.name, by_code_point[i]) == 0)
            return;
    parser_fail(
        parser, name.position, SQLSTATE_UNDEFINED_OBJECT,
        arena_printf(parser->arena,
                     "collation \"%s\" does not exist: text sorts by code point, as in \"C\"",
                     name.name));
}

Ast *ast_not(Parser *parser, bool negated, Ast *operand)
{
    Token token = {.position = operand->position, .text = "not"};
    return negated ? ast_operator(parser, token, operand, NULL) : operand;
}

/* The sign is part of a number, or the least BIGINT could not be written. */
Ast *ast_negate(Parser *parser, Token token, Ast *operand)
{
    if (operand->kind != AST_NUMBER)
        return ast_operator(parser, token, operand, NULL);
    operand->text = operand->text[0] == '-' ? operand->text + 1
                                            : arena_printf(parser->arena, "-%s", operand->text);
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

AstList ast_prepend(Parser *parser, Ast *first, AstList rest)
{
    AstList list = ast_list(parser, (AstList){0}, first);
    for (size_t i = 0; i < rest.count; i++)
        list = ast_list(parser, list, rest.items[i]);
    return list;
}

Ast *ast_in(Parser *parser, Token token, Ast *operand, AstList items)
{
    return ast_test(parser, token, "in", ast_prepend(parser, operand, items));
}

Ast *ast_subquery(Parser *parser, AstKind kind, int position, const Select *select)
{
    Ast *node = ast_leaf(parser, kind, (Token){.position = position});
    node->subquery = select;
    while (select->arms.count > 0)
        select = select->arms.items[0];
    const SelectItem *item = select->items.count > 0 ? &select->items.items[0] : NULL;
    node->label = kind == AST_EXISTS           ? "exists"
                  : kind == AST_ARRAY_SUBQUERY ? "array"
                  : item == NULL               ? "column1"
                  : item->alias != NULL        ? item->alias
                                               : item->expr->label;
    return node;
}

bool ast_is_row(const Ast *ast)
{
    return ast->kind == AST_ROW && ast->args.count > 0;
}

Ast *ast_quantified(Parser *parser, Token token, bool all, Ast *left, Ast *right)
{
    if (right->kind != AST_SCALAR_SUBQUERY)
        return ast_node(parser, all ? AST_ALL : AST_ANY, token,
                        ast_args(parser, left, right, NULL));
    Ast *node = ast_node(parser, all ? AST_ALL_SUBQUERY : AST_ANY_SUBQUERY, token,
                         ast_is_row(left) ? left->args : ast_args(parser, left, NULL, NULL));
    node->subquery = right->subquery;
    return node;
}

/* A row is null if all of its fields are, and is not null if none is. */
Ast *ast_null_test(Parser *parser, Token token, bool negated, Ast *operand)
{
    AstList fields = ast_is_row(operand) ? operand->args : ast_args(parser, operand, NULL, NULL),
            tests = {0};
    for (size_t i = 0; i < fields.count; i++) {
        Ast *test =
            ast_test(parser, token, "is_null", ast_args(parser, fields.items[i], NULL, NULL));
        tests = ast_list(parser, tests, ast_not(parser, negated, test));
    }
    return tests.count == 1 ? tests.items[0] : ast_node(parser, AST_AND, token, tests);
}

Ast *ast_case(Parser *parser, Token token, Ast *operand, AstList arms, Ast *otherwise)
{
    return ast_node(parser, operand == NULL ? AST_CASE : AST_SIMPLE_CASE, token,
                    ast_list(parser, ast_prepend(parser, operand, arms), otherwise));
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

Ast *ast_call(Parser *parser, Name name, bool distinct, AstList args)
{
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
    if (ast_names_user_function(&name))
        call->function_name = arena_copy(parser->arena, &name, sizeof name);
    else if (strcmp(name.name, "grouping") == 0 && args.count > 0)
        call->kind = AST_GROUPING;
    return call;
}

Ast *ast_star_call(Parser *parser, Name name, bool distinct, Name qualifier)
{
    Ast *call = ast_call(parser, name, distinct, (AstList){0});
    call->star = true;
    call->qualifier = ast_star(parser, qualifier)->qualifier;
    return call;
}

static void note_order(Parser *parser, Ast *call, const OrderItems *items)
{
    for (size_t i = 0; i < items->count; i++)
        note_child(parser, call, items->items[i].expr);
}

static void note_window(Parser *parser, Ast *call, const AstWindow *window)
{
    note_order(parser, call, &window->order_by);
    for (size_t i = 0; i < window->partition_by.count; i++)
        note_child(parser, call, window->partition_by.items[i]);
    if (window->start.offset != NULL)
        note_child(parser, call, window->start.offset);
    if (window->end.offset != NULL)
        note_child(parser, call, window->end.offset);
}

void ast_call_clauses(Parser *parser, Ast *call, OrderItems within_group, const Ast *filter,
                      bool ignores_nulls, const AstWindow *over)
{
    if (within_group.count > 0) {
        if (call->order_by.count > 0)
            parser_fail(parser, call->position, SQLSTATE_SYNTAX_ERROR,
                        "cannot use multiple ORDER BY clauses with WITHIN GROUP");
        call->order_by = within_group;
        call->within_group = true;
    }
    note_order(parser, call, &call->order_by);
    call->ignores_nulls |= ignores_nulls;
    call->filter = filter;
    if (filter != NULL)
        note_child(parser, call, filter);
    call->over = over;
    if (over != NULL)
        note_window(parser, call, over);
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

Ast *ast_written_cast(Parser *parser, int position, Ast *operand, AstType type)
{
    Ast *cast = ast_cast(parser, position, operand, type.type);
    cast->domain = type.domain;
    return cast;
}

Ast *ast_typed_literal(Parser *parser, Name type, AstList modifiers, const char *suffix,
                       Token literal)
{
    if (strcmp(type.name, "b") == 0 || strcmp(type.name, "x") == 0)
        parser_refuse(parser, type.position, "a bit string");
    return ast_written_cast(parser, type.position, ast_leaf(parser, AST_STRING, literal),
                            ast_type_or_domain(parser, type, modifiers, suffix));
}

/* SQL's own qualifiers, unlike plurals and DeltaStream's durations, are also a precision. */
static bool drops_fraction(Token amount, const char *unit)
{
    static const char *const qualifiers[] = {"year", "month", "day", "hour", "minute"};
    if (unit == NULL || amount.kind != TOKEN_STRING || strchr(amount.text, '.') == NULL)
        return false;
    for (size_t i = 0; i < LENGTH_OF(qualifiers); i++)
        if (strcmp(unit, qualifiers[i]) == 0)
            return true;
    return false;
}

Ast *ast_interval(Parser *parser, Token amount, const char *unit)
{
    bool truncates = drops_fraction(amount, unit);
    if (unit != NULL) {
        if (amount.text[strspn(amount.text, DIGITS "+-. ")] != '\0')
            parser_refuse(parser, amount.position, "a unit after an interval that has its own");
        amount = ast_join(parser, amount, " ", unit);
    }
    Ast *interval = ast_cast(parser, amount.position, ast_leaf(parser, AST_STRING, amount),
                             (Type){TYPE_INTERVAL});
    if (!truncates)
        return interval;
    Ast *field = ast_leaf(parser, AST_STRING, (Token){.position = amount.position, .text = unit});
    Ast *whole =
        ast_special_call(parser, amount, "date_trunc", ast_args(parser, field, interval, NULL));
    whole->label = "interval";
    return whole;
}
