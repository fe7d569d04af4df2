/* Which statement of a dump brings which relation about. */
#pragma once

#include "commands/dump/script.h"
#include "sql/ast.h"

/* A query that the dump starts. */
typedef struct DumpedQuery {
    const QueryEntry *entry;
    List(const Relation *) made; /* By its statement: AS SELECT, or an application. */
    const char *store;           /* The default that its statement needs; NULL for any. */
    const char *name;            /* As the script knows it, once it has been added. */
    bool is_visited;
} DumpedQuery;

typedef struct Makers {
    List(DumpedQuery *) queries;
    DumpedQuery **of_relation; /* By its id; NULL if it has a statement of its own. */
    int64_t last_relation_id;
} Makers;

MUST_CHECK bool makers_find(Script *script, Makers *out, Error *err);
MUST_CHECK const Statement *parse_stored(const char *sql, Arena *arena, Error *err);
