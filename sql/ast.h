/* Statements as they were written: nothing here has been looked up. All of it lives in the arena
 * given to the parser, which caps its depth, so passes may recurse. A position is a 1-based byte
 * in the script's text. */
#pragma once

#include "base/properties.h"
#include "types/type.h"

/* Parts that were left out are NULL. */
typedef struct Name {
    const char *database, *schema, *name;
    int position;
} Name;

typedef List(Name) Names;

typedef enum AstKind {
    AST_COLUMN, /* `name`, whose qualifiers are in `qualifier`. */
    AST_STAR,   /* `qualifier` may be absent. */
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
} AstKind;

typedef struct Ast Ast;
typedef List(Ast *) AstList;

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
    const Ast *filter;
};

typedef List(AstList) AstRows;
typedef struct Select Select;

typedef enum FromKind {
    FROM_RELATION,
    FROM_SUBQUERY,
    FROM_FUNCTION,
    FROM_TUMBLE,
} FromKind;

typedef struct Alias {
    const char *name; /* NULL if there is none. */
    Names columns;
} Alias;

typedef struct From {
    FromKind kind;
    Name name; /* Of the relation or function. */
    const Select *subquery;
    AstList args; /* A function's; or a window's size. */
    Alias alias;
    Properties properties;
} From;

typedef struct SelectItem {
    const Ast *expr;
    const char *alias;
} SelectItem;

typedef struct OrderItem {
    const Ast *expr;
    bool descending, nulls_first;
} OrderItem;

typedef struct CommonTable {
    Alias alias;
    const Select *select;
    int position;
} CommonTable;

typedef List(SelectItem) SelectItems;
typedef List(OrderItem) OrderItems;
typedef List(CommonTable) CommonTables;

typedef enum EmitClause {
    EMIT_CLAUSE_NONE,
    EMIT_CLAUSE_CHANGES,
    EMIT_CLAUSE_FINAL,
    EMIT_CLAUSE_SNAPSHOT,
} EmitClause;

struct Select {
    int position;
    CommonTables common_tables;
    AstRows values; /* If there are any, it is VALUES, and has no clause before ORDER BY. */
    bool distinct;
    SelectItems items;
    const From *from;
    const Ast *where;
    AstList group_by;
    const Ast *having;
    OrderItems order_by;
    const Ast *limit, *offset;

    /* Only on a statement's outermost SELECT. */
    EmitClause emit;
    int emit_position;
    Properties query_properties;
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
} ObjectKind;

/* Each with the fields of Statement that it uses. */
typedef enum StatementKind {
    STATEMENT_SELECT,             /* select; VALUES too */
    STATEMENT_INSERT,             /* name, column_names, properties, select */
    STATEMENT_CREATE_RELATION,    /* object, name, if_not_exists, columns, key, properties */
    STATEMENT_CREATE_RELATION_AS, /* object, name, if_not_exists, properties, select */
    STATEMENT_CREATE_DATABASE,    /* name, if_not_exists */
    STATEMENT_CREATE_SCHEMA,      /* name, if_not_exists */
    STATEMENT_CREATE_STORE,       /* name, if_not_exists, properties */
    STATEMENT_DROP,               /* object, names, if_exists, cascade */
    STATEMENT_USE,                /* object, name */
    STATEMENT_LIST,     /* object, properties; `name` is the database, schema or store after IN */
    STATEMENT_DESCRIBE, /* object, name, aspect; an entity's `store`; a query's `version` */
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
} ColumnDefinition;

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
    Aspect aspect;
    const char *store;
    int version; /* 0 if none was given. */
    int64_t count;
    bool if_not_exists, if_exists, cascade, local, hold;
} Statement;

typedef List(const Statement *) Statements;
