/* Constructors for the statements that define relations and functions, and that change rows. */
#include "sql/relational/remote_table.h"
#include "sql/syntax.h"

#include <strings.h>

void ast_define_column(Parser *parser, Token name, Type type)
{
    ColumnDefinition definition = {{name.text, type}, name.position};
    if (parser->statement->columns.count == MAX_COLUMNS)
        parser_fail(
            parser, name.position, SQLSTATE_TOO_MANY_COLUMNS,
            arena_printf(parser->arena, "relations can have at most %d columns", MAX_COLUMNS));
    list_push_in(parser->arena, &parser->statement->columns, definition);
}

static ColumnDefinition *last_definition(Parser *parser)
{
    return &parser->statement->columns.items[parser->statement->columns.count - 1];
}

void ast_declare_column(Parser *parser, Token name, AstType type)
{
    ast_define_column(parser, name, type.type);
    last_definition(parser)->domain = type.domain;
}

Column *ast_last_column(Parser *parser)
{
    return &last_definition(parser)->column;
}

void ast_primary_key(Parser *parser, Token token, Names key)
{
    if (parser->statement->key.count > 0)
        parser_fail(parser, token.position, SQLSTATE_INVALID_TABLE_DEFINITION,
                    "multiple primary keys are not allowed");
    parser->statement->key = key;
}

void ast_column_is_key(Parser *parser, Token token)
{
    const ColumnDefinition *last = last_definition(parser);
    Names key = {0};
    list_push_in(parser->arena, &key,
                 ((Name){.name = last->column.name, .position = last->position}));
    ast_primary_key(parser, token, key);
}

void ast_column_default(Parser *parser, Token token, const Ast *value)
{
    ColumnDefinition *last = last_definition(parser);
    if (last->default_value != NULL)
        parser_fail(parser, token.position, SQLSTATE_SYNTAX_ERROR,
                    "multiple default values specified for one column");
    last->default_value = value;
    last->default_sql = arena_text(parser->arena, parser_text_after(parser, token));
}

void ast_create_relation(Parser *parser, ObjectKind object, Name name)
{
    const Statement *create = ast_object_statement(parser, STATEMENT_CREATE_RELATION, object, name);
    if (object == OBJECT_MATERIALIZED_VIEW || object == OBJECT_VIEW)
        parser_fail_syntax(parser, parser->current);
    if (create->or_replace)
        parser_refuse(parser, name.position, "CREATE OR REPLACE without AS");
}

Statement *ast_create_as(Parser *parser, ObjectKind object, Name name, const Select *select)
{
    Statement *create = ast_object_statement(parser, STATEMENT_CREATE_RELATION_AS, object, name);
    create->select = select;
    if (create->or_replace && create->if_not_exists)
        parser_fail(parser, name.position, SQLSTATE_SYNTAX_ERROR,
                    "OR REPLACE and IF NOT EXISTS cannot be used together");
    if (create->or_replace && object == OBJECT_TABLE && !statement_creates_remote_table(create))
        parser_refuse(parser, name.position, "CREATE OR REPLACE TABLE");
    return create;
}

void ast_create_domain(Parser *parser, Name name, Type type)
{
    ast_object_statement(parser, STATEMENT_CREATE_DOMAIN, OBJECT_DOMAIN, name)->returns = type;
    Name bare = {.name = name.name, .position = name.position};
    if (ast_type_or_domain(parser, bare, (AstList){0}, NULL).domain == NULL)
        parser_fail(parser, name.position, SQLSTATE_DUPLICATE_OBJECT,
                    arena_printf(parser->arena, "type \"%s\" already exists", name.name));
}

void ast_index_method(Parser *parser, Token method)
{
    if (!token_is(method, "btree") && !token_is(method, "hash"))
        parser_refuse(parser, method.position,
                      arena_printf(parser->arena, "index method \"%s\"", method.text));
}

void ast_comment_on_column(Parser *parser, Name column)
{
    if (column.schema == NULL)
        parser_fail(parser, column.position, SQLSTATE_SYNTAX_ERROR,
                    "column name must be qualified");
    Statement *comment =
        ast_object_statement(parser, STATEMENT_COMMENT, OBJECT_COLUMN,
                             (Name){NULL, column.database, column.schema, column.position});
    list_push_in(parser->arena, &comment->column_names,
                 ((Name){.name = column.name, .position = column.position}));
}

/* A body is always put in the place of its call, so what it says of itself changes nothing. */
void ast_function_option(Parser *parser, Token option)
{
    static const char *const ignored[] = {"immutable",  "stable",    "volatile",
                                          "parallel",   "safe",      "unsafe",
                                          "restricted", "leakproof", "called on null input"};
    if (token_is(option, "strict") || token_is(option, "returns null on null input")) {
        parser->statement->strict = true;
        return;
    }
    for (size_t i = 0; i < LENGTH_OF(ignored); i++)
        if (token_is(option, ignored[i]))
            return;
    parser_fail_syntax(parser, option);
}

void ast_function_language(Parser *parser, Token language)
{
    if (strcasecmp(language.text, "sql") != 0)
        parser_refuse(parser, language.position,
                      arena_printf(parser->arena, "a function in language \"%s\"", language.text));
}

void ast_function_text(Parser *parser, Token text)
{
    if (parser->function_text.text != NULL)
        parser_fail_syntax(parser, text);
    parser->function_text = text;
}

void ast_function_body(Parser *parser, Token token, const Ast *body)
{
    if (parser->function_text.text != NULL)
        parser_fail(parser, token.position, SQLSTATE_INVALID_FUNCTION_DEFINITION,
                    "duplicate function body specified");
    parser->statement->body = body;
}

static bool is_one_expression(const Select *select)
{
    return select->items.count == 1 && select->items.items[0].expr->kind != AST_STAR &&
           select->from == NULL && select->where == NULL && select->group_by.count == 0 &&
           select->having == NULL && select->limit == NULL && select->offset == NULL &&
           select->common_tables.count == 0 && select->emit == EMIT_CLAUSE_NONE;
}

/* It is read last, when the language is known. */
static void read_function_text(Parser *parser, Token text)
{
    const Select *select = parser_read_select(parser, text);
    if (select == NULL || !is_one_expression(select)) {
        parser_refuse(parser, text.position, "a function body other than SELECT expression");
        return;
    }
    parser->statement->body = select->items.items[0].expr;
    parser->statement->body_string_position = text.position;
}

void ast_create_function(Parser *parser, Name name, Type returns)
{
    Statement *create =
        ast_object_statement(parser, STATEMENT_CREATE_FUNCTION, OBJECT_FUNCTION, name);
    create->returns = returns;
    if (parser->function_text.text != NULL && !parser->failed)
        read_function_text(parser, parser->function_text);
    if (create->body == NULL)
        parser_fail(parser, name.position, SQLSTATE_INVALID_FUNCTION_DEFINITION,
                    "no function body specified");
}

Select *ast_default_values(Parser *parser, Token token)
{
    Select *select = ast_select(parser, token.position);
    list_push_in(parser->arena, &select->values,
                 ast_args(parser, ast_leaf(parser, AST_DEFAULT, token), NULL, NULL));
    return select;
}

void ast_assign_row(Parser *parser, Names columns, const Ast *row)
{
    if (row->kind != AST_ROW)
        parser_refuse(parser, row->position, "setting several columns from anything but a row");
    else if (row->args.count != columns.count)
        parser_fail(parser, row->position, SQLSTATE_SYNTAX_ERROR,
                    "number of columns does not match number of values");
    for (size_t i = 0; i < columns.count && !parser->failed; i++)
        list_push_in(parser->arena, &parser->statement->assignments,
                     ((AstAssignment){columns.items[i], row->args.items[i]}));
}

void ast_truncate(Parser *parser, Names names)
{
    ast_statement(parser, STATEMENT_TRUNCATE, names.items[0])->names = names;
}
