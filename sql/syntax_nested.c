/* Constructors for nested types and values, and for SQL's JSON syntax. */
#include "sql/syntax.h"
#include "types/nested.h"

void ast_open_angle(Parser *parser, Token token)
{
    if (!token_is(token, "<"))
        parser_fail_syntax(parser, token);
    parser->open_angles++;
}

static Type make_type(Parser *parser, Token token, NestedKind kind, const Column *parts,
                      size_t count)
{
    Type type = {0};
    if (count > MAX_COLUMNS)
        parser_fail(parser, token.position, SQLSTATE_TOO_MANY_COLUMNS, "too many fields");
    if (!parser->failed && !nested_type_create(kind, parts, (int)count, &type, parser->err))
        parser->failed = !error_at(parser->err, token.position);
    return type;
}

Type ast_array_type(Parser *parser, Token token, Type element)
{
    return make_type(parser, token, NESTED_ARRAY, &(Column){.type = element}, 1);
}

Type ast_map_type(Parser *parser, Token token, Type key, Type value)
{
    return make_type(parser, token, NESTED_MAP, (Column[]){{.type = key}, {.type = value}}, 2);
}

Type ast_struct_type(Parser *parser, Token token, FieldTypes fields)
{
    return make_type(parser, token, NESTED_STRUCT, fields.items, fields.count);
}

AstList ast_pair(Parser *parser, AstList list, Ast *first, Ast *second)
{
    return ast_list(parser, ast_list(parser, list, first), second);
}

Ast *ast_constructor(Parser *parser, AstKind kind, Token token, AstList args)
{
    if (kind == AST_MAP && args.count % 2 != 0)
        parser_fail(parser, token.position, SQLSTATE_SYNTAX_ERROR,
                    "MAP needs a value for each key, as in MAP['a', 1, 'b', 2]");
    Ast *node = ast_node(parser, kind, token, args);
    node->label = token.text;
    return node;
}

Ast *ast_row(Parser *parser, Token token, AstList fields)
{
    token.text = "row";
    return ast_constructor(parser, AST_ROW, token, fields);
}

Ast *ast_array(Parser *parser, Token token, AstList elements)
{
    token.text = "array";
    return ast_constructor(parser, AST_ARRAY, token, elements);
}

Ast *ast_field(Parser *parser, Ast *operand, Token name)
{
    return ast_constructor(parser, AST_FIELD, name, ast_args(parser, operand, NULL, NULL));
}

Ast *ast_arrow(Parser *parser, Ast *operand, Token arrow, Token name)
{
    Ast *right = ast_column(parser, ast_name(name));
    Ast *node = ast_node(parser, AST_ARROW, arrow, ast_args(parser, operand, right, NULL));
    node->label = name.text;
    return node;
}

Ast *ast_subscript(Parser *parser, Ast *operand, Token token, Ast *index)
{
    Ast *node = ast_test(parser, token, "subscript", ast_args(parser, operand, index, NULL));
    node->label = operand->label;
    return node;
}

static Ast *or_number(Parser *parser, Ast *bound, Token token, const char *number)
{
    token.text = number;
    return bound != NULL ? bound : ast_leaf(parser, AST_NUMBER, token);
}

Ast *ast_slice(Parser *parser, Ast *operand, Token token, Ast *lowest, Ast *highest)
{
    Ast *node = ast_test(parser, token, "array_slice",
                         ast_args(parser, operand, or_number(parser, lowest, token, "1"),
                                  or_number(parser, highest, token, "2147483647")));
    node->label = operand->label;
    return node;
}

Ast *ast_json(Parser *parser, Token token, AstList args, const char *on_null)
{
    bool is_object = token_is(token, "json_object");
    bool keeps_nulls = on_null != NULL ? strcmp(on_null, "null on null") == 0 : is_object;
    const char *function = is_object     ? (keeps_nulls ? "json_object" : "json_object_absent")
                           : keeps_nulls ? "json_build_array"
                                         : "json_array";
    Ast *call = ast_special_call(parser, token, function, args);
    call->label = token.text;
    return call;
}

static Ast *truth(Parser *parser, bool value, int position)
{
    return ast_leaf(parser, AST_BOOLEAN,
                    (Token){.position = position, .text = value ? "true" : "false"});
}

const char *ast_json_wrapper(Token token)
{
    return strstr(token.text, "without") != NULL        ? "without"
           : strstr(token.text, " conditional") != NULL ? "conditional"
                                                        : "with";
}

void ast_json_behaviour(Parser *parser, JsonClauses *clauses, Token action, Token event)
{
    bool fails = token_is(action, "error");
    if (!fails && action.kind != TOKEN_NULL)
        parser_fail_syntax(parser, action);
    else if (token_is(event, "empty"))
        clauses->fails_on_empty = fails;
    else if (token_is(event, "error"))
        clauses->fails_on_error = fails;
    else
        parser_fail_syntax(parser, event);
}

Ast *ast_json_path(Parser *parser, Token token, AstList args, JsonClauses clauses)
{
    bool fails = clauses.fails_on_empty || clauses.fails_on_error;
    if (token_is(token, "json_value") ? clauses.wrapper != NULL : fails)
        parser_refuse(parser, token.position,
                      fails ? "an ERROR clause for JSON_QUERY" : "a wrapper for JSON_VALUE");
    if (fails)
        args = ast_pair(parser, args, truth(parser, clauses.fails_on_empty, token.position),
                        truth(parser, clauses.fails_on_error, token.position));
    if (clauses.wrapper != NULL)
        args = ast_list(parser, args,
                        ast_leaf(parser, AST_STRING,
                                 (Token){.position = token.position, .text = clauses.wrapper}));
    Ast *call = ast_special_call(parser, token, token.text, args);
    if (clauses.returning.id == TYPE_UNKNOWN)
        return call;
    /* A value of the wrong type is an error like any other, and so NULL by default. */
    Ast *cast = ast_cast(parser, token.position, call, clauses.returning);
    cast->kind = clauses.fails_on_error ? AST_CAST : AST_TRY_CAST;
    return cast;
}
