/* Which relation's column each of a client's result columns is. Drivers look these up in
 * pg_catalog, to learn a column's own name and whether it can be NULL. */
#pragma once

#include "sql/relational/query.h"

/* Call once the select list is bound. Notes nothing but for a client's outermost query. */
void origins_note(const Query *query);
