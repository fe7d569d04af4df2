/* Plans what depends on time passing. */
#pragma once

#include "sql/bind.h"

/* `scans` says that the input is a relation's scan, which has taken in the item's properties. */
Node *time_window_plan(Planner *planner, const Node *input, const From *from, bool scans);
/* Whether this value of 'timestamp' names no column, but the time at which each row arrives. */
bool time_names_arrival(const char *name);
/* When the statement's windows give their rows. */
Emit time_window_emit(const Planner *planner);
/* Fails unless windows over this input can be final. */
MUST_CHECK bool time_check_watermarked(Planner *planner, bool watermarked, int position);
/* For a column that bounds a window: how long before the end it is, and the window's last instant.
 */
int64_t time_to_window_end(const Node *node, int bound);
const Expr *time_last_instant(Planner *planner, const Node *node, int bound);
/* Whether it is the PLAN_REPEAT of a HOP or CUMULATE. Its input begins with the number of a row's
 * windows and the end of the last, and its node's `window_us` is how far apart the ends are. */
bool time_repeats_windows(const PlanNode *plan);
/* The ends of the node's windows are at least this far apart; 0 if that is not known. */
int64_t time_window_step(const Node *node);
/* For a final aggregate by this bound of a window. Where rows have several windows, leaves out the
 * closed ones, so that a row is late only once, and only if all are closed. */
const Node *time_skip_closed_windows(Planner *planner, const Node *input, int bound);

/* For a continuous WHERE: takes out the conjuncts that compare a column with now(), and makes them
 * admit and expire rows on time. The result has the input's columns, and may be the input. */
Node *time_filter(Planner *planner, Node *input, Exprs *conjuncts);
/* Retracts each row this long after it arrived. The result has the input's columns. */
Node *time_expire(Planner *planner, Node *input, int64_t ttl_us);
/* For a view's 'retention.millis': the same, but counting from the row's event time if it has one.
 * So call it while the input still has its hidden columns. */
Node *time_retain(Planner *planner, Node *input, int64_t retention_us);
