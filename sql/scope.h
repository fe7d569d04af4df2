/* The names that a query's expressions can see. */
#pragma once

#include "sql/node.h"

typedef struct ScopeColumn {
    const char *name;
    int column; /* Of the scope's node. */
} ScopeColumn;

/* One item of FROM. */
typedef struct Range {
    const char *name;         /* NULL if it has none. */
    const Relation *relation; /* If it goes by the relation's own name. */
    List(ScopeColumn) columns;
} Range;

typedef struct Scope {
    Node *node;
    List(Range) ranges;
} Scope;

/* The scope of one item: the node's visible columns, renamed by the alias. */
MUST_CHECK bool scope_init(Planner *planner, Scope *scope, Node *node, const char *name,
                           const Alias *alias, int position);
/* Whether a column's qualifier, which may be NULL, allows this range. */
bool range_matches(const Range *range, const Name *qualifier);
MUST_CHECK bool scope_check_qualifier(Planner *planner, const Scope *scope, const Name *qualifier);
/* How many columns the reference matches; *column is the last. */
int scope_match(const Scope *scope, const Ast *reference, int *column);
MUST_CHECK bool scope_find(Planner *planner, const Scope *scope, const Ast *reference, int *column);
/* "clicks.page". */
const char *scope_column_name(Planner *planner, const Scope *scope, int column);
