/* Schemas pg_catalog and information_schema: the catalog, as PostgreSQL's clients expect it. Tables
 * and functions both read the snapshot that their statement was planned with, so they agree.
 * Thread: any. */
#pragma once

#include "commands/session.h"
#include "sql/planner.h"

/* NULL if there is none. It lasts as long as the program. The first call makes them all. */
const Relation *pg_catalog_find(const char *schema, const char *name);
/* For each of the plan's columns, in the context's arena; NULL if it knows no origins. */
const Attribute *pg_catalog_attributes(const PlanContext *context, const Plan *plan);
/* A FunctionContext's `inquire`, whose `catalog` is an Execution. */
MUST_CHECK bool pg_catalog_inquire(struct Row *row);
