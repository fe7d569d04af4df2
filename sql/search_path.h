/* Finds the schema for a name that states none.
 *
 * A definition's text is planned again after every restart, and must mean the same whatever has
 * been created since. So it is stored with a schema before each name that was found outside the
 * default one, and stored text is never looked up along a path. Thread: any. */
#pragma once

#include "sql/planner.h"

typedef struct Qualifier {
    int position; /* Of the name. */
    const char *schema;
} Qualifier;

typedef struct Qualifiers {
    List(Qualifier) list;
} Qualifiers;

/* The name, with the first schema on the path that has an object of that name and kind: a relation,
 * index, function, processor or domain. Unchanged if it has a schema, or none fits. */
Name search_path_complete(const PlanContext *context, const Name *name, ObjectKind kind);
/* The statement's text, with the schemas that were found while it was planned. */
const char *search_path_qualify(const Statement *statement, Qualifiers *found, Arena *arena);

bool schema_is_built_in(const char *schema);
/* Of such a schema; NULL if it has none of that name. */
const Relation *find_built_in_relation(const PlanContext *context, const char *schema,
                                       const char *name);
