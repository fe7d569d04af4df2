/* CREATE PIPELINE. Each row is in one flow, and takes that flow's edges. Thread: any. */
#pragma once

#include "sql/planner.h"

MUST_CHECK const Plan *plan_pipeline(const PlanContext *context, const Statement *pipeline,
                                     Error *err);
