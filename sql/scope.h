/* The names that a query's expressions can see. */
#pragma once

#include "sql/node.h"

typedef struct ScopeColumn {
    const char *name;
    int column;  /* Of the scope's node. */
    bool merged; /* USING has put another in its place, so it needs its qualifier. */
} ScopeColumn;

typedef enum RecordPart {
    RECORD_TIME,
    RECORD_KEY,
    RECORD_METADATA,
    RECORD_HEADERS,
    RECORD_ID,
    RECORD_TYPE,
    RECORD_SUBTYPE, /* Of any type. */
    RECORD_INGEST_TIME,
    RECORD_TRACE,
    RECORD_PART_COUNT,
} RecordPart;

/* The names of the hidden columns in which a scan gives these. */
extern const char *const record_part_names[RECORD_PART_COUNT];

/* One item of FROM. */
typedef struct Range {
    const char *name;         /* NULL if it has none. */
    const Relation *relation; /* If it goes by the relation's own name. */
    List(ScopeColumn) columns;
    bool is_value;          /* Its own name stands for its one column too. */
    const Relation *source; /* If its columns are a relation's, under whatever name. */
    int record_columns[RECORD_PART_COUNT]; /* Hidden ones, from 1; 0 for a part that it lacks. */
} Range;

typedef struct Scope {
    Node *node;
    List(Range) ranges;
    bool takes_subqueries; /* Its owner lowers them: see relational/lowering.h. */
} Scope;

/* The scope of one item: the node's visible columns, renamed by the alias. */
MUST_CHECK bool scope_init(Planner *planner, Scope *scope, Node *node, const char *name,
                           const Alias *alias, int position);
/* Adds the ranges of another scope, whose columns begin at `offset` in this one's node. */
MUST_CHECK bool scope_append(Planner *planner, Scope *scope, const Scope *other, int offset,
                             int position);
typedef List(ScopeColumn) ScopeColumns;
/* What `*` or `qualifier.*` stands for. */
ScopeColumns scope_star(Planner *planner, const Scope *scope, const Name *qualifier);
/* Whether a column's qualifier, which may be NULL, allows this range. */
bool range_matches(const Range *range, const Name *qualifier);
/* Whether the reference is to this scope, even if it lacks the column or has several. */
bool scope_claims(const Scope *scope, const Ast *reference);
MUST_CHECK bool scope_check_qualifier(Planner *planner, const Scope *scope, const Name *qualifier);
/* How many columns the reference matches; *column is the last. */
int scope_match(const Scope *scope, const Ast *reference, int *column);
MUST_CHECK bool scope_find(Planner *planner, const Scope *scope, const Ast *reference, int *column);
/* "clicks.page". */
const char *scope_column_name(Planner *planner, const Scope *scope, int column);
