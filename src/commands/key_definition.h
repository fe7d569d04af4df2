/* The key properties of a stream or changelog that is being created. Thread: any. */
#pragma once

#include "commands/definition.h"

/* Checks them against the relation and its store, and adds those that AS SELECT implies. */
MUST_CHECK bool key_definition_complete(Definition *definition, const Statement *create,
                                        Arena *arena, Error *err);
/* Refuses a statement with PARTITION BY if the store's records have no key. */
MUST_CHECK bool key_check_partitioning(const Statement *statement, const StoreEntry *store,
                                       const StoreClass *class, Error *err);
/* Refuses a replacement that would write or read keys differently from those in the topic. `next`
 * begins with the columns of `old`. */
MUST_CHECK bool key_check_unchanged(const Relation *next, const Relation *old, Arena *arena,
                                    Error *err);
