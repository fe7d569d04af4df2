/* Plans what depends on time passing. */
#pragma once

#include "sql/bind.h"

/* `scans` says that the input is a relation's scan, which has taken in the item's properties. */
Node *time_window_plan(Planner *planner, const Node *input, const From *from, bool scans);

/* For a continuous WHERE: takes out the conjuncts that compare a column with now(), and makes them
 * admit and expire rows on time. The result has the input's columns, and may be the input. */
Node *time_filter(Planner *planner, Node *input, Exprs *conjuncts);
/* Retracts each row this long after it arrived. The result has the input's columns. */
Node *time_expire(Planner *planner, Node *input, int64_t ttl_us);
/* For a view's 'retention.millis': the same, but counting from the row's event time if it has one.
 * So call it while the input still has its hidden columns. */
Node *time_retain(Planner *planner, Node *input, int64_t retention_us);
