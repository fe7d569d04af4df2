/* What a new relation learns from a schema registry or from its files. Thread: an errand's. */
#pragma once

#include "commands/definition.h"
#include "commands/task.h"

/* Whether it is a CREATE that leaves its columns to a schema. Thread: any. */
bool statement_lacks_columns(const Statement *statement);
/* For such a statement: replaces it with a copy that has them, and a changelog's primary key too if
 * it states none and the key has a schema. One whose format has no schema stays as it is. */
MUST_CHECK bool schema_errand_columns(Task *errand, const char *default_store,
                                      const Statement **create, Error *err);
/* Looks up the schemas that the relation will write with. Those that are missing it registers for
 * a relation with a query, and leaves to the first write of any other. */
MUST_CHECK bool schema_errand_fix(Task *errand, const Definition *definition, Properties *out,
                                  Error *err);
/* For that write: all of the relation's schemas, with those that it awaited. */
MUST_CHECK bool schema_errand_complete(Task *errand, const Relation *relation, Properties *out,
                                       Error *err);
