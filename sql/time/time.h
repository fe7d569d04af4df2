/* Plans what depends on time passing. */
#pragma once

#include "sql/bind.h"

/* `scans` says that the input is a relation's scan, which has taken in the item's properties. */
Node *time_window_plan(Planner *planner, const Node *input, const From *from, bool scans);
