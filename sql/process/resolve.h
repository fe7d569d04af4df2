/* Processors, as statements name them. Thread: any. */
#pragma once

#include "sql/planner.h"

/* NULL if there is none of that name. Checks no privilege. */
MUST_CHECK const FunctionEntry *resolve_processor(const PlanContext *context, const Name *name,
                                                  Error *err);
