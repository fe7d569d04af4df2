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
    int open_angles;                /* Of types. */
    int after_arrow;                /* The position of the last token that followed JSON's `->`. */
    int set_arms;
    int partition_position; /* Of a query's PARTITION BY. */
    Token function_text;
    bool failed;
    Error *err;
} Parser;

typedef List(Column) FieldTypes;

/* A built-in type, or else a name that only the catalog can tell from a mistake. */
typedef struct AstType {
    Type type;
    const Name *domain;
} AstType;

/* What may follow the path of JSON_VALUE or JSON_QUERY. */
typedef struct JsonClauses {
    Type returning;
    const char *wrapper;
    bool fails_on_empty, fails_on_error;
} JsonClauses;

/* grammar.y: feeds parser_advance()'s tokens to the grammar, up to the statement's end. */
void grammar_run(Parser *parser);

/* parser.c */
void parser_advance(Parser *parser);
void parser_fail(Parser *parser, int position, const char *sqlstate, const char *message);
void parser_fail_syntax(Parser *parser, Token token);
void parser_fail_nesting(Parser *parser);
void parser_refuse(Parser *parser, int position, const char *feature);
/* What the rule that is being reduced has read since the token. */
Slice parser_text_after(const Parser *parser, Token token);
/* NULL if the string holds anything but one SELECT. */
const Select *parser_read_select(Parser *parser, Token string);

/* syntax_expr.c */
Name ast_name(Token token);
Name ast_name_extend(Parser *parser, Name qualifier, Token token);
/* A whole number from 0 to `most`. */
int64_t ast_integer(Parser *parser, Token token, int64_t most);
Type ast_type(Parser *parser, Name name, AstList modifiers, const char *suffix);
AstType ast_type_or_domain(Parser *parser, Name name, AstList modifiers, const char *suffix);
/* For a place that takes no domain. */
Type ast_built_in_type(Parser *parser, AstType type);
AstList ast_list(Parser *parser, AstList list, Ast *item);
AstList ast_prepend(Parser *parser, Ast *first, AstList rest);
/* Of the arguments that are not NULL. */
AstList ast_args(Parser *parser, Ast *first, Ast *second, Ast *third);
Ast *ast_node(Parser *parser, AstKind kind, Token token, AstList args);
Ast *ast_leaf(Parser *parser, AstKind kind, Token token);
Ast *ast_column(Parser *parser, Name name);
Ast *ast_star(Parser *parser, Name qualifier);
Ast *ast_operator(Parser *parser, Token token, Ast *left, Ast *right);
/* Of OPERATOR(schema.symbol). */
void ast_check_operator(Parser *parser, Token schema, Token symbol);
/* Text has one order, so COLLATE can only name that. */
void ast_check_collation(Parser *parser, Name name);
/* An operator whose function is not spelled as its token is. */
Ast *ast_test(Parser *parser, Token token, const char *function, AstList args);
Ast *ast_not(Parser *parser, bool negated, Ast *operand);
Ast *ast_negate(Parser *parser, Token token, Ast *operand);
Ast *ast_logic(Parser *parser, AstKind kind, Token token, Ast *left, Ast *right);
Ast *ast_in(Parser *parser, Token token, Ast *operand, AstList items);
Ast *ast_subquery(Parser *parser, AstKind kind, int position, const Select *select);
/* `left` compared with ANY or ALL of an array or of a scalar subquery's rows. */
Ast *ast_quantified(Parser *parser, Token token, bool all, Ast *left, Ast *right);
Ast *ast_null_test(Parser *parser, Token token, bool negated, Ast *operand);
Ast *ast_case(Parser *parser, Token token, Ast *operand, AstList arms, Ast *otherwise);
Ast *ast_call(Parser *parser, Name name, bool distinct, AstList args);
Ast *ast_star_call(Parser *parser, Name name, bool distinct, Name qualifier);
void ast_call_clauses(Parser *parser, Ast *call, OrderItems within_group, const Ast *filter,
                      bool ignores_nulls, const AstWindow *over);
Ast *ast_special_call(Parser *parser, Token token, const char *function, AstList args);
Ast *ast_substring_for(Parser *parser, Token token, Ast *text, Ast *length);
Ast *ast_trim(Parser *parser, Token token, const char *side, AstList args, Ast *characters);
Ast *ast_cast(Parser *parser, int position, Ast *operand, Type type);
Ast *ast_written_cast(Parser *parser, int position, Ast *operand, AstType type);
Ast *ast_typed_literal(Parser *parser, Name type, AstList modifiers, const char *suffix,
                       Token literal);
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
void ast_partition_by(Parser *parser, Select *select, Token token, AstList keys);
Select *ast_set_operation(Parser *parser, Select *left, Token token, bool all, bool by_name,
                          const Select *right);

/* syntax_nested.c */
void ast_open_angle(Parser *parser, Token token);
Type ast_array_type(Parser *parser, Token token, Type element);
Type ast_map_type(Parser *parser, Token token, Type key, Type value);
Type ast_struct_type(Parser *parser, Token token, FieldTypes fields);
AstList ast_pair(Parser *parser, AstList list, Ast *first, Ast *second);
Ast *ast_constructor(Parser *parser, AstKind kind, Token token, AstList args);
Ast *ast_row(Parser *parser, Token token, AstList fields);
Ast *ast_array(Parser *parser, Token token, AstList elements);
Ast *ast_field(Parser *parser, Ast *operand, Token name);
Ast *ast_arrow(Parser *parser, Ast *operand, Token arrow, Token name);
Ast *ast_subscript(Parser *parser, Ast *operand, Token token, Ast *index);
Ast *ast_slice(Parser *parser, Ast *operand, Token token, Ast *lowest, Ast *highest);
Ast *ast_json(Parser *parser, Token token, AstList args, const char *on_null);
const char *ast_json_wrapper(Token token);
void ast_json_behaviour(Parser *parser, JsonClauses *clauses, Token action, Token event);
Ast *ast_json_path(Parser *parser, Token token, AstList args, JsonClauses clauses);

/* syntax_from.c */
From *ast_from_relation(Parser *parser, Name name);
From *ast_from_subquery(Parser *parser, const Select *select);
void ast_check_function(Parser *parser, Name name);
From *ast_from_function(Parser *parser, Name name, AstList args);
From *ast_source(Parser *parser, From *from, Alias alias, Properties properties);
From *ast_from_join(Parser *parser, const From *left, Token token, const From *right);
From *ast_from_link(Parser *parser, Token token, const From *first);
void ast_link_input(Parser *parser, From *link, Token symbol, const From *input);
From *ast_from_match(Parser *parser, const From *input, Token token, AstMatch *match);
From *ast_from_processor(Parser *parser, Name name, Token token, const From *input);
From *ast_window_call(Parser *parser, Token token, const From *input, Ast *partition);
void ast_window_partition(Parser *parser, From *call, Ast *key);
void ast_window_duration(Parser *parser, From *call, Token word, Ast *duration);
void ast_window_argument(Parser *parser, From *call, Ast *argument);
void ast_check_window_call(Parser *parser, const From *call);

/* syntax_pattern.c */
void ast_check_measures(Parser *parser, SelectItems measures);
void ast_match_skip(AstMatch *match, Token token, Name variable);
AstPattern *ast_pattern_variable(Parser *parser, Token token);
AstPattern *ast_pattern_join(Parser *parser, AstPatternKind kind, AstPattern *left,
                             const AstPattern *right);
AstPattern *ast_pattern_repeat(Parser *parser, const AstPattern *part, int min, int max);

/* syntax_window.c */
AstWindow *ast_window(Parser *parser, Token token, const char *base, AstList partition_by,
                      OrderItems order_by);
AstWindow *ast_window_reference(Parser *parser, Token name);
void ast_frame(Parser *parser, AstWindow *window, Token unit, AstBound start, AstBound end);
NamedWindows ast_define_window(Parser *parser, NamedWindows windows, Token name, AstWindow *window);
void ast_place_windows(Parser *parser, const Select *select, const Ast *ast);
void ast_name_windows(Parser *parser, Select *select, NamedWindows windows);

/* syntax_definition.c */
void ast_define_column(Parser *parser, Token name, Type type);
void ast_declare_column(Parser *parser, Token name, AstType type);
Column *ast_last_column(Parser *parser);
void ast_primary_key(Parser *parser, Token token, Names key);
void ast_column_is_key(Parser *parser, Token token);
void ast_column_default(Parser *parser, Token token, const Ast *value);
void ast_create_relation(Parser *parser, ObjectKind object, Name name);
Statement *ast_create_as(Parser *parser, ObjectKind object, Name name, const Select *select);
void ast_create_domain(Parser *parser, Name name, Type type);
void ast_index_method(Parser *parser, Token method);
void ast_comment_on_column(Parser *parser, Name column);
void ast_function_option(Parser *parser, Token option);
void ast_function_language(Parser *parser, Token language);
void ast_function_text(Parser *parser, Token text);
void ast_function_body(Parser *parser, Token token, const Ast *body);
void ast_create_function(Parser *parser, Name name, Type returns);
Select *ast_default_values(Parser *parser, Token token);
void ast_assign_row(Parser *parser, Names columns, const Ast *row);
void ast_truncate(Parser *parser, Names names);

/* syntax_statement.c. All but the first two work on the parser's statement. */
Properties ast_property(Parser *parser, Properties list, Token name, const char *value);
Token ast_join(Parser *parser, Token left, const char *separator, const char *right);
Statement *ast_statement(Parser *parser, StatementKind kind, Name name);
/* The name of a database, schema or store, with its parts in their places. */
Name ast_object_name(Parser *parser, ObjectKind object, Name name);
Statement *ast_object_statement(Parser *parser, StatementKind kind, ObjectKind object, Name name);
void ast_drop(Parser *parser, ObjectKind object, Names names);
/* `within` is the kind of `scope`, if that has a name. */
void ast_list_objects(Parser *parser, Token plural, ObjectKind within, Name scope);
Name ast_setting(Parser *parser, Token setting);
void ast_show(Parser *parser, Token setting);
void ast_query_aspect(Parser *parser, Token aspect);
/* Makes it the `inner` of a statement that begins with the token. */
void ast_wrap_statement(Parser *parser, StatementKind kind, Token token);
void ast_copy(Parser *parser, StatementKind kind, Token place);
void ast_copy_option(Parser *parser, Token name, const char *value);
void ast_set(Parser *parser, Token setting, const char *value);
void ast_set_named(Parser *parser, Token token, const char *setting, const char *value);
/* SET NAMES 'encoding', and SET TIME ZONE INTERVAL 'hours:minutes'. */
void ast_set_names(Parser *parser, Token word, Token encoding);
void ast_set_zone_offset(Parser *parser, Token offset);
/* Turns the transaction modes set so far into the session's defaults. */
void ast_set_defaults(Parser *parser);
void ast_cursor_option(Parser *parser, Token option);
/* Makes it the `inner` of a PREPARE. */
void ast_prepare(Parser *parser, Token name, FieldTypes parameters, Token as);
void ast_discard(Parser *parser, Token what);

/* syntax_access.c */
void ast_role_flag(Parser *parser, Token flag);
void ast_role_password(Parser *parser, Token word, const char *password);
void ast_default_role(Parser *parser, Name user, Token role);
/* These three set what a GRANT, a REVOKE or a change of owner is on. */
void ast_securables(Parser *parser, ObjectKind object, Names names);
void ast_securable(Parser *parser, ObjectKind object, Name name);
void ast_all_in_schemas(Parser *parser, Token plural, Names schemas);
void ast_grant(Parser *parser, StatementKind kind, Names granted);

/* application/syntax.c */
Statement *ast_create_virtual(Parser *parser, ObjectKind object, Name name, const Select *select);
/* Refuses a statement that cannot be in an application. */
void ast_add_member(Parser *parser, Statement *application, const Statement *member);
