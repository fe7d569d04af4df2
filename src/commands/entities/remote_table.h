/* The definitions of tables that another database holds. Thread: any, unless it says otherwise. */
#pragma once

#include "commands/definition.h"
#include "commands/task.h"

extern const PropertySpec remote_table_properties[];

/* For a relation whose store has been found: refuses a kind that the store does not hold, and names
 * the topic of a remote table. */
MUST_CHECK bool remote_table_place(const Statement *create, Arena *arena, Definition *definition,
                                   Error *err);
/* Once it has its columns. */
void remote_table_complete(Definition *definition, Arena *arena);
/* For a replacement of any relation: refuses one that would move a remote table. */
MUST_CHECK bool remote_table_check_stays(const Definition *definition, const Relation *old,
                                         Error *err);

/* Thread, for these two: an errand's. */

/* Gives a copy of a CREATE TABLE that lists no columns, with those of the table and its key. */
MUST_CHECK bool remote_table_take_columns(Task *errand, const Definition *definition,
                                          const Statement **create, Error *err);
/* Creates the table in its store, or checks the one that is there. */
MUST_CHECK bool remote_table_ensure(Task *errand, const Definition *definition, Error *err);
