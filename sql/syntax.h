/* What the grammar's actions call. A constructor that fails notes the first error in the parser
 * and still returns something usable; the parser stops before the next token. */
#pragma once

#include "sql/ast.h"
#include "sql/lexer.h"

typedef struct Parser {
    Lexer lexer;
    Arena *arena;
    Token first, previous, current; /* Of the statement. */
    Statement *statement;           /* Actions fill it in. */
    bool failed;
    Error *err;
} Parser;

/* grammar.y: feeds parser_advance()'s tokens to the grammar, up to the statement's end. */
void grammar_run(Parser *parser);

/* parser.c */
void parser_advance(Parser *parser);
void parser_fail(Parser *parser, int position, const char *sqlstate, const char *message);
void parser_fail_syntax(Parser *parser, Token token);
void parser_fail_nesting(Parser *parser);
void parser_refuse(Parser *parser, int position, const char *feature);

/* syntax_expr.c */
Name ast_name(Token token);
Name ast_name_extend(Parser *parser, Name qualifier, Token token);
/* A whole number from 0 to `most`. */
int64_t ast_integer(Parser *parser, Token token, int64_t most);
Type ast_type(Parser *parser, Name name, AstList modifiers, const char *suffix);
AstList ast_list(Parser *parser, AstList list, Ast *item);
/* Of the arguments that are not NULL. */
AstList ast_args(Parser *parser, Ast *first, Ast *second, Ast *third);
Ast *ast_node(Parser *parser, AstKind kind, Token token, AstList args);
Ast *ast_leaf(Parser *parser, AstKind kind, Token token);
Ast *ast_column(Parser *parser, Name name);
Ast *ast_star(Parser *parser, Name qualifier);
Ast *ast_operator(Parser *parser, Token token, Ast *left, Ast *right);
/* An operator whose function is not spelled as its token is. */
Ast *ast_test(Parser *parser, Token token, const char *function, AstList args);
Ast *ast_not(Parser *parser, bool negated, Ast *operand);
Ast *ast_negate(Parser *parser, Token token, Ast *operand);
Ast *ast_logic(Parser *parser, AstKind kind, Token token, Ast *left, Ast *right);
Ast *ast_in(Parser *parser, Token token, Ast *operand, AstList items);
Ast *ast_case(Parser *parser, Token token, Ast *operand, AstList arms, Ast *otherwise);
Ast *ast_call(Parser *parser, Name name, bool distinct, AstList args, const Ast *filter);
Ast *ast_special_call(Parser *parser, Token token, const char *function, AstList args);
Ast *ast_substring_for(Parser *parser, Token token, Ast *text, Ast *length);
Ast *ast_trim(Parser *parser, Token token, const char *side, AstList args, Ast *characters);
Ast *ast_cast(Parser *parser, int position, Ast *operand, Type type);
Ast *ast_typed_literal(Parser *parser, Name type, const char *suffix, Token literal);
Ast *ast_interval(Parser *parser, Token amount, const char *unit);

/* syntax_select.c */
Select *ast_select(Parser *parser, int position);
Select *ast_select_from(Parser *parser, From *from, const Names *columns);
Select *ast_bracketed(Parser *parser, Select *inner);
void ast_order_by(Parser *parser, Select *select, Token token, OrderItems items);
/* Sets `*clause`, which is a SELECT's limit or offset. */
void ast_bound(Parser *parser, const Ast **clause, Token token, const Ast *count);
void ast_emit(Parser *parser, Select *select, Token token, EmitClause emit);
void ast_query_with(Parser *parser, Select *select, Token token, Properties properties);
From *ast_from_relation(Parser *parser, Name name);
From *ast_from_subquery(Parser *parser, const Select *select);
From *ast_from_function(Parser *parser, Name name, AstList args);
void ast_check_function(Parser *parser, Name name);

/* syntax_statement.c. All but the first two work on the parser's statement. */
Properties ast_property(Parser *parser, Properties list, Token name, const char *value);
Token ast_join(Parser *parser, Token left, const char *separator, const char *right);
Statement *ast_statement(Parser *parser, StatementKind kind, Name name);
/* The name of a database, schema or store, with its parts in their places. */
Name ast_object_name(Parser *parser, ObjectKind object, Name name);
Statement *ast_object_statement(Parser *parser, StatementKind kind, ObjectKind object, Name name);
void ast_define_column(Parser *parser, Token name, Type type);
Column *ast_last_column(Parser *parser);
void ast_primary_key(Parser *parser, Token token, Names key);
void ast_column_is_key(Parser *parser, Token token);
void ast_drop(Parser *parser, ObjectKind object, Names names);
/* `within` is the kind of `scope`, if that has a name. */
void ast_list_objects(Parser *parser, Token plural, ObjectKind within, Name scope);
Name ast_setting(Parser *parser, Token setting);
void ast_show(Parser *parser, Token setting);
void ast_query_aspect(Parser *parser, Token aspect);
void ast_explain(Parser *parser, Token token);
void ast_copy(Parser *parser, StatementKind kind, Token place);
void ast_copy_option(Parser *parser, Token name, const char *value);
void ast_set(Parser *parser, Token setting, const char *value);
void ast_set_named(Parser *parser, Token token, const char *setting, const char *value);
/* Turns the transaction modes set so far into the session's defaults. */
void ast_set_defaults(Parser *parser);
void ast_cursor_option(Parser *parser, Token option);
