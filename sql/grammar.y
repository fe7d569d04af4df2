// The grammar of one statement. Actions only build the AST, which lives in an arena.
//
// It needs `lemon -c`: with compressed tables, a keyword that should end a clause would fall back
// to a name instead. Features that have no rules here are recognised by unsupported.c.

%name grammar
%token_prefix TOKEN_
%token_type {Token}
%extra_context {Parser *parser}
%stack_size 4000
%start_symbol input

%include {
#include "sql/syntax.h"

#define NDEBUG
#define YYNOERRORRECOVERY
#define grammar_ENGINEALWAYSONSTACK
#pragma GCC diagnostic ignored "-Wmissing-prototypes"
#pragma GCC diagnostic ignored "-Wunused-parameter"
#pragma GCC diagnostic ignored "-Wunused-variable"

#define STATEMENT (parser->statement)
#define NO_NAME ((Name){0})
#define NO_ARGS ((AstList){0})
#define ARGS(first, second, third) ast_args(parser, first, second, third)
#define PUSH(list, ...) list_push_in(parser->arena, &(list), (__VA_ARGS__))
}

%code {
void grammar_run(Parser *parser)
{
    yyParser engine;
    grammarInit(&engine, parser);
    for (; !parser->failed; parser_advance(parser)) {
        Token token = parser->current;
        bool ends = token.kind == TOKEN_SEMICOLON || token.kind == TOKEN_END_OF_INPUT;
        grammar(&engine, ends ? TOKEN_END_OF_INPUT : token.kind, token);
        if (ends)
            break;
    }
}
}

%syntax_error { parser_fail_syntax(parser, TOKEN); }
%stack_overflow { parser_fail_nesting(parser); }

%token SEMICOLON.

%fallback ID
    ALTER ASC BEGIN BETWEEN CASCADE CAST CHANGELOG CLOSE COLUMNS COMMIT COPY CREATE CURSOR DATABASE
    DEALLOCATE DECLARE DEFERRABLE DESC DESCRIBE DROP END ENTITY ESCAPE EXPLAIN EXTRACT FETCH FILTER
    FIRST FLUSH FORWARD HOLD INTERVAL ISNULL LEVEL LIKE LIMIT LIST LOCAL NEXT NOTNULL OFFSET ONLY
    OVERLAY PLACING POSITION PREPARE QUERY RELATION RESET RESTART RESTRICT ROLLBACK ROWS SCHEMA
    SESSION SET SHOW SIZE START STOP STORE STREAM SUBSTRING TERMINATE TO TRANSACTION TRIM TRIM_SIDE
    UNIT UNKNOWN USE VALUES WITHOUT WORK.

%left OR.
%left AND.
%right NOT.
%left IS ISNULL NOTNULL.
%left EQUALS COMPARE.
%left OPERATOR TILDE.
%left PLUS MINUS.
%left STAR DIVIDE.
%left CARET.
%left AT_TIME_ZONE.
%right SIGN.
%left TYPECAST.

input ::= statement.
input ::= EXPLAIN(T) statement. { ast_explain(parser, T); }

// Names

// After AS or a dot, reserved words are names too.
%type label {Token}
label(A) ::= ID|ALL|AND|AS|CASE|DEFAULT|DISTINCT|ELSE|FALSE|FOR|FROM|HAVING|IN|IS|NOT|NULL|ON|OR
             |SELECT|THEN|TRUE|WHEN|WHERE|WITH(A).
label(A) ::= RESERVED(A). { if (A.text[0] < 'a' || A.text[0] > 'z') parser_fail_syntax(parser, A); }

%type name {Name}
name(A) ::= ID(T). { A = ast_name(T); }
name(A) ::= name(A) DOT label(T). { A = ast_name_extend(parser, A, T); }

%type names {Names}
names(A) ::= name(N). { A = (Names){0}; PUSH(A, N); }
names(A) ::= names(A) COMMA name(N). { PUSH(A, N); }

%type words {Names}
words(A) ::= ID(T). { A = (Names){0}; PUSH(A, ast_name(T)); }
words(A) ::= words(A) COMMA ID(T). { PUSH(A, ast_name(T)); }

%type column_list {Names}
column_list(A) ::= . { A = (Names){0}; }
column_list(A) ::= OPEN words(W) CLOSE_PAREN. { A = W; }

%type dotted {Token}
dotted(A) ::= ID(A).
dotted(A) ::= dotted(A) DOT label(T). { A = ast_join(parser, A, ".", T.text); }

// Properties

%type value {Token}
value(A) ::= dotted(A).
value(A) ::= STRING|NUMBER|TRUE|FALSE|ON(A).
value(A) ::= PLUS NUMBER(T). { A = T; }
value(A) ::= MINUS(A) NUMBER(T). { A = ast_join(parser, A, "", T.text); }

%type value_list {Token}
value_list(A) ::= value(A).
value_list(A) ::= value_list(A) COMMA value(T). { A = ast_join(parser, A, ", ", T.text); }

%type key {Token}
key(A) ::= dotted(A).
key(A) ::= STRING|ALL(A).

%type assigned {const char *}
assigned(A) ::= . { A = "true"; }
assigned(A) ::= EQUALS value(T). { A = T.text; }

%type properties {Properties}
properties(A) ::= key(K) assigned(V). { A = ast_property(parser, (Properties){0}, K, V); }
properties(A) ::= properties(A) COMMA key(K) assigned(V). { A = ast_property(parser, A, K, V); }

%type property_list {Properties}
property_list(A) ::= OPEN properties(P) CLOSE_PAREN. { A = P; }

with_list ::= WITH_LIST property_list(P). { STATEMENT->properties = P; }
with ::= .
with ::= with_list.

// Definitions

%type relation_kind {ObjectKind}
relation_kind(A) ::= STREAM. { A = OBJECT_STREAM; }
relation_kind(A) ::= CHANGELOG. { A = OBJECT_CHANGELOG; }
relation_kind(A) ::= MATERIALIZED_VIEW. { A = OBJECT_MATERIALIZED_VIEW; }

%type any_relation {ObjectKind}
any_relation(A) ::= relation_kind(A).
any_relation(A) ::= RELATION. { A = OBJECT_RELATION; }

%type container {ObjectKind}
container(A) ::= DATABASE. { A = OBJECT_DATABASE; }
container(A) ::= SCHEMA. { A = OBJECT_SCHEMA; }
container(A) ::= STORE. { A = OBJECT_STORE; }

if_not_exists ::= .
if_not_exists ::= IF_NOT_EXISTS. { STATEMENT->if_not_exists = true; }

statement ::= CREATE relation_kind(K) if_not_exists name(N) OPEN elements CLOSE_PAREN with. {
    if (K == OBJECT_MATERIALIZED_VIEW)
        parser_fail_syntax(parser, parser->current);
    ast_object_statement(parser, STATEMENT_CREATE_RELATION, K, N);
}
statement ::= CREATE relation_kind if_not_exists name(N) with_list. {
    parser_refuse(parser, N.position, "a relation with neither columns nor AS");
}
statement ::= CREATE relation_kind(K) if_not_exists name(N) with AS query(Q). {
    ast_object_statement(parser, STATEMENT_CREATE_RELATION_AS, K, N)->select = Q;
}
statement ::= CREATE DATABASE if_not_exists name(N). {
    ast_object_statement(parser, STATEMENT_CREATE_DATABASE, OBJECT_DATABASE, N);
}
statement ::= CREATE SCHEMA if_not_exists name(N). {
    ast_object_statement(parser, STATEMENT_CREATE_SCHEMA, OBJECT_SCHEMA, N);
}
statement ::= CREATE SCHEMA if_not_exists ID(N) IN DATABASE ID(D). {
    ast_object_statement(parser, STATEMENT_CREATE_SCHEMA, OBJECT_SCHEMA, ast_name(N))
        ->name.database = D.text;
}
statement ::= CREATE STORE if_not_exists name(N) with. {
    ast_object_statement(parser, STATEMENT_CREATE_STORE, OBJECT_STORE, N);
}

elements ::= element.
elements ::= elements COMMA element.
element ::= column.
element ::= PRIMARY_KEY(T) OPEN words(W) CLOSE_PAREN. { ast_primary_key(parser, T, W); }
column ::= ID(N) type(T). { ast_define_column(parser, N, T); }
column ::= column NULL.
column ::= column NOT NULL. { ast_last_column(parser)->not_null = true; }
column ::= column PRIMARY_KEY(T). { ast_column_is_key(parser, T); }
column ::= column DEFAULT(T) operand. { parser_refuse(parser, T.position, "a column default"); }

statement ::= DROP any_relation(K) if_exists names(N) behaviour. { ast_drop(parser, K, N); }
statement ::= DROP container(K) if_exists names(N) behaviour. { ast_drop(parser, K, N); }
if_exists ::= .
if_exists ::= IF_EXISTS. { STATEMENT->if_exists = true; }
behaviour ::= .
behaviour ::= RESTRICT.
behaviour ::= CASCADE. { STATEMENT->cascade = true; }

statement ::= USE container(K) name(N). { ast_object_statement(parser, STATEMENT_USE, K, N); }
statement ::= USE name(N). {
    ast_object_statement(parser, STATEMENT_USE, N.schema ? OBJECT_SCHEMA : OBJECT_DATABASE, N);
}

// Listings

statement ::= LIST ID(T) with. { ast_list_objects(parser, T, OBJECT_RELATION, NO_NAME); }
statement ::= SHOW ID(T) with_list. { ast_list_objects(parser, T, OBJECT_RELATION, NO_NAME); }
statement ::= LIST ID(T) IN container(K) name(N) with. { ast_list_objects(parser, T, K, N); }
statement ::= SHOW ID(T) IN container(K) name(N) with. { ast_list_objects(parser, T, K, N); }

statement ::= DESCRIBE described(N). {
    ast_object_statement(parser, STATEMENT_DESCRIBE, OBJECT_RELATION, N);
}
statement ::= DESCRIBE any_relation(K) described(N). {
    ast_object_statement(parser, STATEMENT_DESCRIBE, K, N);
}
statement ::= DESCRIBE STORE name(N). {
    ast_object_statement(parser, STATEMENT_DESCRIBE, OBJECT_STORE, N);
}
statement ::= DESCRIBE ENTITY key(N) in_store. {
    ast_object_statement(parser, STATEMENT_DESCRIBE, OBJECT_ENTITY, ast_name(N));
}
statement ::= DESCRIBE QUERY query_name(N). {
    ast_object_statement(parser, STATEMENT_DESCRIBE, OBJECT_QUERY, N);
}
statement ::= DESCRIBE QUERY ID(T) query_name(N). {
    ast_object_statement(parser, STATEMENT_DESCRIBE, OBJECT_QUERY, N);
    ast_query_aspect(parser, T);
}

%type described {Name}
described(A) ::= name(A).
described(A) ::= COLUMNS name(N). { A = N; STATEMENT->aspect = ASPECT_COLUMNS; }
in_store ::= .
in_store ::= IN STORE ID(T). { STATEMENT->store = T.text; }

// Persistent queries

%type query_name {Name}
query_name(A) ::= ID(T) version. { A = ast_name(T); }
query_name(A) ::= STRING(T) version. { A = ast_name(T); }
version ::= .
version ::= COLON NUMBER(T). { STATEMENT->version = (int)ast_integer(parser, T, INT32_MAX); }

%type control {StatementKind}
control(A) ::= TERMINATE. { A = STATEMENT_TERMINATE_QUERY; }
control(A) ::= RESTART. { A = STATEMENT_RESTART_QUERY; }
control(A) ::= STOP. { A = STATEMENT_STOP_QUERY; }
control(A) ::= START. { A = STATEMENT_START_QUERY; }

statement ::= control(K) QUERY query_name(N). { ast_object_statement(parser, K, OBJECT_QUERY, N); }
statement ::= ALTER QUERY query_name(N) SET property_list(P). {
    ast_object_statement(parser, STATEMENT_ALTER_QUERY, OBJECT_QUERY, N)->properties = P;
}
statement ::= FLUSH. { STATEMENT->kind = STATEMENT_FLUSH; }

// INSERT and COPY

statement ::= INSERT_INTO name(N) inserted. { ast_statement(parser, STATEMENT_INSERT, N); }
statement ::= INSERT_INTO name(N) OPEN words(W) CLOSE_PAREN inserted. {
    ast_statement(parser, STATEMENT_INSERT, N)->column_names = W;
}
inserted ::= query(Q). { STATEMENT->select = Q; }
inserted ::= with_list query(Q). { STATEMENT->select = Q; }

statement ::= COPY copy copy_options.
copy ::= copied FROM place(T). { ast_copy(parser, STATEMENT_COPY_FROM, T); }
copy ::= copy_source TO place(T). { ast_copy(parser, STATEMENT_COPY_TO, T); }
%type place {Token}
place(A) ::= ID(A).
place(A) ::= STRING(A).
place(A) ::= ID STRING(T). { A = T; }
copied ::= name(N) column_list(C). { STATEMENT->name = N; STATEMENT->column_names = C; }
copy_source ::= copied.
copy_source ::= OPEN query(Q) CLOSE_PAREN. { STATEMENT->select = Q; }

copy_options ::= old_options.
copy_options ::= WITH old_options.
copy_options ::= OPEN new_options CLOSE_PAREN.
copy_options ::= WITH_LIST OPEN new_options CLOSE_PAREN.
old_options ::= .
old_options ::= old_options ID(N). { ast_copy_option(parser, N, NULL); }
old_options ::= old_options ID(N) as STRING(V). { ast_copy_option(parser, N, V.text); }
old_options ::= old_options NULL(N) as STRING(V). { ast_copy_option(parser, N, V.text); }
as ::= .
as ::= AS.
new_options ::= new_option.
new_options ::= new_options COMMA new_option.
new_option ::= label(N). { ast_set(parser, N, "true"); }
new_option ::= label(N) value(V). { ast_set(parser, N, V.text); }
new_option ::= label(N) STAR(V). { ast_set(parser, N, V.text); }
new_option ::= label(N) OPEN value_list(V) CLOSE_PAREN. { ast_set(parser, N, V.text); }

// Transactions and settings

statement ::= BEGIN work optional_modes. { STATEMENT->kind = STATEMENT_BEGIN; }
statement ::= START TRANSACTION optional_modes. { STATEMENT->kind = STATEMENT_START_TRANSACTION; }
statement ::= COMMIT|END work. { STATEMENT->kind = STATEMENT_COMMIT; }
statement ::= ROLLBACK work. { STATEMENT->kind = STATEMENT_ROLLBACK; }
work ::= .
work ::= WORK|TRANSACTION.

optional_modes ::= .
optional_modes ::= modes.
modes ::= mode.
modes ::= modes mode.
modes ::= modes COMMA mode.
mode ::= ISOLATION_LEVEL(T) LEVEL(L). { ast_set_named(parser, T, "transaction_isolation", L.text); }
mode ::= READ_ONLY(T). { ast_set_named(parser, T, "transaction_read_only", "on"); }
mode ::= READ_WRITE(T). { ast_set_named(parser, T, "transaction_read_only", "off"); }
mode ::= DEFERRABLE(T). { ast_set_named(parser, T, "transaction_deferrable", "on"); }
mode ::= NOT DEFERRABLE(T). { ast_set_named(parser, T, "transaction_deferrable", "off"); }

statement ::= SET set_scope assignment. { STATEMENT->kind = STATEMENT_SET; }
set_scope ::= .
set_scope ::= SESSION.
set_scope ::= LOCAL. { STATEMENT->local = true; }
assignment ::= dotted(N) EQUALS|TO value_list(V). { ast_set(parser, N, V.text); }
assignment ::= dotted(N) EQUALS|TO DEFAULT. { ast_set(parser, N, NULL); }
assignment ::= TIME_ZONE(T) value(V). { ast_set_named(parser, T, "timezone", V.text); }
assignment ::= TIME_ZONE(T) LOCAL|DEFAULT. { ast_set_named(parser, T, "timezone", NULL); }
assignment ::= TRANSACTION modes.
assignment ::= SESSION_CHARACTERISTICS AS TRANSACTION modes. { ast_set_defaults(parser); }

%type setting {Token}
setting(A) ::= dotted(A).
setting(A) ::= TIME_ZONE(A). { A.text = "timezone"; }
setting(A) ::= TRANSACTION(A) ISOLATION_LEVEL. { A.text = "transaction_isolation"; }

statement ::= SHOW setting(T). { ast_show(parser, T); }
statement ::= SHOW ALL. { STATEMENT->kind = STATEMENT_SHOW; }
statement ::= RESET setting(T). { ast_statement(parser, STATEMENT_RESET, ast_setting(parser, T)); }
statement ::= RESET ALL. { STATEMENT->kind = STATEMENT_RESET; }

// Cursors and prepared statements

statement ::= DECLARE ID(N) cursor_options CURSOR hold FOR query(Q). {
    ast_statement(parser, STATEMENT_DECLARE, ast_name(N))->select = Q;
}
cursor_options ::= .
cursor_options ::= cursor_options ID(T). { ast_cursor_option(parser, T); }
hold ::= .
hold ::= WITHOUT HOLD.
hold ::= WITH HOLD. { STATEMENT->hold = true; }

statement ::= FETCH direction(C) from_or_in ID(N) with. {
    ast_statement(parser, STATEMENT_FETCH, ast_name(N))->count = C;
}
%type direction {int64_t}
direction(A) ::= count(A).
direction(A) ::= FORWARD count(C). { A = C; }
%type count {int64_t}
count(A) ::= . { A = 1; }
count(A) ::= NEXT. { A = 1; }
count(A) ::= ALL. { A = FETCH_ALL; }
count(A) ::= NUMBER(T). { A = ast_integer(parser, T, INT64_MAX); }
from_or_in ::= .
from_or_in ::= FROM|IN.

%type name_or_all {Name}
name_or_all(A) ::= ID(T). { A = ast_name(T); }
name_or_all(A) ::= ALL. { A = NO_NAME; }
statement ::= CLOSE name_or_all(N). { ast_statement(parser, STATEMENT_CLOSE, N); }
statement ::= DEALLOCATE name_or_all(N). { ast_statement(parser, STATEMENT_DEALLOCATE, N); }
statement ::= DEALLOCATE PREPARE name_or_all(N). { ast_statement(parser, STATEMENT_DEALLOCATE, N); }

// SELECT

statement ::= query(Q). { ast_statement(parser, STATEMENT_SELECT, NO_NAME)->select = Q; }

%type query {Select *}
query(A) ::= body(A).
query(A) ::= WITH common_tables(C) body(B). { A = B; A->common_tables = C; }
query(A) ::= query(A) ORDER_BY(T) order_items(O). { ast_order_by(parser, A, T, O); }
query(A) ::= query(A) LIMIT ALL.
query(A) ::= query(A) LIMIT(T) expr(E). { ast_bound(parser, &A->limit, T, E); }
query(A) ::= query(A) OFFSET(T) expr(E). { ast_bound(parser, &A->offset, T, E); }
query(A) ::= query(A) OFFSET(T) expr(E) ROWS. { ast_bound(parser, &A->offset, T, E); }
query(A) ::= query(A) FETCH(T) FIRST|NEXT fetched(E) ROWS ONLY. { ast_bound(parser, &A->limit, T, E); }
query(A) ::= query(A) EMIT_CHANGES(T). { ast_emit(parser, A, T, EMIT_CLAUSE_CHANGES); }
query(A) ::= query(A) EMIT_FINAL(T). { ast_emit(parser, A, T, EMIT_CLAUSE_FINAL); }
query(A) ::= query(A) EMIT_SNAPSHOT(T). { ast_emit(parser, A, T, EMIT_CLAUSE_SNAPSHOT); }
query(A) ::= query(A) QUERY_WITH(T) property_list(P). { ast_query_with(parser, A, T, P); }

%type fetched {Ast *}
fetched(A) ::= operand(A).
fetched(A) ::= . { A = ast_leaf(parser, AST_NUMBER, (Token){.text = "1"}); }

%type common_tables {CommonTables}
common_tables(A) ::= common_table(C). { A = (CommonTables){0}; PUSH(A, *C); }
common_tables(A) ::= common_tables(A) COMMA common_table(C). { PUSH(A, *C); }
%type common_table {CommonTable *}
common_table(A) ::= ID(N) column_list(C) AS OPEN query(Q) CLOSE_PAREN. {
    A = ARENA_NEW(parser->arena, CommonTable);
    *A = (CommonTable){{N.text, C}, Q, N.position};
}

%type body {Select *}
body(A) ::= OPEN query(Q) CLOSE_PAREN. { A = ast_bracketed(parser, Q); }
body(A) ::= VALUES(T) rows(R). { A = ast_select(parser, T.position); A->values = R; }
body(A) ::= SELECT(T) distinct(D) items(I) from(F) where(W) group_by(G) having(H). {
    A = ast_select(parser, T.position);
    A->distinct = D;
    A->items = I;
    A->from = F;
    A->where = W;
    A->group_by = G;
    A->having = H;
}

%type rows {AstRows}
rows(A) ::= OPEN exprs(R) CLOSE_PAREN. { A = (AstRows){0}; PUSH(A, R); }
rows(A) ::= rows(A) COMMA OPEN exprs(R) CLOSE_PAREN. { PUSH(A, R); }

%type distinct {bool}
distinct(A) ::= . { A = false; }
distinct(A) ::= ALL. { A = false; }
distinct(A) ::= DISTINCT. { A = true; }

%type items {SelectItems}
items(A) ::= item(I). { A = (SelectItems){0}; PUSH(A, I); }
items(A) ::= items(A) COMMA item(I). { PUSH(A, I); }
%type item {SelectItem}
item(A) ::= expr(E). { A = (SelectItem){E}; }
item(A) ::= expr(E) ID(T). { A = (SelectItem){E, T.text}; }
item(A) ::= expr(E) AS label(T). { A = (SelectItem){E, T.text}; }
item(A) ::= STAR(T). { A = (SelectItem){ast_star(parser, (Name){.position = T.position})}; }
item(A) ::= name(N) DOT STAR. { A = (SelectItem){ast_star(parser, N)}; }

%type from {From *}
from(A) ::= . { A = NULL; }
from(A) ::= FROM source(S). { A = S; }
from(A) ::= FROM sources(S). { A = S; }
%type sources {From *}
sources(A) ::= source(A) COMMA(T) source. { parser_refuse(parser, T.position, "JOIN"); }
sources(A) ::= sources(A) COMMA source.

%type source {From *}
source(A) ::= aliased(A).
source(A) ::= aliased(A) WITH_LIST property_list(P). { A->properties = P; }
%type aliased {From *}
aliased(A) ::= table(A) alias(L). { A->alias = L; }
aliased(A) ::= OPEN name(N) alias(L) CLOSE_PAREN. { A = ast_from_relation(parser, N); A->alias = L; }
%type alias {Alias}
alias(A) ::= . { A = (Alias){0}; }
alias(A) ::= ID(T) column_list(C). { A = (Alias){T.text, C}; }
alias(A) ::= AS ID(T) column_list(C). { A = (Alias){T.text, C}; }

%type table {From *}
table(A) ::= name(N). { A = ast_from_relation(parser, N); }
table(A) ::= OPEN query(Q) CLOSE_PAREN. { A = ast_from_subquery(parser, Q); }
table(A) ::= table_function(N) CLOSE_PAREN. { A = ast_from_function(parser, N, NO_ARGS); }
table(A) ::= table_function(N) table_args(L) CLOSE_PAREN. { A = ast_from_function(parser, N, L); }
%type table_function {Name}
table_function(A) ::= name(A) OPEN. { ast_check_function(parser, A); }
%type table_args {AstList}
table_args(A) ::= expr(E). { A = ARGS(E, NULL, NULL); }
table_args(A) ::= table_args(A) COMMA expr(E). { A = ast_list(parser, A, E); }
table_args(A) ::= table_args(A) COMMA SIZE expr(E). { A = ast_list(parser, A, E); }
table_args(A) ::= table_args(A) COMMA SIZE NUMBER(N) UNIT(U). {
    A = ast_list(parser, A, ast_interval(parser, N, U.text));
}

%type where {Ast *}
where(A) ::= . { A = NULL; }
where(A) ::= WHERE expr(E). { A = E; }
%type group_by {AstList}
group_by(A) ::= . { A = NO_ARGS; }
group_by(A) ::= GROUP_BY exprs(L). { A = L; }
%type having {Ast *}
having(A) ::= . { A = NULL; }
having(A) ::= HAVING expr(E). { A = E; }

%type order_items {OrderItems}
order_items(A) ::= order_item(I). { A = (OrderItems){0}; PUSH(A, I); }
order_items(A) ::= order_items(A) COMMA order_item(I). { PUSH(A, I); }
%type order_item {OrderItem}
order_item(A) ::= expr(E) descending(D). { A = (OrderItem){E, D, D}; }
order_item(A) ::= expr(E) descending(D) NULLS_FIRST. { A = (OrderItem){E, D, true}; }
order_item(A) ::= expr(E) descending(D) NULLS_LAST. { A = (OrderItem){E, D, false}; }
%type descending {bool}
descending(A) ::= . { A = false; }
descending(A) ::= ASC. { A = false; }
descending(A) ::= DESC. { A = true; }

// Conditions

%type exprs {AstList}
exprs(A) ::= expr(E). { A = ARGS(E, NULL, NULL); }
exprs(A) ::= exprs(A) COMMA expr(E). { A = ast_list(parser, A, E); }

%type not {bool}
not(A) ::= . { A = false; }
not(A) ::= NOT. { A = true; }

%type expr {Ast *}
expr(A) ::= operand(A).
expr(A) ::= DEFAULT(T). { A = ast_leaf(parser, AST_DEFAULT, T); }
expr(A) ::= expr(A) OR(T) expr(R). { A = ast_logic(parser, AST_OR, T, A, R); }
expr(A) ::= expr(A) AND(T) expr(R). { A = ast_logic(parser, AST_AND, T, A, R); }
expr(A) ::= NOT(T) expr(E). { A = ast_operator(parser, T, E, NULL); }
expr(A) ::= expr(A) EQUALS|COMPARE(T) expr(R). { A = ast_operator(parser, T, A, R); }
expr(A) ::= expr(A) ISNULL(T). { A = ast_test(parser, T, "is_null", ARGS(A, NULL, NULL)); }
expr(A) ::= expr(A) NOTNULL(T). {
    A = ast_not(parser, true, ast_test(parser, T, "is_null", ARGS(A, NULL, NULL)));
}
expr(A) ::= expr(A) IS(T) not(N) NULL|UNKNOWN. {
    A = ast_not(parser, N, ast_test(parser, T, "is_null", ARGS(A, NULL, NULL)));
}
expr(A) ::= expr(A) IS(T) not(N) TRUE|FALSE(V). {
    A = ast_not(parser, V.kind == TOKEN_FALSE, A);
    A = ast_not(parser, N, ast_node(parser, AST_IS_TRUE, T, ARGS(A, NULL, NULL)));
}
expr(A) ::= expr(A) IS(T) not(N) DISTINCT FROM expr(R). {
    A = ast_not(parser, N, ast_test(parser, T, "is_distinct_from", ARGS(A, R, NULL)));
}
expr(A) ::= operand(X) not(N) BETWEEN(T) operand(L) AND operand(H). {
    A = ast_not(parser, N, ast_node(parser, AST_BETWEEN, T, ARGS(X, L, H)));
}
expr(A) ::= operand(X) not(N) IN(T) OPEN exprs(L) CLOSE_PAREN. {
    A = ast_not(parser, N, ast_in(parser, T, X, L));
}
expr(A) ::= operand(X) not(N) LIKE(T) operand(P) escape(E). {
    A = ast_not(parser, N, ast_test(parser, T, T.text, ARGS(X, P, E)));
}
%type escape {Ast *}
escape(A) ::= . { A = NULL; }
escape(A) ::= ESCAPE operand(E). { A = E; }

// Operands

%type operand {Ast *}
operand(A) ::= operand(A) OPERATOR|TILDE(T) operand(R). { A = ast_operator(parser, T, A, R); }
operand(A) ::= operand(A) PLUS|MINUS(T) operand(R). { A = ast_operator(parser, T, A, R); }
operand(A) ::= operand(A) STAR|DIVIDE(T) operand(R). { A = ast_operator(parser, T, A, R); }
operand(A) ::= operand(A) CARET(T) operand(R). { A = ast_operator(parser, T, A, R); }
operand(A) ::= operand(A) AT_TIME_ZONE(T) operand(Z). {
    A = ast_special_call(parser, T, "timezone", ARGS(Z, A, NULL));
}
operand(A) ::= TILDE(T) operand(E). { A = ast_operator(parser, T, E, NULL); }
operand(A) ::= PLUS(T) operand(E). [SIGN] { A = ast_operator(parser, T, E, NULL); }
operand(A) ::= MINUS(T) operand(E). [SIGN] { A = ast_negate(parser, T, E); }
operand(A) ::= operand(A) TYPECAST(T) type(Y). { A = ast_cast(parser, T.position, A, Y); }
operand(A) ::= OPEN expr(E) CLOSE_PAREN. { A = E; }
operand(A) ::= OPEN(T) expr(E) COMMA exprs CLOSE_PAREN. {
    A = E;
    parser_refuse(parser, T.position, "a row of values");
}

operand(A) ::= name(N). { A = ast_column(parser, N); }
operand(A) ::= NULL(T). { A = ast_leaf(parser, AST_NULL, T); }
operand(A) ::= TRUE|FALSE(T). { A = ast_leaf(parser, AST_BOOLEAN, T); }
operand(A) ::= NUMBER(T). { A = ast_leaf(parser, AST_NUMBER, T); }
operand(A) ::= STRING(T). { A = ast_leaf(parser, AST_STRING, T); }
operand(A) ::= PARAMETER(T). { A = ast_leaf(parser, AST_PARAMETER, T); }
operand(A) ::= name(N) zone(Z) STRING(T). { A = ast_typed_literal(parser, N, Z, T); }
operand(A) ::= INTERVAL STRING(T). { A = ast_interval(parser, T, NULL); }
operand(A) ::= INTERVAL STRING(T) UNIT(U). { A = ast_interval(parser, T, U.text); }
operand(A) ::= INTERVAL STRING(T) UNIT TO(R) UNIT. {
    A = ast_interval(parser, T, NULL);
    parser_refuse(parser, R.position, "an interval with a range of units");
}

operand(A) ::= CASE(T) case_operand(X) arms(L) else(E) END. { A = ast_case(parser, T, X, L, E); }
%type case_operand {Ast *}
case_operand(A) ::= . { A = NULL; }
case_operand(A) ::= expr(A).
%type arms {AstList}
arms(A) ::= WHEN expr(C) THEN expr(R). { A = ARGS(C, R, NULL); }
arms(A) ::= arms(A) WHEN expr(C) THEN expr(R). { A = ast_list(parser, ast_list(parser, A, C), R); }
%type else {Ast *}
else(A) ::= . { A = NULL; }
else(A) ::= ELSE expr(E). { A = E; }

operand(A) ::= name(N) OPEN CLOSE_PAREN filter(F). { A = ast_call(parser, N, false, NO_ARGS, F); }
operand(A) ::= name(N) OPEN STAR CLOSE_PAREN filter(F). {
    A = ast_call(parser, N, false, NO_ARGS, F);
    A->star = true;
}
operand(A) ::= name(N) OPEN distinct(D) exprs(L) call_order CLOSE_PAREN filter(F). {
    A = ast_call(parser, N, D, L, F);
}
call_order ::= .
call_order ::= ORDER_BY(T) order_items. { parser_refuse(parser, T.position, "ORDER BY in a call"); }
%type filter {Ast *}
filter(A) ::= . { A = NULL; }
filter(A) ::= FILTER OPEN WHERE expr(E) CLOSE_PAREN. { A = E; }

operand(A) ::= CAST(T) OPEN expr(E) AS type(Y) CLOSE_PAREN. { A = ast_cast(parser, T.position, E, Y); }
operand(A) ::= EXTRACT(T) OPEN ID|STRING(F) FROM expr(E) CLOSE_PAREN. {
    A = ast_special_call(parser, T, T.text, ARGS(ast_leaf(parser, AST_STRING, F), E, NULL));
}
operand(A) ::= POSITION(T) OPEN operand(N) IN operand(H) CLOSE_PAREN. {
    A = ast_special_call(parser, T, T.text, ARGS(N, H, NULL));
}
operand(A) ::= SUBSTRING(T) OPEN exprs(L) CLOSE_PAREN. { A = ast_special_call(parser, T, T.text, L); }
operand(A) ::= OVERLAY(T) OPEN exprs(L) CLOSE_PAREN. { A = ast_special_call(parser, T, T.text, L); }
operand(A) ::= SUBSTRING(T) OPEN expr(E) FROM expr(S) for(L) CLOSE_PAREN. {
    A = ast_special_call(parser, T, T.text, ARGS(E, S, L));
}
operand(A) ::= SUBSTRING(T) OPEN expr(E) FOR expr(L) CLOSE_PAREN. {
    A = ast_substring_for(parser, T, E, L);
}
operand(A) ::= OVERLAY(T) OPEN expr(E) PLACING expr(P) FROM expr(S) for(L) CLOSE_PAREN. {
    A = ast_special_call(parser, T, T.text, ast_list(parser, ARGS(E, P, S), L));
}
%type for {Ast *}
for(A) ::= . { A = NULL; }
for(A) ::= FOR expr(E). { A = E; }

operand(A) ::= TRIM(T) OPEN side(S) exprs(L) CLOSE_PAREN. { A = ast_trim(parser, T, S, L, NULL); }
operand(A) ::= TRIM(T) OPEN side(S) FROM exprs(L) CLOSE_PAREN. { A = ast_trim(parser, T, S, L, NULL); }
operand(A) ::= TRIM(T) OPEN side(S) expr(C) FROM exprs(L) CLOSE_PAREN. { A = ast_trim(parser, T, S, L, C); }
%type side {const char *}
side(A) ::= . { A = "both"; }
side(A) ::= TRIM_SIDE(T). { A = T.text; }

// Types

%type type {Type}
type(A) ::= name(N) zone(Z). { A = ast_type(parser, N, NO_ARGS, Z); }
type(A) ::= name(N) OPEN modifiers(M) CLOSE_PAREN zone(Z). { A = ast_type(parser, N, M, Z); }
%type modifiers {AstList}
modifiers(A) ::= NUMBER(T). { A = ARGS(ast_leaf(parser, AST_NUMBER, T), NULL, NULL); }
modifiers(A) ::= modifiers(A) COMMA NUMBER(T). { A = ast_list(parser, A, ast_leaf(parser, AST_NUMBER, T)); }
%type zone {const char *}
zone(A) ::= . { A = NULL; }
zone(A) ::= ZONE_SUFFIX(T). { A = T.text; }
