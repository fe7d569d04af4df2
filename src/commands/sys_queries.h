/* What the tables about queries share. Thread: any. */
#pragma once

#include "commands/tables.h"

typedef bool (*QueryFiller)(Filling *filling, const QueryEntry *query, Error *err);

/* For each query in the scope that the statement's role may see. */
MUST_CHECK bool queries_fill_each(Filling *filling, QueryFiller fill, Error *err);
/* Qualified as far as the query's own schema makes necessary. */
const char *query_relation_name(Filling *filling, const QueryEntry *query, int64_t id);
