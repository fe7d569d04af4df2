/* The steps of creating and replacing relations. Thread: catalog. */
#pragma once

#include "commands/definition.h"
#include "commands/task.h"

/* The work of the task's CREATE. */
MUST_CHECK bool relation_create(Task *task, Error *err);
/* Stores a relation whose name is free, with its topic and its queries. */
MUST_CHECK bool relation_add(Task *task, Definition *definition, Error *err);
/* CREATE OR REPLACE, of one that exists. */
MUST_CHECK bool relation_replace(Task *task, const Relation *old, Error *err);
/* Adds the internal query that keeps a new table's rows. */
MUST_CHECK bool table_add_keeper(Task *task, const Relation *table, Error *err);
