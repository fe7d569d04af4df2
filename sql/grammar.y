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
    KEY_MARK LINK PROCESSOR
    API_TOKEN GRANT ORGANIZATION OWNER REVOKE ROLE USER
    COLLATE DISCARD EXECUTE MATERIALIZED MOVE NAMED_OPERATOR RELEASE SAVEPOINT UNLISTEN
    ADD ALTER ANY ARRAY ARRAY_TYPE ASC BEGIN BETWEEN CASCADE CAST CHANGELOG CLOSE COLUMN COLUMNS
    COMMENT COMMIT COPY CREATE CURSOR DATABASE DEALLOCATE DECLARE DEFERRABLE DEFINE DELETE DESC
    DESCRIBE DESCRIPTOR_SOURCE DROP END ENTITY ESCAPE EXCEPT EXISTS EXPLAIN EXTRACT FETCH FILTER
    FIRST FLUSH FOLLOWING FORWARD FUNCTION HOLD INDEX INTERSECT INTERVAL ISNULL JOIN JSON_ARRAY
    JSON_OBJECT JSON_PATH KEY LANGUAGE LATERAL LEVEL LIKE LIMIT LIST LOCAL MAP MAP_TYPE
    MATCH_RECOGNIZE MEASURES NATURAL NEXT NOTNULL OFFSET ONLY OVER OVERLAY PATTERN PLACING POSITION
    PRECEDING PREPARE QUERY RANGE RELATION RESET RESTART RESTRICT RETURN RETURNING RETURNS ROLLBACK
    ROLLUP ROW ROWS SCHEMA SCHEMA_REGISTRY SEMANTICS SESSION SET SHOW START STOP STORE STREAM STRUCT
    STRUCT_TYPE SUBSTRING TABLE TAG TERMINATE TO TRANSACTION TRIM TRIM_SIDE TRUNCATE UNION UNIT
    UNKNOWN UPDATE USE USING VALUE VALUES VIEW WINDOW WINDOW_CALL WINDOW_WORD WITHIN WITHOUT WORK.

%left UNION EXCEPT.
%left INTERSECT.
%left OR.
%left AND.
%right NOT.
%left IS ISNULL NOTNULL.
%nonassoc EQUALS COMPARE.
%left OPERATOR NAMED_OPERATOR TILDE BAR QUESTION ARROW.
%left PLUS MINUS.
%left STAR DIVIDE.
%left CARET.
%left AT_TIME_ZONE.
%left COLLATE.
%right SIGN.
%left TYPECAST.
// A rule marked [GREEDY] yields to these tokens: ((q)) is one query, and a.b is one name.
%nonassoc GREEDY.
%left DOT FIELD_ARROW OPEN_BRACKET CLOSE_PAREN WITHIN NULL_TREATMENT.

input ::= statement.
input ::= EXPLAIN(T) statement. { ast_wrap_statement(parser, STATEMENT_EXPLAIN, T); }
input ::= DESCRIBE(T) planned. { ast_wrap_statement(parser, STATEMENT_DRY_RUN, T); }
input ::= PREPARE ID(N) parameter_types(Y) AS(T) planned. { ast_prepare(parser, N, Y, T); }
statement ::= planned.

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
relation_kind(A) ::= TABLE. { A = OBJECT_TABLE; }
relation_kind(A) ::= VIEW. { A = OBJECT_VIEW; }

%type any_relation {ObjectKind}
any_relation(A) ::= relation_kind(A).
any_relation(A) ::= RELATION. { A = OBJECT_RELATION; }

%type container {ObjectKind}
container(A) ::= DATABASE. { A = OBJECT_DATABASE; }
container(A) ::= SCHEMA. { A = OBJECT_SCHEMA; }
container(A) ::= STORE. { A = OBJECT_STORE; }

%type schema_object {ObjectKind}
schema_object(A) ::= SCHEMA_REGISTRY. { A = OBJECT_SCHEMA_REGISTRY; }
schema_object(A) ::= DESCRIPTOR_SOURCE. { A = OBJECT_DESCRIPTOR_SOURCE; }

if_not_exists ::= .
if_not_exists ::= IF_NOT_EXISTS. { STATEMENT->if_not_exists = true; }

create ::= CREATE.
create ::= CREATE_OR_REPLACE. { STATEMENT->or_replace = true; }

planned ::= create relation_kind(K) if_not_exists name(N) OPEN elements CLOSE_PAREN with. {
    ast_create_relation(parser, K, N);
}
planned ::= create relation_kind(K) if_not_exists name(N) with_list. {
    ast_create_relation(parser, K, N);
}
planned ::= create relation_kind(K) if_not_exists name(N) with AS query(Q). {
    ast_create_as(parser, K, N, Q);
}
planned ::= create relation_kind(K) if_not_exists name(N) OPEN words(W) CLOSE_PAREN
            with AS query(Q). {
    ast_create_as(parser, K, N, Q)->column_names = W;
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
statement ::= CREATE SCHEMA_REGISTRY if_not_exists name(N) with. {
    ast_object_statement(parser, STATEMENT_CREATE_STORE, OBJECT_SCHEMA_REGISTRY, N);
}
statement ::= CREATE DESCRIPTOR_SOURCE if_not_exists name(N) with. {
    ast_object_statement(parser, STATEMENT_CREATE_DESCRIPTOR_SOURCE, OBJECT_DESCRIPTOR_SOURCE, N);
}
statement ::= UPDATE_STORE name(N) with_list. {
    ast_object_statement(parser, STATEMENT_UPDATE_STORE, OBJECT_STORE, N);
}
statement ::= UPDATE_REGISTRY name(N) with_list. {
    ast_object_statement(parser, STATEMENT_UPDATE_STORE, OBJECT_SCHEMA_REGISTRY, N);
}

elements ::= element.
elements ::= elements COMMA element.
element ::= column.
element ::= PRIMARY_KEY(T) OPEN words(W) CLOSE_PAREN. { ast_primary_key(parser, T, W); }
column ::= ID(N) type_or_domain(T). { ast_declare_column(parser, N, T); }
column ::= column KEY_MARK. { ast_last_column(parser)->is_key = true; }
column ::= column NULL.
column ::= column NOT NULL. { ast_last_column(parser)->not_null = true; }
column ::= column PRIMARY_KEY(T). { ast_column_is_key(parser, T); }
column ::= column DEFAULT(T) operand(E). { ast_column_default(parser, T, E); }

statement ::= CREATE_DOMAIN if_not_exists name(N) as type(Y) domain_constraint. {
    ast_create_domain(parser, N, Y);
}
domain_constraint ::= .
domain_constraint ::= NULL.
domain_constraint ::= NOT(T) NULL. { parser_refuse(parser, T.position, "NOT NULL on a domain"); }
domain_constraint ::= DEFAULT(T) operand. {
    parser_refuse(parser, T.position, "DEFAULT on a domain");
}
statement ::= DROP_DOMAIN if_exists names(N) behaviour. { ast_drop(parser, OBJECT_DOMAIN, N); }
statement ::= ALTER_DOMAIN name(N) OWNER TO grantee. {
    ast_securable(parser, OBJECT_DOMAIN, N);
    STATEMENT->kind = STATEMENT_SET_OWNER;
}

statement ::= CREATE INDEX if_not_exists index_name ON name(N) index_method OPEN
              indexed CLOSE_PAREN. {
    ast_object_statement(parser, STATEMENT_CREATE_INDEX, OBJECT_INDEX, N);
}
index_name ::= .
index_name ::= ID(T). { STATEMENT->index_name = T.text; }
index_method ::= .
index_method ::= USING ID(T). { ast_index_method(parser, T); }
// An index serves look-ups, for which its direction does not matter.
indexed ::= ID(T) descending. { PUSH(STATEMENT->column_names, ast_name(T)); }
indexed ::= indexed COMMA ID(T) descending. { PUSH(STATEMENT->column_names, ast_name(T)); }

statement ::= create FUNCTION name(N) signature RETURNS type(Y) function_options function_return. {
    ast_create_function(parser, N, Y);
}
signature ::= OPEN CLOSE_PAREN. { STATEMENT->has_parameters = true; }
signature ::= OPEN parameters CLOSE_PAREN. { STATEMENT->has_parameters = true; }
parameters ::= parameter.
parameters ::= parameters COMMA parameter.
parameter ::= type(Y). {
    ast_define_column(parser, (Token){.position = parser->previous.position}, Y);
}
parameter ::= ID(N) type(Y). { ast_define_column(parser, N, Y); }
function_options ::= .
function_options ::= function_options ID(T). { ast_function_option(parser, T); }
function_options ::= function_options LANGUAGE ID|STRING(T). { ast_function_language(parser, T); }
function_options ::= function_options AS STRING(T). { ast_function_text(parser, T); }
function_options ::= function_options WITH_LIST(T). {
    parser_refuse(parser, T.position, "a function with properties");
}
function_return ::= .
function_return ::= RETURN(T) expr(E). { ast_function_body(parser, T, E); }

statement ::= create PROCESSOR if_not_exists name(N) RETURNS OPEN elements CLOSE_PAREN with. {
    ast_object_statement(parser, STATEMENT_CREATE_FUNCTION, OBJECT_PROCESSOR, N);
}
statement ::= DROP PROCESSOR if_exists names(N) behaviour. {
    ast_drop(parser, OBJECT_PROCESSOR, N);
}
statement ::= DESCRIBE PROCESSOR name(N). {
    ast_object_statement(parser, STATEMENT_DESCRIBE, OBJECT_PROCESSOR, N);
}
commented ::= PROCESSOR name(N). {
    ast_object_statement(parser, STATEMENT_COMMENT, OBJECT_PROCESSOR, N);
}
owned ::= PROCESSOR names(N). { ast_securables(parser, OBJECT_PROCESSOR, N); }

%type function {Name}
function(A) ::= FUNCTION name(N) optional_signature. { A = N; }
optional_signature ::= .
optional_signature ::= signature.

statement ::= ALTER any_relation(K) name(N) SET changes(P). {
    ast_object_statement(parser, STATEMENT_ALTER_RELATION, K, N)->properties = P;
}
%type changes {Properties}
changes(A) ::= properties(A).
changes(A) ::= property_list(A).

statement ::= COMMENT ON commented IS NULL.
statement ::= COMMENT ON commented IS STRING(T). { STATEMENT->comment = T.text; }
commented ::= any_relation(K) name(N). { ast_object_statement(parser, STATEMENT_COMMENT, K, N); }
commented ::= function(N). { ast_object_statement(parser, STATEMENT_COMMENT, OBJECT_FUNCTION, N); }
commented ::= QUERY query_name(N). {
    ast_object_statement(parser, STATEMENT_COMMENT, OBJECT_QUERY, N);
}
commented ::= COLUMN name(N). { ast_comment_on_column(parser, N); }

statement ::= DROP any_relation(K) if_exists names(N) behaviour. { ast_drop(parser, K, N); }
statement ::= DROP container(K) if_exists names(N) behaviour. { ast_drop(parser, K, N); }
statement ::= DROP schema_object(K) if_exists names(N). { ast_drop(parser, K, N); }
statement ::= DROP INDEX if_exists names(N) behaviour. { ast_drop(parser, OBJECT_INDEX, N); }
statement ::= DROP FUNCTION if_exists name(N) optional_signature behaviour. {
    Names names = {0};
    PUSH(names, N);
    ast_drop(parser, OBJECT_FUNCTION, names);
}
if_exists ::= .
if_exists ::= IF_EXISTS. { STATEMENT->if_exists = true; }
behaviour ::= .
behaviour ::= RESTRICT.
behaviour ::= CASCADE. { STATEMENT->cascade = true; }

statement ::= USE container(K) name(N). { ast_object_statement(parser, STATEMENT_USE, K, N); }
statement ::= USE name(N). {
    ast_object_statement(parser, STATEMENT_USE, N.schema ? OBJECT_SCHEMA : OBJECT_DATABASE, N);
}

// Applications and pipelines. parser.c reads an application up to its end.

statement ::= END_APPLICATION with.
statement ::= CREATE_VIRTUAL relation_kind(K) name(N) column_list(W) with AS query(Q). {
    ast_create_virtual(parser, K, N, Q)->column_names = W;
}
statement ::= CREATE_PIPELINE if_not_exists ID(N) with_list. {
    ast_object_statement(parser, STATEMENT_CREATE_PIPELINE, OBJECT_QUERY, ast_name(N));
}
statement ::= REPLACE_PIPELINE ID(N) with_list. {
    ast_object_statement(parser, STATEMENT_CREATE_PIPELINE, OBJECT_QUERY, ast_name(N))
        ->or_replace = true;
}

// Users, roles and privileges

%type role_kind {ObjectKind}
role_kind(A) ::= ROLE. { A = OBJECT_ROLE; }
role_kind(A) ::= USER. { A = OBJECT_USER; }

statement ::= CREATE role_kind(K) if_not_exists ID(N) role_options. {
    ast_object_statement(parser, STATEMENT_CREATE_ROLE, K, ast_name(N));
}
statement ::= ALTER role_kind(K) ID(N) role_options. {
    ast_object_statement(parser, STATEMENT_ALTER_ROLE, K, ast_name(N));
}
role_options ::= .
role_options ::= role_options WITH.
role_options ::= role_options ID(T). { ast_role_flag(parser, T); }
role_options ::= role_options ID(T) STRING(P). { ast_role_password(parser, T, P.text); }
role_options ::= role_options ID(T) NULL. { ast_role_password(parser, T, ""); }
role_options ::= role_options IN ROLE words(W). { STATEMENT->granted = W; }

statement ::= ALTER role_kind ID(N) SET DEFAULT ROLE ID(R). {
    ast_default_role(parser, ast_name(N), R);
}
statement ::= SET DEFAULT ROLE ID(R). { ast_default_role(parser, NO_NAME, R); }
statement ::= USE ROLE(T) ID(R). { STATEMENT->kind = STATEMENT_SET; ast_set(parser, T, R.text); }
assignment ::= ROLE(T) ID|STRING(R). { ast_set(parser, T, R.text); }
assignment ::= ROLE(T) EQUALS|TO ID|STRING(R). { ast_set(parser, T, R.text); }
assignment ::= ROLE(T) EQUALS|TO DEFAULT. { ast_set(parser, T, NULL); }

statement ::= CREATE API_TOKEN ID(N) with. {
    ast_object_statement(parser, STATEMENT_CREATE_API_TOKEN, OBJECT_API_TOKEN, ast_name(N));
}
statement ::= DROP dropped_roles. { STATEMENT->kind = STATEMENT_DROP_ROLE; }
dropped_roles ::= role_kind(K) if_exists words(W). { ast_securables(parser, K, W); }
dropped_roles ::= API_TOKEN if_exists words(W). { ast_securables(parser, OBJECT_API_TOKEN, W); }
statement ::= DESCRIBE role_kind(K) ID(N). {
    ast_object_statement(parser, STATEMENT_DESCRIBE, K, ast_name(N));
}

statement ::= GRANT privileges(P) ON securables TO grantees grant_option. {
    ast_grant(parser, STATEMENT_GRANT, P);
}
statement ::= REVOKE revoked(P) ON securables FROM grantees behaviour. {
    ast_grant(parser, STATEMENT_REVOKE, P);
}
statement ::= GRANT granted_roles(R) TO grantees. { ast_grant(parser, STATEMENT_GRANT_ROLE, R); }
statement ::= REVOKE granted_roles(R) FROM grantees behaviour. {
    ast_grant(parser, STATEMENT_REVOKE_ROLE, R);
}
statement ::= ALTER owned OWNER TO grantee. { STATEMENT->kind = STATEMENT_SET_OWNER; }
statement ::= REASSIGN_OWNED words(W) TO grantee. {
    ast_statement(parser, STATEMENT_REASSIGN_OWNED, NO_NAME)->names = W;
}
grant_option ::= .
grant_option ::= WITH_GRANT_OPTION. { STATEMENT->grant_option = true; }

%type privilege {Name}
privilege(A) ::= ID|SELECT(T). { A = ast_name(T); }
privilege(A) ::= ALL(T). { A = ast_name(T); }
privilege(A) ::= ALL(T) ID(W). {
    A = ast_name(T);
    if (!token_is(W, "privileges"))
        parser_fail_syntax(parser, W);
}
privilege(A) ::= ID|SELECT(T) OPEN words CLOSE_PAREN. {
    A = ast_name(T);
    parser_refuse(parser, T.position, "a privilege on columns");
}
%type privileges {Names}
privileges(A) ::= privilege(P). { A = (Names){0}; PUSH(A, P); }
privileges(A) ::= privileges(A) COMMA privilege(P). { PUSH(A, P); }
%type revoked {Names}
revoked(A) ::= privileges(A).
revoked(A) ::= GRANT_OPTION_FOR privileges(P). { A = P; STATEMENT->grant_option = true; }
%type granted_roles {Names}
granted_roles(A) ::= privileges(A).
granted_roles(A) ::= ROLE words(W). { A = W; }

grantees ::= grantee.
grantees ::= grantees COMMA grantee.
grantee ::= ID(T). { PUSH(STATEMENT->roles, ast_name(T)); }
grantee ::= role_kind ID(T). { PUSH(STATEMENT->roles, ast_name(T)); }

owned ::= any_relation(K) names(N). { ast_securables(parser, K, N); }
owned ::= container(K) names(N). { ast_securables(parser, K, N); }
owned ::= schema_object(K) names(N). { ast_securables(parser, K, N); }
owned ::= function(N). { ast_securable(parser, OBJECT_FUNCTION, N); }
owned ::= QUERY query_name(N). { ast_securable(parser, OBJECT_QUERY, N); }
owned ::= ENTITY entity. { ast_securable(parser, OBJECT_ENTITY, STATEMENT->name); }
securables ::= owned.
securables ::= names(N). { ast_securables(parser, OBJECT_RELATION, N); }
securables ::= ORGANIZATION(T). { ast_securable(parser, OBJECT_ORGANIZATION, ast_name(T)); }
securables ::= ALL ID(T) IN SCHEMA names(N). { ast_all_in_schemas(parser, T, N); }

// Listings

statement ::= LIST ID(T) with. { ast_list_objects(parser, T, OBJECT_RELATION, NO_NAME); }
statement ::= SHOW ID(T) with_list. { ast_list_objects(parser, T, OBJECT_RELATION, NO_NAME); }
statement ::= LIST ID(T) IN container(K) name(N) with. { ast_list_objects(parser, T, K, N); }
statement ::= SHOW ID(T) IN container(K) name(N) with. { ast_list_objects(parser, T, K, N); }
statement ::= LIST ID(T) IN key(N) in_store. {
    ast_list_objects(parser, T, OBJECT_ENTITY, ast_name(N));
}

statement ::= DESCRIBE described(N). {
    ast_object_statement(parser, STATEMENT_DESCRIBE, OBJECT_RELATION, N);
}
statement ::= DESCRIBE any_relation(K) described(N). {
    ast_object_statement(parser, STATEMENT_DESCRIBE, K, N);
}
statement ::= DESCRIBE STORE name(N). {
    ast_object_statement(parser, STATEMENT_DESCRIBE, OBJECT_STORE, N);
}
statement ::= DESCRIBE SCHEMA_REGISTRY name(N). {
    ast_object_statement(parser, STATEMENT_DESCRIBE, OBJECT_SCHEMA_REGISTRY, N);
}
statement ::= DESCRIBE ENTITY entity. { STATEMENT->kind = STATEMENT_DESCRIBE; }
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

// Entities

entity ::= key(N) in_store. { STATEMENT->object = OBJECT_ENTITY; STATEMENT->name = ast_name(N); }
in_store ::= .
in_store ::= IN STORE ID(T). { STATEMENT->store = T.text; }

statement ::= CREATE ENTITY if_not_exists entity with. { STATEMENT->kind = STATEMENT_CREATE_ENTITY; }
statement ::= UPDATE_ENTITY entity with_list. { STATEMENT->kind = STATEMENT_UPDATE_ENTITY; }
statement ::= DROP ENTITY if_exists entity. { STATEMENT->kind = STATEMENT_DROP_ENTITY; }
statement ::= PRINT_ENTITY entity with print_limit. { STATEMENT->kind = STATEMENT_PRINT_ENTITY; }
print_limit ::= . { STATEMENT->count = FETCH_ALL; }
print_limit ::= LIMIT NUMBER(T). { STATEMENT->count = ast_integer(parser, T, INT32_MAX); }

statement ::= INSERT_ENTITY entity record with. { STATEMENT->kind = STATEMENT_INSERT_ENTITY; }
record ::= record_value.
record ::= record_value record_key.
record ::= record_key record_value.
record_value ::= VALUE bytes(B). { STATEMENT->record_value = B; }
record_key ::= ID(T) bytes(B). {
    if (!token_is(T, "key"))
        parser_fail_syntax(parser, T);
    STATEMENT->record_key = B;
}
%type bytes {Slice}
bytes(A) ::= OPEN STRING(T) CLOSE_PAREN. { A = slice_of(T.text); }
bytes(A) ::= OPEN NULL CLOSE_PAREN. { A = (Slice){0}; }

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
statement ::= ALTER QUERY query_name(N) ADD TAG changes(P). {
    ast_object_statement(parser, STATEMENT_TAG_QUERY, OBJECT_QUERY, N)->properties = P;
}
statement ::= FLUSH. { STATEMENT->kind = STATEMENT_FLUSH; }

// Writes

planned ::= INSERT_INTO name(N) insert_alias inserted on_conflict returning. {
    ast_statement(parser, STATEMENT_INSERT, N);
}
insert_alias ::= .
insert_alias ::= AS ID(T). { STATEMENT->alias = T.text; }
inserted ::= inserted_rows.
inserted ::= OPEN words(W) CLOSE_PAREN inserted_rows. { STATEMENT->column_names = W; }
inserted ::= DEFAULT_VALUES(T). { STATEMENT->select = ast_default_values(parser, T); }
inserted_rows ::= query(Q). { STATEMENT->select = Q; }
inserted_rows ::= with_list query(Q). { STATEMENT->select = Q; }

on_conflict ::= .
on_conflict ::= ON_CONFLICT(T) column_list(C) DO_NOTHING. {
    STATEMENT->conflict = (OnConflict){CONFLICT_DO_NOTHING, C, T.position};
}
on_conflict ::= ON_CONFLICT(T) column_list(C) DO_UPDATE SET updates where(W). {
    STATEMENT->conflict = (OnConflict){CONFLICT_DO_UPDATE, C, T.position};
    STATEMENT->where = W;
}
returning ::= .
returning ::= RETURNING items(I). { STATEMENT->returning = I; }

planned ::= UPDATE name(N) target_alias SET updates from(F) where(W) returning. {
    ast_statement(parser, STATEMENT_UPDATE, N)->from = F;
    STATEMENT->where = W;
}
planned ::= DELETE FROM name(N) target_alias using(F) where(W) returning. {
    ast_statement(parser, STATEMENT_DELETE, N)->from = F;
    STATEMENT->where = W;
}
target_alias ::= insert_alias.
target_alias ::= ID(T). { STATEMENT->alias = T.text; }
updates ::= update.
updates ::= updates COMMA update.
update ::= ID(T) EQUALS expr(E). { PUSH(STATEMENT->assignments, (AstAssignment){ast_name(T), E}); }
update ::= OPEN words(W) CLOSE_PAREN EQUALS expr(E). { ast_assign_row(parser, W, E); }
%type using {From *}
using(A) ::= . { A = NULL; }
using(A) ::= USING sources(S). { A = S; }

statement ::= TRUNCATE names(N). { ast_truncate(parser, N); }
statement ::= TRUNCATE any_relation names(N). { ast_truncate(parser, N); }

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
statement ::= SAVEPOINT ID(N). { ast_statement(parser, STATEMENT_SAVEPOINT, ast_name(N)); }
statement ::= RELEASE savepoint(N). { ast_statement(parser, STATEMENT_RELEASE, N); }
statement ::= ROLLBACK work TO savepoint(N). { ast_statement(parser, STATEMENT_ROLLBACK_TO, N); }
%type savepoint {Name}
savepoint(A) ::= ID(T). { A = ast_name(T); }
savepoint(A) ::= SAVEPOINT ID(T). { A = ast_name(T); }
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
assignment ::= SCHEMA(T) STRING(V). { ast_set_named(parser, T, "search_path", V.text); }
assignment ::= TIME_ZONE INTERVAL STRING(V). { ast_set_zone_offset(parser, V); }
assignment ::= TIME_ZONE INTERVAL STRING(V) UNIT TO UNIT. { ast_set_zone_offset(parser, V); }
assignment ::= ID(T) STRING(V). { ast_set_names(parser, T, V); }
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

statement ::= FETCH|MOVE(T) direction(C) from_or_in ID(N) with. {
    StatementKind kind = T.kind == TOKEN_MOVE ? STATEMENT_MOVE : STATEMENT_FETCH;
    ast_statement(parser, kind, ast_name(N))->count = C;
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

%type parameter_types {FieldTypes}
parameter_types(A) ::= . { A = (FieldTypes){0}; }
parameter_types(A) ::= OPEN types(L) CLOSE_PAREN. { A = L; }
%type types {FieldTypes}
types(A) ::= type(Y). { A = (FieldTypes){0}; PUSH(A, (Column){.type = Y}); }
types(A) ::= types(A) COMMA type(Y). { PUSH(A, (Column){.type = Y}); }
statement ::= EXECUTE ID(N). { ast_statement(parser, STATEMENT_EXECUTE, ast_name(N)); }
statement ::= EXECUTE ID(N) OPEN exprs(L) CLOSE_PAREN. {
    ast_statement(parser, STATEMENT_EXECUTE, ast_name(N))->arguments = L;
}

statement ::= DISCARD ALL. { STATEMENT->kind = STATEMENT_DISCARD; }
statement ::= DISCARD ID(T). { ast_discard(parser, T); }
statement ::= UNLISTEN ID|STAR. { STATEMENT->kind = STATEMENT_UNLISTEN; }

// SELECT

planned ::= query(Q). { ast_statement(parser, STATEMENT_SELECT, NO_NAME)->select = Q; }

%type query {Select *}
query(A) ::= unbracketed(A).
query(A) ::= bracketed(Q). { A = ast_bracketed(parser, Q); }

%type bracketed {Select *}
bracketed(A) ::= OPEN unbracketed(Q) CLOSE_PAREN. { A = Q; }
bracketed(A) ::= OPEN bracketed(Q) CLOSE_PAREN. { A = Q; }

%type unbracketed {Select *}
unbracketed(A) ::= body(A).
unbracketed(A) ::= with_tables(C) body(B). { A = B; A->common_tables = C; }
unbracketed(A) ::= with_tables(C) bracketed(B). {
    A = ast_bracketed(parser, B);
    A->common_tables = C;
}
unbracketed(A) ::= query(A) ORDER_BY(T) order_items(O). { ast_order_by(parser, A, T, O); }
unbracketed(A) ::= query(A) LIMIT ALL.
unbracketed(A) ::= query(A) LIMIT(T) expr(E). { ast_bound(parser, &A->limit, T, E); }
unbracketed(A) ::= query(A) OFFSET(T) expr(E). { ast_bound(parser, &A->offset, T, E); }
unbracketed(A) ::= query(A) OFFSET(T) expr(E) ROWS. { ast_bound(parser, &A->offset, T, E); }
unbracketed(A) ::= query(A) FETCH(T) FIRST|NEXT fetched(E) ROWS ONLY. {
    ast_bound(parser, &A->limit, T, E);
}
unbracketed(A) ::= query(A) EMIT_CHANGES(T). { ast_emit(parser, A, T, EMIT_CLAUSE_CHANGES); }
unbracketed(A) ::= query(A) EMIT_FINAL(T). { ast_emit(parser, A, T, EMIT_CLAUSE_FINAL); }
unbracketed(A) ::= query(A) EMIT_SNAPSHOT(T). { ast_emit(parser, A, T, EMIT_CLAUSE_SNAPSHOT); }
unbracketed(A) ::= query(A) QUERY_WITH(T) property_list(P). { ast_query_with(parser, A, T, P); }
unbracketed(A) ::= query(A) PARTITION_BY(T) exprs(L). { ast_partition_by(parser, A, T, L); }

%type fetched {Ast *}
fetched(A) ::= operand(A).
fetched(A) ::= . { A = ast_leaf(parser, AST_NUMBER, (Token){.text = "1"}); }

%type with_tables {CommonTables}
with_tables(A) ::= WITH common_tables(C). { A = C; }
with_tables(A) ::= WITH_RECURSIVE common_tables(C). {
    A = C;
    for (size_t i = 0; i < A.count; i++)
        A.items[i].may_recurse = true;
}
%type common_tables {CommonTables}
common_tables(A) ::= common_table(C). { A = (CommonTables){0}; PUSH(A, *C); }
common_tables(A) ::= common_tables(A) COMMA common_table(C). { PUSH(A, *C); }
%type common_table {CommonTable *}
common_table(A) ::= ID(N) column_list(C) AS materialized bracketed(Q). {
    A = ARENA_NEW(parser->arena, CommonTable);
    *A = (CommonTable){{N.text, C}, Q, N.position};
}
// Only a hint, which the planner does without.
materialized ::= .
materialized ::= not MATERIALIZED.

%type arm {Select *}
arm(A) ::= body(A).
arm(A) ::= bracketed(A).

%type body {Select *}
body(A) ::= arm(A) UNION|EXCEPT(T) all(L) by_name(N) arm(R). {
    A = ast_set_operation(parser, A, T, L, N, R);
}
body(A) ::= arm(A) INTERSECT(T) all(L) by_name(N) arm(R). {
    A = ast_set_operation(parser, A, T, L, N, R);
}
body(A) ::= VALUES(T) rows(R). { A = ast_select(parser, T.position); A->values = R; }
body(A) ::= select(A) FROM sources(F) where(W). { // No columns, as in EXISTS (SELECT FROM t).
    A->from = F;
    A->where = W;
}
body(A) ::= select(A) items(I) from(F) where(W) group_by(G) having(H) named_windows(N). {
    A->items = I;
    A->from = F;
    A->where = W;
    A->group_by = G;
    A->having = H;
    ast_name_windows(parser, A, N);
}

%type select {Select *}
select(A) ::= SELECT(T) distinct(D). { A = ast_select(parser, T.position); A->distinct = D; }
select(A) ::= SELECT(T) DISTINCT ON OPEN exprs(L) CLOSE_PAREN. {
    A = ast_select(parser, T.position);
    A->distinct_on = L;
}

%type all {bool}
all(A) ::= . { A = false; }
all(A) ::= DISTINCT. { A = false; }
all(A) ::= ALL. { A = true; }

%type by_name {bool}
by_name(A) ::= . { A = false; }
by_name(A) ::= BY_NAME. { A = true; }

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
item(A) ::= operand(E) DOT STAR(T). {
    A = (SelectItem){ast_node(parser, AST_STAR, T, ARGS(E, NULL, NULL))};
}

%type where {Ast *}
where(A) ::= . { A = NULL; }
where(A) ::= WHERE expr(E). { A = E; }
%type having {Ast *}
having(A) ::= . { A = NULL; }
having(A) ::= HAVING expr(E). { A = E; }

%type group_by {AstList}
group_by(A) ::= . { A = NO_ARGS; }
group_by(A) ::= GROUP_BY groups(L). { A = L; }
%type groups {AstList}
groups(A) ::= group(E). { A = ARGS(E, NULL, NULL); }
groups(A) ::= groups(A) COMMA group(E). { A = ast_list(parser, A, E); }
%type group {Ast *}
group(A) ::= expr(A).
group(A) ::= OPEN(T) CLOSE_PAREN. { A = ast_row(parser, T, NO_ARGS); }
group(A) ::= GROUPING_SETS(T) OPEN groups(L) CLOSE_PAREN. {
    A = ast_node(parser, AST_GROUPING_SETS, T, L);
}
group(A) ::= ROLLUP(T) OPEN exprs(L) CLOSE_PAREN. {
    A = ast_node(parser, token_is(T, "cube") ? AST_CUBE : AST_ROLLUP, T, L);
}

%type partition_by {AstList}
partition_by(A) ::= . { A = NO_ARGS; }
partition_by(A) ::= PARTITION_BY exprs(L). { A = L; }
%type order_by {OrderItems}
order_by(A) ::= . { A = (OrderItems){0}; }
order_by(A) ::= ORDER_BY order_items(O). { A = O; }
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

// FROM

%type from {From *}
from(A) ::= . { A = NULL; }
from(A) ::= FROM sources(S). { A = S; }
%type sources {From *}
sources(A) ::= joined(A).
sources(A) ::= sources(A) COMMA(T) joined(R). { A = ast_from_join(parser, A, T, R); }

%type joined {From *}
joined(A) ::= source(A).
joined(A) ::= joined(A) CROSS_JOIN(T) source(R). { A = ast_from_join(parser, A, T, R); }
joined(A) ::= joined(A) NATURAL JOIN|KIND_OF_JOIN(T) source(R) within(W). {
    A = ast_from_join(parser, A, T, R);
    A->join.natural = true;
    A->join.within = W;
}
joined(A) ::= join(A) within(W) ON expr(E). { A->join.within = W; A->join.on = E; }
joined(A) ::= join(A) within(W) USING OPEN words(C) CLOSE_PAREN. {
    A->join.within = W;
    A->join.using = C;
}

%type join {From *}
join(A) ::= joined(A) JOIN|KIND_OF_JOIN(T) joined(R). { A = ast_from_join(parser, A, T, R); }
join(A) ::= joined(A) JOIN|KIND_OF_JOIN(T) name(N) AS_OF operand(E) alias(L) source_properties(P). {
    A = ast_from_join(parser, A, T, ast_source(parser, ast_from_relation(parser, N), L, P));
    A->join.as_of = E;
}
%type within {Ast *}
within(A) ::= . [GREEDY] { A = NULL; }
within(A) ::= WITHIN duration(E). { A = E; }
%type duration {Ast *}
duration(A) ::= operand(A).
duration(A) ::= NUMBER(N) UNIT(U). { A = ast_interval(parser, N, U.text); }

%type source {From *}
source(A) ::= table(A) alias(L) source_properties(P). { ast_source(parser, A, L, P); }
%type alias {Alias}
alias(A) ::= . { A = (Alias){0}; }
alias(A) ::= ID(T) column_list(C). { A = (Alias){T.text, C}; }
alias(A) ::= AS ID(T) column_list(C). { A = (Alias){T.text, C}; }
%type source_properties {Properties}
source_properties(A) ::= . { A = (Properties){0}; }
source_properties(A) ::= WITH_LIST property_list(P). { A = P; }

%type table {From *}
table(A) ::= name(N). { A = ast_from_relation(parser, N); }
table(A) ::= OPEN joined(J) CLOSE_PAREN. { A = J; }
table(A) ::= derived(A).
table(A) ::= LATERAL derived(D). { A = D; A->lateral = true; }
table(A) ::= window_call(A) CLOSE_PAREN. { ast_check_window_call(parser, A); }
table(A) ::= source(A) MATCH_RECOGNIZE(T) OPEN match(M) CLOSE_PAREN. {
    A = ast_from_match(parser, A, T, M);
}

table(A) ::= link(A) CLOSE_PAREN.
table(A) ::= link(A) USING OPEN words(W) CLOSE_PAREN CLOSE_PAREN. { A->link.using = W; }
%type link {From *}
link(A) ::= LINK(T) OPEN source(F) OPERATOR|BAR(O) source(S). {
    A = ast_from_link(parser, T, F);
    ast_link_input(parser, A, O, S);
}
link(A) ::= link(A) OPERATOR|BAR(O) source(S). { ast_link_input(parser, A, O, S); }

%type derived {From *}
derived(A) ::= bracketed(Q). [GREEDY] { A = ast_from_subquery(parser, Q); }
derived(A) ::= table_function(A).
derived(A) ::= table_function(A) WITH_ORDINALITY. { A->ordinality = true; }
%type table_function {From *}
table_function(A) ::= table_function_name(N) CLOSE_PAREN. {
    A = ast_from_function(parser, N, NO_ARGS);
}
table_function(A) ::= table_function_name(N) exprs(L) CLOSE_PAREN. {
    A = ast_from_function(parser, N, L);
}
table(A) ::= table_function_name(N) TABLE(T) source(S) CLOSE_PAREN. {
    A = ast_from_processor(parser, N, T, S);
}
%type table_function_name {Name}
table_function_name(A) ::= name(A) OPEN. { ast_check_function(parser, A); }

%type window_call {From *}
window_call(A) ::= WINDOW_CALL(T) OPEN optional_table source(S) partition_by_one(E). {
    A = ast_window_call(parser, T, S, E);
}
window_call(A) ::= window_call(A) COMMA PARTITION_BY expr(E). {
    ast_window_partition(parser, A, E);
}
window_call(A) ::= window_call(A) COMMA WINDOW_WORD(T) duration(E). {
    ast_window_duration(parser, A, T, E);
}
window_call(A) ::= window_call(A) COMMA duration(E). { ast_window_argument(parser, A, E); }
window_call(A) ::= window_call(A) COMMA WINDOW_WORD(T). {
    ast_window_argument(parser, A, ast_column(parser, ast_name(T)));
}
optional_table ::= .
optional_table ::= TABLE.
%type partition_by_one {Ast *}
partition_by_one(A) ::= . { A = NULL; }
partition_by_one(A) ::= PARTITION_BY expr(E). { A = E; }

// MATCH_RECOGNIZE

%type match {AstMatch *}
match(A) ::= match_head(A) PATTERN OPEN pattern(P) CLOSE_PAREN within(W) definitions(D). {
    A->pattern = P;
    A->within = W;
    A->definitions = D;
}
%type match_head {AstMatch *}
match_head(A) ::= match_rows(A).
match_head(A) ::= match_rows(A) SKIP(T). { ast_match_skip(A, T, NO_NAME); }
match_head(A) ::= match_rows(A) SKIP_TO(T) ID(V). { ast_match_skip(A, T, ast_name(V)); }
%type match_rows {AstMatch *}
match_rows(A) ::= match_measures(A).
match_rows(A) ::= match_measures(A) PER_MATCH(T). {
    A->all_rows = token_is(T, "all rows per match");
}
%type match_measures {AstMatch *}
match_measures(A) ::= partition_by(P) order_by(O) measures(M). {
    A = ARENA_NEW(parser->arena, AstMatch);
    *A = (AstMatch){.partition_by = P, .order_by = O, .measures = M};
}
%type measures {SelectItems}
measures(A) ::= . { A = (SelectItems){0}; }
measures(A) ::= MEASURES items(I). { A = I; ast_check_measures(parser, I); }

%type definitions {AstDefinitions}
definitions(A) ::= . { A = (AstDefinitions){0}; }
definitions(A) ::= DEFINE defined(D). { A = D; }
%type defined {AstDefinitions}
defined(A) ::= ID(V) AS expr(E). {
    A = (AstDefinitions){0};
    PUSH(A, (AstDefinition){ast_name(V), E});
}
defined(A) ::= defined(A) COMMA ID(V) AS expr(E). { PUSH(A, (AstDefinition){ast_name(V), E}); }

%type pattern {AstPattern *}
pattern(A) ::= sequence(A).
pattern(A) ::= pattern(A) BAR sequence(R). {
    A = ast_pattern_join(parser, AST_PATTERN_ALTERNATION, A, R);
}
%type sequence {AstPattern *}
sequence(A) ::= factor(A).
sequence(A) ::= sequence(A) factor(R). { A = ast_pattern_join(parser, AST_PATTERN_SEQUENCE, A, R); }
%type factor {AstPattern *}
factor(A) ::= term(A).
factor(A) ::= repeat(A).
factor(A) ::= repeat(A) QUESTION. { A->reluctant = true; }
%type term {AstPattern *}
term(A) ::= ID(T). { A = ast_pattern_variable(parser, T); }
term(A) ::= CARET(T). {
    A = ast_pattern_variable(parser, T);
    parser_refuse(parser, T.position, "an anchor in a pattern");
}
term(A) ::= OPEN pattern(P) CLOSE_PAREN. { A = P; }
%type repeat {AstPattern *}
repeat(A) ::= term(A) STAR. { A = ast_pattern_repeat(parser, A, 0, AST_REPEAT_UNBOUNDED); }
repeat(A) ::= term(A) PLUS. { A = ast_pattern_repeat(parser, A, 1, AST_REPEAT_UNBOUNDED); }
repeat(A) ::= term(A) QUESTION. { A = ast_pattern_repeat(parser, A, 0, 1); }
repeat(A) ::= term(A) OPEN_BRACE times(N) CLOSE_BRACE. { A = ast_pattern_repeat(parser, A, N, N); }
repeat(A) ::= term(A) OPEN_BRACE limit(L) COMMA limit(H) CLOSE_BRACE. {
    A = ast_pattern_repeat(parser, A, MAX(L, 0), H);
}
%type times {int}
times(A) ::= NUMBER(T). { A = (int)ast_integer(parser, T, INT32_MAX); }
%type limit {int}
limit(A) ::= . { A = AST_REPEAT_UNBOUNDED; }
limit(A) ::= times(A).

// OVER

%type named_windows {NamedWindows}
named_windows(A) ::= . { A = (NamedWindows){0}; }
named_windows(A) ::= WINDOW windows(W). { A = W; }
%type windows {NamedWindows}
windows(A) ::= ID(T) AS window(W). { A = ast_define_window(parser, (NamedWindows){0}, T, W); }
windows(A) ::= windows(A) COMMA ID(T) AS window(W). { A = ast_define_window(parser, A, T, W); }

%type over {AstWindow *}
over(A) ::= . { A = NULL; }
over(A) ::= OVER ID(T). { A = ast_window_reference(parser, T); }
over(A) ::= OVER window(W). { A = W; }
%type window {AstWindow *}
window(A) ::= unframed(A) CLOSE_PAREN.
window(A) ::= unframed(A) ROWS|RANGE(T) bound(S) CLOSE_PAREN. {
    ast_frame(parser, A, T, S, (AstBound){AST_CURRENT_ROW, NULL, S.position});
}
window(A) ::= unframed(A) ROWS|RANGE(T) BETWEEN bound(S) AND bound(E) CLOSE_PAREN. {
    ast_frame(parser, A, T, S, E);
}
%type unframed {AstWindow *}
unframed(A) ::= OPEN(T) partition_by(P) order_by(O). { A = ast_window(parser, T, NULL, P, O); }
unframed(A) ::= OPEN(T) ID(B) partition_by(P) order_by(O). {
    A = ast_window(parser, T, B.text, P, O);
}
%type bound {AstBound}
bound(A) ::= UNBOUNDED_PRECEDING(T). { A = (AstBound){AST_UNBOUNDED_PRECEDING, NULL, T.position}; }
bound(A) ::= duration(E) PRECEDING. { A = (AstBound){AST_PRECEDING, E, E->position}; }
bound(A) ::= CURRENT_ROW(T). { A = (AstBound){AST_CURRENT_ROW, NULL, T.position}; }
bound(A) ::= duration(E) FOLLOWING. { A = (AstBound){AST_FOLLOWING, E, E->position}; }
bound(A) ::= UNBOUNDED_FOLLOWING(T). { A = (AstBound){AST_UNBOUNDED_FOLLOWING, NULL, T.position}; }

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
expr(A) ::= expr(A) EQUALS|COMPARE(T) expr(R). {
    // Without compressed tables, lemon reduces where %nonassoc asks for an error.
    if (parser->current.kind == TOKEN_EQUALS || parser->current.kind == TOKEN_COMPARE)
        parser_fail_syntax(parser, parser->current);
    A = ast_operator(parser, T, A, R);
}
expr(A) ::= expr(A) EQUALS|COMPARE(T) ANY|ALL(Q) quantified(R). {
    A = ast_quantified(parser, T, Q.kind == TOKEN_ALL, A, R);
}
expr(A) ::= expr(A) ISNULL|NOTNULL(T). { A = ast_null_test(parser, T, T.kind == TOKEN_NOTNULL, A); }
expr(A) ::= expr(A) IS(T) not(N) NULL|UNKNOWN. { A = ast_null_test(parser, T, N, A); }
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
expr(A) ::= operand(X) not(N) IN(T) subquery(Q). {
    T.text = "=";
    A = ast_not(parser, N, ast_quantified(parser, T, false, X, Q));
}
expr(A) ::= operand(X) not(N) LIKE(T) operand(P) escape(E). {
    A = ast_not(parser, N, ast_test(parser, T, T.text, ARGS(X, P, E)));
}
expr(A) ::= operand(X) not(N) LIKE(T) ANY|ALL(Q) quantified(R). {
    A = ast_not(parser, N, ast_quantified(parser, T, (Q.kind == TOKEN_ALL) != N, X, R));
}
%type subquery {Ast *}
subquery(A) ::= bracketed(Q). [GREEDY] {
    A = ast_subquery(parser, AST_SCALAR_SUBQUERY, Q->position, Q);
}
// A subquery that gives an array needs a cast to be taken as one, as in PostgreSQL.
%type quantified {Ast *}
quantified(A) ::= subquery(A).
quantified(A) ::= OPEN expr(E) CLOSE_PAREN. { A = E; }
%type escape {Ast *}
escape(A) ::= . { A = NULL; }
escape(A) ::= ESCAPE operand(E). { A = E; }

// Operands

%type operand {Ast *}
operand(A) ::= operand(A) OPERATOR|TILDE|BAR|ARROW(T) operand(R). {
    A = ast_operator(parser, T, A, R);
}
operand(A) ::= operand(A) OPERATOR|TILDE|BAR|ARROW(T) ANY|ALL(Q) quantified(R). {
    A = ast_quantified(parser, T, Q.kind == TOKEN_ALL, A, R);
}
operand(A) ::= operand(A) named_operator(T) operand(R). [NAMED_OPERATOR] {
    A = ast_operator(parser, T, A, R);
}
operand(A) ::= operand(A) named_operator(T) ANY|ALL(Q) quantified(R). {
    A = ast_quantified(parser, T, Q.kind == TOKEN_ALL, A, R);
}
operand(A) ::= operand(A) COLLATE name(N). [GREEDY] { ast_check_collation(parser, N); }
operand(A) ::= operand(A) QUESTION(T) operand(R). { A = ast_operator(parser, T, A, R); }
// Two tokens, since a pattern may have them too.
operand(A) ::= operand(A) QUESTION(T) BAR operand(R). {
    A = ast_test(parser, T, "?|", ARGS(A, R, NULL));
}
operand(A) ::= operand(A) PLUS|MINUS(T) operand(R). { A = ast_operator(parser, T, A, R); }
operand(A) ::= operand(A) STAR|DIVIDE(T) operand(R). { A = ast_operator(parser, T, A, R); }
operand(A) ::= operand(A) CARET(T) operand(R). { A = ast_operator(parser, T, A, R); }
operand(A) ::= operand(A) AT_TIME_ZONE(T) operand(Z). {
    A = ast_special_call(parser, T, "timezone", ARGS(Z, A, NULL));
}
operand(A) ::= TILDE(T) operand(E). { A = ast_operator(parser, T, E, NULL); }
operand(A) ::= PLUS(T) operand(E). [SIGN] { A = ast_operator(parser, T, E, NULL); }
operand(A) ::= MINUS(T) operand(E). [SIGN] { A = ast_negate(parser, T, E); }
operand(A) ::= operand(A) TYPECAST(T) type_or_domain(Y). {
    A = ast_written_cast(parser, T.position, A, Y);
}
operand(A) ::= OPEN expr(E) CLOSE_PAREN. { A = E; }
operand(A) ::= OPEN(T) expr(E) COMMA exprs(L) CLOSE_PAREN. {
    A = ast_row(parser, T, ast_prepend(parser, E, L));
}
operand(A) ::= subquery(A).
operand(A) ::= EXISTS(T) bracketed(Q). { A = ast_subquery(parser, AST_EXISTS, T.position, Q); }
operand(A) ::= ARRAY(T) bracketed(Q). {
    A = ast_subquery(parser, AST_ARRAY_SUBQUERY, T.position, Q);
}

%type named_operator {Token}
named_operator(A) ::= NAMED_OPERATOR OPEN symbol(T) CLOSE_PAREN. { A = T; }
named_operator(A) ::= NAMED_OPERATOR OPEN ID(S) DOT symbol(T) CLOSE_PAREN. {
    ast_check_operator(parser, S, T);
    A = T;
}
%type symbol {Token}
symbol(A) ::= OPERATOR|TILDE|BAR|ARROW|QUESTION|EQUALS|COMPARE|PLUS|MINUS|STAR|DIVIDE|CARET(A).

operand(A) ::= name(N). [GREEDY] { A = ast_column(parser, N); }
operand(A) ::= NULL(T). { A = ast_leaf(parser, AST_NULL, T); }
operand(A) ::= TRUE|FALSE(T). { A = ast_leaf(parser, AST_BOOLEAN, T); }
operand(A) ::= NUMBER(T). { A = ast_leaf(parser, AST_NUMBER, T); }
operand(A) ::= STRING(T). { A = ast_leaf(parser, AST_STRING, T); }
operand(A) ::= PARAMETER(T). { A = ast_leaf(parser, AST_PARAMETER, T); }
operand(A) ::= name(N) zone(Z) STRING(T). { A = ast_typed_literal(parser, N, NO_ARGS, Z, T); }
operand(A) ::= INTERVAL STRING(T). { A = ast_interval(parser, T, NULL); }
operand(A) ::= INTERVAL STRING(T) UNIT(U). { A = ast_interval(parser, T, U.text); }
operand(A) ::= INTERVAL STRING(T) UNIT TO(R) UNIT. {
    A = ast_interval(parser, T, NULL);
    parser_refuse(parser, R.position, "an interval with a range of units");
}

operand(A) ::= CASE(T) optional_expr(X) whens(L) else(E) END. { A = ast_case(parser, T, X, L, E); }
%type optional_expr {Ast *}
optional_expr(A) ::= . { A = NULL; }
optional_expr(A) ::= expr(A).
%type whens {AstList}
whens(A) ::= WHEN expr(C) THEN expr(R). { A = ARGS(C, R, NULL); }
whens(A) ::= whens(A) WHEN expr(C) THEN expr(R). {
    A = ast_list(parser, ast_list(parser, A, C), R);
}
%type else {Ast *}
else(A) ::= . { A = NULL; }
else(A) ::= ELSE expr(E). { A = E; }

// Nested values

operand(A) ::= ROW(T) OPEN optional_exprs(L) CLOSE_PAREN. { A = ast_row(parser, T, L); }
operand(A) ::= ARRAY(T) array(E). { A = E; A->position = T.position; }
operand(A) ::= MAP(T) OPEN_BRACKET optional_exprs(L) CLOSE_BRACKET. {
    A = ast_constructor(parser, AST_MAP, T, L);
}
operand(A) ::= STRUCT(T) OPEN fields(L) CLOSE_PAREN. {
    A = ast_constructor(parser, AST_STRUCT, T, L);
}
%type optional_exprs {AstList}
optional_exprs(A) ::= . { A = NO_ARGS; }
optional_exprs(A) ::= exprs(A).
%type array {Ast *}
array(A) ::= OPEN_BRACKET(T) optional_exprs(L) CLOSE_BRACKET. { A = ast_array(parser, T, L); }
array(A) ::= OPEN_BRACKET(T) arrays(L) CLOSE_BRACKET. { A = ast_array(parser, T, L); }
%type arrays {AstList}
arrays(A) ::= array(E). { A = ARGS(E, NULL, NULL); }
arrays(A) ::= arrays(A) COMMA array(E). { A = ast_list(parser, A, E); }
%type fields {AstList}
fields(A) ::= label(N) ASSIGN expr(E). {
    A = ast_pair(parser, NO_ARGS, ast_leaf(parser, AST_STRING, N), E);
}
fields(A) ::= fields(A) COMMA label(N) ASSIGN expr(E). {
    A = ast_pair(parser, A, ast_leaf(parser, AST_STRING, N), E);
}

operand(A) ::= operand(A) DOT label(N). { A = ast_field(parser, A, N); }
operand(A) ::= operand(A) FIELD_ARROW(T) label(N). { A = ast_arrow(parser, A, T, N); }
operand(A) ::= operand(A) OPEN_BRACKET(T) expr(E) CLOSE_BRACKET. {
    A = ast_subscript(parser, A, T, E);
}
operand(A) ::= operand(A) OPEN_BRACKET(T) optional_expr(L) COLON optional_expr(H) CLOSE_BRACKET. {
    A = ast_slice(parser, A, T, L, H);
}

// Calls

operand(A) ::= call(A).
operand(A) ::= SEMANTICS(T) call(C). {
    A = C;
    A->semantics = token_is(T, "final") ? AST_FINAL : AST_RUNNING;
}
%type call {Ast *}
call(A) ::= plain_call(A) within_group(G) filter(F) nulls(N) over(W). {
    ast_call_clauses(parser, A, G, F, N, W);
}
%type plain_call {Ast *}
plain_call(A) ::= name(N) OPEN CLOSE_PAREN. { A = ast_call(parser, N, false, NO_ARGS); }
plain_call(A) ::= name(N) OPEN STAR CLOSE_PAREN. { A = ast_star_call(parser, N, false, NO_NAME); }
plain_call(A) ::= name(N) OPEN distinct(D) name(Q) DOT STAR CLOSE_PAREN. {
    A = ast_star_call(parser, N, D, Q);
}
plain_call(A) ::= name(N) OPEN distinct(D) exprs(L) nulls(I) order_by(O) CLOSE_PAREN. {
    A = ast_call(parser, N, D, L);
    A->ignores_nulls = I;
    A->order_by = O;
}
%type within_group {OrderItems}
within_group(A) ::= . { A = (OrderItems){0}; }
within_group(A) ::= WITHIN_GROUP OPEN ORDER_BY order_items(O) CLOSE_PAREN. { A = O; }
%type filter {Ast *}
filter(A) ::= . { A = NULL; }
filter(A) ::= FILTER OPEN WHERE expr(E) CLOSE_PAREN. { A = E; }
%type nulls {bool}
nulls(A) ::= . [GREEDY] { A = false; }
nulls(A) ::= NULL_TREATMENT(T). { A = token_is(T, "ignore nulls"); }

// The type of timestamp(3) '...' has been read as a call.
operand(A) ::= name(N) OPEN distinct(D) exprs(L) nulls(I) order_by(O) CLOSE_PAREN
               zone(Z) STRING(T). {
    if (D || I || O.count > 0)
        parser_fail_syntax(parser, T);
    A = ast_typed_literal(parser, N, L, Z, T);
}

operand(A) ::= JSON_PATH(T) OPEN exprs(L) json_clauses(C) CLOSE_PAREN. {
    A = ast_json_path(parser, T, L, C);
}
%type json_clauses {JsonClauses}
json_clauses(A) ::= . { A = (JsonClauses){0}; }
json_clauses(A) ::= json_clauses(A) RETURNING type(Y). { A.returning = Y; }
json_clauses(A) ::= json_clauses(A) WRAPPER(T). { A.wrapper = ast_json_wrapper(T); }
json_clauses(A) ::= json_clauses(A) NULL|ID(T) ON ID(E). { ast_json_behaviour(parser, &A, T, E); }
json_clauses(A) ::= json_clauses(A) DEFAULT(T). {
    parser_refuse(parser, T.position, "a DEFAULT for a JSON path");
}
operand(A) ::= JSON_ARRAY(T) OPEN optional_exprs(L) on_null(N) CLOSE_PAREN. {
    A = ast_json(parser, T, L, N);
}
operand(A) ::= JSON_OBJECT(T) OPEN optional_exprs(L) CLOSE_PAREN. {
    A = ast_json(parser, T, L, NULL);
}
operand(A) ::= JSON_OBJECT(T) OPEN members(L) on_null(N) CLOSE_PAREN. {
    A = ast_json(parser, T, L, N);
}
%type members {AstList}
members(A) ::= member_key(K) expr(E). { A = ast_pair(parser, NO_ARGS, K, E); }
members(A) ::= members(A) COMMA member_key(K) expr(E). { A = ast_pair(parser, A, K, E); }
%type member_key {Ast *}
member_key(A) ::= expr(A) VALUE|COLON.
member_key(A) ::= KEY expr(E) VALUE. { A = E; }
%type on_null {const char *}
on_null(A) ::= . { A = NULL; }
on_null(A) ::= ON_NULL(T). { A = T.text; }

operand(A) ::= CAST(T) OPEN expr(E) AS type_or_domain(Y) CLOSE_PAREN. {
    A = ast_written_cast(parser, T.position, E, Y);
    A->kind = token_is(T, "try_cast") ? AST_TRY_CAST : AST_CAST;
}
operand(A) ::= EXTRACT(T) OPEN ID|STRING(F) FROM expr(E) CLOSE_PAREN. {
    A = ast_special_call(parser, T, T.text, ARGS(ast_leaf(parser, AST_STRING, F), E, NULL));
}
operand(A) ::= POSITION(T) OPEN operand(N) IN operand(H) CLOSE_PAREN. {
    A = ast_special_call(parser, T, T.text, ARGS(N, H, NULL));
}
operand(A) ::= SUBSTRING(T) OPEN exprs(L) CLOSE_PAREN. {
    A = ast_special_call(parser, T, T.text, L);
}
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
operand(A) ::= TRIM(T) OPEN side(S) FROM exprs(L) CLOSE_PAREN. {
    A = ast_trim(parser, T, S, L, NULL);
}
operand(A) ::= TRIM(T) OPEN side(S) expr(C) FROM exprs(L) CLOSE_PAREN. {
    A = ast_trim(parser, T, S, L, C);
}
%type side {const char *}
side(A) ::= . { A = "both"; }
side(A) ::= TRIM_SIDE(T). { A = T.text; }

// Types

%type type {Type}
type(A) ::= type_or_domain(Y). { A = ast_built_in_type(parser, Y); }
%type type_or_domain {AstType}
type_or_domain(A) ::= name(N) zone(Z). { A = ast_type_or_domain(parser, N, NO_ARGS, Z); }
type_or_domain(A) ::= compound_type(Y). { A = (AstType){Y}; }
%type compound_type {Type}
compound_type(A) ::= name(N) OPEN modifiers(M) CLOSE_PAREN zone(Z). {
    A = ast_type(parser, N, M, Z);
}
compound_type(A) ::= type_or_domain(E) OPEN_BRACKET(T) CLOSE_BRACKET. {
    A = ast_array_type(parser, T, ast_built_in_type(parser, E));
}
compound_type(A) ::= ARRAY_TYPE(T) angle type(E) CLOSE_ANGLE. { A = ast_array_type(parser, T, E); }
compound_type(A) ::= MAP_TYPE(T) angle type(K) COMMA type(V) CLOSE_ANGLE. {
    A = ast_map_type(parser, T, K, V);
}
compound_type(A) ::= STRUCT_TYPE(T) angle field_types(F) CLOSE_ANGLE. {
    A = ast_struct_type(parser, T, F);
}
// While one is open, the parser reads each ">" by itself.
angle ::= COMPARE(T). { ast_open_angle(parser, T); }
%type field_types {FieldTypes}
field_types(A) ::= label(N) type(Y). { A = (FieldTypes){0}; PUSH(A, (Column){N.text, Y}); }
field_types(A) ::= field_types(A) COMMA label(N) type(Y). { PUSH(A, (Column){N.text, Y}); }
%type modifiers {AstList}
modifiers(A) ::= NUMBER(T). { A = ARGS(ast_leaf(parser, AST_NUMBER, T), NULL, NULL); }
modifiers(A) ::= modifiers(A) COMMA NUMBER(T). {
    A = ast_list(parser, A, ast_leaf(parser, AST_NUMBER, T));
}
%type zone {const char *}
zone(A) ::= . [GREEDY] { A = NULL; }
zone(A) ::= ZONE_SUFFIX(T). { A = T.text; }
