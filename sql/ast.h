/* Statements as they were written: nothing here has been looked up. All of it lives in the arena
 * given to the parser, which caps its depth, so passes may recurse. A position is a 1-based byte
 * in the script's text. */
#pragma once

#include "base/properties.h"
#include "types/type.h"

/* Both the parser and the planner give these. */
#define SQLSTATE_INVALID_FUNCTION_DEFINITION "42P13"
#define SQLSTATE_WINDOWING_ERROR "42P20"

/* Parts that were left out are NULL. */
typedef struct Name {
    const char *database, *schema, *name;
    int position;
    bool quoted; /* Its last part. */
} Name;

typedef List(Name) Names;

/* Whether a function's name has a schema that only users' functions can be in. */
bool ast_names_user_function(const Name *name);

typedef enum AstKind {
    AST_COLUMN, /* `name`, whose qualifiers are in `qualifier`. */
    AST_STAR,   /* `qualifier` may be absent. For (record).*, args[0]. */
    AST_NULL,
    AST_BOOLEAN, /* The literals and AST_PARAMETER have `text`. */
    AST_NUMBER,
    AST_STRING,
    AST_PARAMETER,
    AST_DEFAULT,
    AST_OPERATOR, /* The function `text`, which gives its column no name. */
    AST_CALL,     /* The function or aggregate `text`. */
    AST_CAST,     /* args[0] to `type`. */
    AST_AND,
    AST_OR,
    AST_CASE,        /* Pairs of condition and result; then the ELSE, if the count is odd. */
    AST_SIMPLE_CASE, /* The operand; then as AST_CASE, with values for conditions. */
    AST_BETWEEN,     /* The operand and both bounds. */
    AST_IS_TRUE,
    AST_TRY_CAST,
    AST_ASSIGN, /* Made by the planner: args[0], or DEFAULT, for the column `text` of `type`. */

    AST_ROW,    /* (a, b) and ROW(a); in GROUP BY also (). */
    AST_ARRAY,  /* The elements. */
    AST_MAP,    /* Pairs of key and value. */
    AST_STRUCT, /* Pairs of a field's name (AST_STRING) and its value. */
    AST_FIELD,  /* The field `text` of args[0]: (a).b. */
    AST_ARROW,  /* args[0] -> args[1], which is a field's name or else a column's. */
    AST_ANY,    /* args[0] `text` ANY (args[1]), over an array. */
    AST_ALL,

    /* These have a `subquery`. */
    AST_SCALAR_SUBQUERY,
    AST_EXISTS,
    AST_ARRAY_SUBQUERY,
    /* args `text` ANY (subquery), with several args for a row. IN is "=", and NOT IN is the
     * operator "not" around that. */
    AST_ANY_SUBQUERY,
    AST_ALL_SUBQUERY,

    AST_GROUPING, /* GROUPING(args). */
    /* Only in GROUP BY. An argument is an expression or an AST_ROW; in GROUPING SETS, also one of
     * these three. */
    AST_GROUPING_SETS,
    AST_ROLLUP,
    AST_CUBE,
} AstKind;

typedef struct Ast Ast;
typedef List(Ast *) AstList;
typedef struct Select Select;

typedef struct OrderItem {
    const Ast *expr;
    bool descending, nulls_first;
} OrderItem;

typedef List(OrderItem) OrderItems;

typedef enum AstFrameUnit {
    AST_FRAME_NONE, /* No frame was written; the bounds are those of the default one. */
    AST_FRAME_ROWS,
    AST_FRAME_RANGE,
    AST_FRAME_GROUPS,
} AstFrameUnit;

typedef enum AstBoundKind {
    AST_UNBOUNDED_PRECEDING,
    AST_PRECEDING,
    AST_CURRENT_ROW,
    AST_FOLLOWING,
    AST_UNBOUNDED_FOLLOWING,
} AstBoundKind;

typedef struct AstBound {
    AstBoundKind kind;
    const Ast *offset; /* `2 HOUR`, like every duration, is a string cast to INTERVAL. */
    int position;
} AstBound;

/* What follows OVER, with any named window put in place. The start's kind is not after the end's,
 * and neither is unbounded on the wrong side. */
typedef struct AstWindow {
    AstList partition_by;
    OrderItems order_by;
    AstFrameUnit unit;
    AstBound start, end;
    const char *base; /* The named window that it builds on; only the parser needs it. */
    bool borrows_partition, borrows_order; /* From that window, whose lists these then are. */
    int position;
} AstWindow;

typedef struct NamedWindow {
    const char *name;
    const AstWindow *window;
} NamedWindow;

typedef List(NamedWindow) NamedWindows;

typedef enum AstSemantics {
    AST_SEMANTICS_NONE,
    AST_RUNNING,
    AST_FINAL,
} AstSemantics;

/* An expression. */
struct Ast {
    AstKind kind;
    int position;
    int depth;
    bool distinct, star; /* f(DISTINCT x), f(*). */
    const char *text;
    const char *label; /* The name of its column, where the syntax gives one. */
    const Name *qualifier;
    Type type;
    AstList args;
    const Select *subquery;
    const Name *domain; /* What a cast names, if that is no built-in type. Then it has no `type`. */

    /* Of a call. */
    const Name *function_name; /* Only if it has a schema, which makes it a user's function. */
    const Ast *filter;
    OrderItems order_by; /* f(x ORDER BY y), or with `within_group`, f(x) WITHIN GROUP (...). */
    bool within_group;
    const AstWindow *over;
    bool ignores_nulls;
    AstSemantics semantics; /* RUNNING f(x) and FINAL f(x). For f(A.*), `star` and `qualifier`. */
};

/* Whether it is a row with fields, which comparisons and tests take one by one. */
bool ast_is_row(const Ast *ast);

typedef List(AstList) AstRows;

typedef struct SelectItem {
    const Ast *expr;
    const char *alias;
} SelectItem;

typedef List(SelectItem) SelectItems;

typedef enum AstPatternKind {
    AST_PATTERN_VARIABLE,
    AST_PATTERN_SEQUENCE,
    AST_PATTERN_ALTERNATION,
    AST_PATTERN_REPEAT, /* Of its one part. */
} AstPatternKind;

#define AST_REPEAT_UNBOUNDED (-1)

typedef struct AstPattern {
    AstPatternKind kind;
    int position;
    const char *variable;
    List(const struct AstPattern *) parts;
    int min, max; /* min <= max, unless that is AST_REPEAT_UNBOUNDED. */
    bool reluctant;
} AstPattern;

typedef enum AstSkip {
    AST_SKIP_PAST_LAST_ROW, /* The default. */
    AST_SKIP_TO_NEXT_ROW,
    AST_SKIP_TO_FIRST,
    AST_SKIP_TO_LAST, /* Also SKIP TO variable. */
} AstSkip;

typedef struct AstDefinition {
    Name variable;
    const Ast *condition;
} AstDefinition;

typedef List(AstDefinition) AstDefinitions;

typedef struct AstMatch {
    int position;
    AstList partition_by;
    OrderItems order_by;
    SelectItems measures; /* Each has an alias. */
    bool all_rows;
    AstSkip skip;
    Name skip_variable;
    const AstPattern *pattern;
    const Ast *within; /* An INTERVAL. May be NULL. */
    AstDefinitions definitions;
} AstMatch;

typedef enum FromKind {
    FROM_RELATION,
    FROM_SUBQUERY,
    FROM_FUNCTION, /* UNNEST too. */
    FROM_JOIN,
    FROM_LINK,
    /* The rest have an `input`, whose `name` they share. Properties written after them are both
     * theirs and their input's. Each `args` is a list of INTERVALs. */
    FROM_TUMBLE,    /* Size. */
    FROM_HOP,       /* Size, advance. */
    FROM_CUMULATE,  /* Size, step. */
    FROM_SESSION,   /* Gap; and `partition_by`. */
    FROM_MATCH,     /* None; `match`. */
    FROM_PROCESSOR, /* None. Its `name` is the processor's. */
} FromKind;

typedef enum AstJoinKind {
    AST_JOIN_INNER, /* With no condition, CROSS JOIN or a comma. */
    AST_JOIN_LEFT,
    AST_JOIN_RIGHT,
    AST_JOIN_FULL,
} AstJoinKind;

typedef struct AstJoin {
    AstJoinKind kind;
    const struct From *left, *right;
    /* At most one of these three. */
    const Ast *on;
    Names using;
    bool natural;
    const Ast *within; /* An INTERVAL. May be NULL. */
    const Ast *as_of;  /* FOR SYSTEM_TIME AS OF, after the right side's name. May be NULL. */
} AstJoin;

typedef struct AstLink {
    List(const struct From *) inputs; /* Two or more. */
    bool needs_all;                   /* They are joined by &, not by |. */
    Names using;
} AstLink;

typedef struct Alias {
    const char *name; /* NULL if there is none. */
    Names columns;
} Alias;

typedef struct From {
    FromKind kind;
    Name name; /* Of the relation or function. Every kind has its `position`. */
    const Select *subquery;
    AstList args;
    bool lateral;    /* As written. A function is lateral without saying so. */
    bool ordinality; /* Of a function. */
    AstJoin join;
    AstLink link;
    const struct From *input;
    AstList partition_by;
    const AstMatch *match;
    Alias alias; /* A join has one only if it is bracketed. */
    Properties properties;
} From;

typedef struct CommonTable {
    Alias alias;
    const Select *select;
    int position;
    bool may_recurse; /* Its WITH says RECURSIVE. */
} CommonTable;

typedef List(CommonTable) CommonTables;

typedef enum EmitClause {
    EMIT_CLAUSE_NONE,
    EMIT_CLAUSE_CHANGES,
    EMIT_CLAUSE_FINAL,
    EMIT_CLAUSE_SNAPSHOT,
} EmitClause;

typedef enum SetOperation {
    SET_NONE,
    SET_UNION,
    SET_INTERSECT,
    SET_EXCEPT,
} SetOperation;

struct Select {
    int position;
    CommonTables common_tables;
    /* A set operation is applied to its two or more arms from left to right, and has no clause
     * before ORDER BY. */
    SetOperation set_operation;
    bool set_all, set_by_name;
    List(const Select *) arms;
    AstRows values; /* If there are any, it is VALUES, and has no clause before ORDER BY. */
    bool distinct;
    AstList distinct_on; /* If there are any, `distinct` is false. */
    SelectItems items;
    const From *from;
    const Ast *where;
    AstList group_by;
    const Ast *having;
    NamedWindows windows;
    OrderItems order_by;
    const Ast *limit, *offset;

    /* Only on a statement's outermost SELECT. */
    EmitClause emit;
    int emit_position;
    Properties query_properties;
    AstList partition_by;
};

typedef enum ObjectKind {
    OBJECT_RELATION, /* Of any kind. */
    OBJECT_STREAM,
    OBJECT_CHANGELOG,
    OBJECT_MATERIALIZED_VIEW,
    OBJECT_DATABASE,
    OBJECT_SCHEMA,
    OBJECT_STORE,
    OBJECT_QUERY,
    OBJECT_FUNCTION,
    OBJECT_ENTITY,
    OBJECT_TABLE,
    OBJECT_VIEW, /* A plain one. */
    OBJECT_INDEX,
    OBJECT_DOMAIN,
    OBJECT_COLUMN,
    OBJECT_SCHEMA_REGISTRY,
    OBJECT_DESCRIPTOR_SOURCE,
    OBJECT_DESCRIPTOR,
    OBJECT_ROLE,
    OBJECT_USER,
    OBJECT_API_TOKEN,
    OBJECT_ORGANIZATION,
    OBJECT_PROCESSOR,
} ObjectKind;

/* Each with the fields of Statement that it uses. */
typedef enum StatementKind {
    STATEMENT_SELECT, /* select; VALUES too */
    STATEMENT_INSERT, /* name, alias, column_names, properties, select, conflict, returning */
    STATEMENT_CREATE_RELATION,    /* object, name, if_not_exists, columns, key, properties */
    STATEMENT_CREATE_RELATION_AS, /* object (a plain view too), name, if_not_exists, or_replace,
                                     column_names, properties, select */
    STATEMENT_CREATE_DATABASE,    /* name, if_not_exists */
    STATEMENT_CREATE_SCHEMA,      /* name, if_not_exists */
    STATEMENT_CREATE_STORE, /* object (a schema registry too), name, if_not_exists, properties */
    STATEMENT_UPDATE_STORE, /* the same */
    STATEMENT_CREATE_DESCRIPTOR_SOURCE, /* name, if_not_exists, properties */
    STATEMENT_CREATE_ENTITY,            /* name, store, if_not_exists, properties */
    STATEMENT_UPDATE_ENTITY,            /* name, store, properties */
    STATEMENT_DROP_ENTITY,              /* name, store, if_exists */
    STATEMENT_PRINT_ENTITY,             /* name, store, properties, count */
    STATEMENT_INSERT_ENTITY,            /* name, store, properties, record_key, record_value */
    STATEMENT_DROP, /* object, names, if_exists, cascade; for one function, has_parameters and
                       columns */
    STATEMENT_USE,  /* object, name */
    STATEMENT_LIST, /* object, properties; `name` is the database or schema after IN; for entities,
                       `store`, and `name` is their parent */
    STATEMENT_DESCRIBE,        /* object, name, aspect; an entity's `store`; a query's `version` */
    STATEMENT_TERMINATE_QUERY, /* These five: name (an id or a name), version */
    STATEMENT_RESTART_QUERY,
    STATEMENT_STOP_QUERY,
    STATEMENT_START_QUERY,
    STATEMENT_ALTER_QUERY, /* also properties */
    STATEMENT_FLUSH,
    STATEMENT_EXPLAIN,   /* inner */
    STATEMENT_COPY_FROM, /* name, column_names, properties */
    STATEMENT_COPY_TO,   /* select, properties; `name` too, if it named a relation */
    STATEMENT_BEGIN,     /* properties, as for STATEMENT_SET */
    STATEMENT_START_TRANSACTION,
    STATEMENT_COMMIT,
    STATEMENT_ROLLBACK,
    /* local, properties: settings in lower case, each with its value (a list is joined by ", "), or
     * NULL for DEFAULT. TIME ZONE is "timezone". Transaction modes are "transaction_isolation",
     * "transaction_read_only" and "transaction_deferrable" ("on" or "off"), with "default_" before
     * them for SESSION CHARACTERISTICS. */
    STATEMENT_SET,
    STATEMENT_RESET,      /* name, which is absent for ALL */
    STATEMENT_SHOW,       /* the same */
    STATEMENT_DECLARE,    /* name, select, hold */
    STATEMENT_FETCH,      /* name, count, properties */
    STATEMENT_CLOSE,      /* name, which is absent for ALL */
    STATEMENT_DEALLOCATE, /* the same */
    STATEMENT_MOVE,       /* as FETCH */
    STATEMENT_PREPARE,    /* name, columns (the parameters' types), inner */
    STATEMENT_EXECUTE,    /* name, arguments */
    STATEMENT_SAVEPOINT,  /* These three: name */
    STATEMENT_RELEASE,
    STATEMENT_ROLLBACK_TO,
    STATEMENT_DISCARD, /* name: PLANS, SEQUENCES or TEMP, or absent for ALL */
    STATEMENT_UNLISTEN,
    STATEMENT_UPDATE,   /* name, alias, assignments, from, where, returning */
    STATEMENT_DELETE,   /* name, alias, from (USING), where, returning */
    STATEMENT_TRUNCATE, /* names */
    /* name (of the relation), index_name (NULL if it has none), if_not_exists, column_names */
    STATEMENT_CREATE_INDEX,
    /* name, or_replace, columns (the parameters, whose names may be NULL), returns, body, strict */
    /* For OBJECT_PROCESSOR: name, or_replace, if_not_exists, columns (of RETURNS), properties */
    STATEMENT_CREATE_FUNCTION,
    STATEMENT_CREATE_DOMAIN,  /* name, if_not_exists, returns (its type) */
    STATEMENT_ALTER_RELATION, /* object, name, properties: SET description = 'x', or SET (...) */
    STATEMENT_TAG_QUERY,      /* name, version, properties: ALTER QUERY q ADD TAG 'k' = 'v' */
    /* object, name, comment (NULL removes it); for OBJECT_COLUMN, the relation's name and one of
     * column_names; for a query, version; for a function, as for DROP */
    STATEMENT_COMMENT,
    STATEMENT_DRY_RUN, /* inner: DESCRIBE and a statement */
    /* object (role or user), name, if_not_exists, granted (IN ROLE), properties: "password" and
     * "default_role" ("" for none); "login", "superuser", "createdb" and "createrole" (booleans) */
    STATEMENT_CREATE_ROLE,
    STATEMENT_ALTER_ROLE,       /* the same; without a name, it is the user who has logged in */
    STATEMENT_DROP_ROLE,        /* object (an API token too), names, if_exists */
    STATEMENT_CREATE_API_TOKEN, /* name, properties */
    /* granted, object, names (or all_in_schemas), roles, grant_option; a function as for DROP */
    STATEMENT_GRANT,
    STATEMENT_REVOKE,         /* the same, and cascade */
    STATEMENT_GRANT_ROLE,     /* granted, roles */
    STATEMENT_REVOKE_ROLE,    /* the same */
    STATEMENT_SET_OWNER,      /* as STATEMENT_GRANT, with one role; ALTER has nothing granted */
    STATEMENT_REASSIGN_OWNED, /* names (of roles), roles (one) */
    STATEMENT_APPLICATION,    /* name, or_replace, properties, members */
    STATEMENT_CREATE_VIRTUAL, /* Only as one of those members: object, name, column_names, select */
    STATEMENT_CREATE_PIPELINE, /* name, if_not_exists, or_replace, properties */
    STATEMENT_KIND_COUNT,
} StatementKind;

typedef enum Aspect {
    ASPECT_NONE,
    ASPECT_COLUMNS,
    ASPECT_STATE,
    ASPECT_METRICS,
    ASPECT_EVENTS,
    ASPECT_HISTORY,
} Aspect;

typedef struct ColumnDefinition {
    Column column;
    int position;
    const Ast *default_value; /* May be NULL. */
    const char *default_sql;  /* Its text. */
    const Name *domain;       /* As a cast's. */
} ColumnDefinition;

typedef struct AstAssignment {
    Name column;
    const Ast *value; /* May be AST_DEFAULT. */
} AstAssignment;

typedef List(AstAssignment) AstAssignments;

typedef enum ConflictAction {
    CONFLICT_FAIL, /* There is no ON CONFLICT. */
    CONFLICT_DO_NOTHING,
    CONFLICT_DO_UPDATE, /* With the statement's `assignments` and `where`. */
} ConflictAction;

typedef struct OnConflict {
    ConflictAction action;
    Names columns;
    int position;
} OnConflict;

#define FETCH_ALL INT64_MAX

typedef struct Statement {
    StatementKind kind;
    Slice text; /* In the script, without the semicolon. */
    int position;

    ObjectKind object;
    /* The last part is always in `name.name`. A schema's database is in `name.database`. */
    Name name;
    Names names;
    Names column_names;
    List(ColumnDefinition) columns;
    Names key; /* PRIMARY KEY, from either place. */
    /* WITH (...). COPY's options have lower-case names, and the old style is put as the new. */
    Properties properties;
    const Select *select;
    const struct Statement *inner;
    List(const struct Statement *) members;
    AstList arguments;
    Aspect aspect;
    const char *store;
    Slice record_key, record_value; /* `data` is NULL for none. */
    int version;                    /* 0 if none was given. */
    int64_t count;
    bool if_not_exists, if_exists, cascade, local, hold, or_replace;

    const char *alias;
    AstAssignments assignments;
    const From *from;
    const Ast *where;
    OnConflict conflict;
    SelectItems returning;

    const char *index_name, *comment;
    Type returns;
    const Ast *body;
    int body_string_position; /* If it is in a string, from which its own positions count. */
    bool has_parameters, strict;

    Names granted;       /* Privileges, among which "all"; or roles. */
    Names roles;         /* Who gains or loses them. */
    bool all_in_schemas; /* Then `names` are those of the schemas. */
    bool grant_option;
} Statement;

typedef List(const Statement *) Statements;
