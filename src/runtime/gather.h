/* Brings together the queries that read one backlog from different places, as those do that were
 * created one after another. Those ahead wait, and those behind stop where they stand, so that from
 * there on the topic is decoded once. */
#pragma once

#include "runtime/scan.h"

/* Whether two jobs are alike enough to share the steps of a backlog. */
bool jobs_keep_pace(const Job *left, const Job *right);
/* Sets `waits` and `ahead` in a step's scans. */
void gather_scans(Scan *scans, size_t count);
