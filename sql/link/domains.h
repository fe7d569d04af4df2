/* Domains, by the names that statements give them. Thread: any. */
#pragma once

#include "sql/planner.h"

/* Fails with the position and the nearest name, which may be a built-in type's. */
MUST_CHECK const DomainEntry *resolve_domain(const PlanContext *context, const Name *name,
                                             Error *err);
/* The same for a column or a cast: it needs USAGE on the schema, and adds to the context's `uses`.
 */
MUST_CHECK const DomainEntry *domain_use(const PlanContext *context, const Name *name, Error *err);
/* The column that a CREATE declares. */
MUST_CHECK bool domain_declare_column(const PlanContext *context,
                                      const ColumnDefinition *definition, Column *out, Error *err);
