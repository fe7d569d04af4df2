/* Schemas pg_catalog and information_schema: the catalog, as PostgreSQL's clients expect it. Tables
 * and functions both read the snapshot that their statement was planned with, so they agree.
 * Thread: any. */
#pragma once

#include "catalog/snapshot.h"
#include "functions/scalar.h"

/* NULL if there is none. It lasts as long as the program. The first call makes them all. */
const Relation *pg_catalog_find(const char *schema, const char *name);
/* A FunctionContext's `inquire`, whose `catalog` is an Analysis. */
MUST_CHECK bool pg_catalog_inquire(struct Row *row);
