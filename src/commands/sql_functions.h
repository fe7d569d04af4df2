/* Functions with a body in SQL, as statements name them. Thread: any. */
#pragma once

#include "sql/planner.h"

#define SQLSTATE_DUPLICATE_FUNCTION "42723"

/* The one that DROP or COMMENT names: by its parameters, or else by a name that only it has. */
MUST_CHECK const FunctionEntry *resolve_function(const PlanContext *context, const Name *name,
                                                 const Statement *statement, Error *err);
