/* What the planning of windows and of expiry share. */
#pragma once

#include "sql/time/plan.h"
#include "sql/time/time.h"

/* An input with more columns before its own, for a node that looks only at its first. */
typedef struct Led {
    Node *node;
    int *places; /* Of the input's columns. */
} Led;

/* The first `shared_count` of the new columns stand for any of the input's that they equal. */
Led time_lead(Planner *planner, const Node *input, const Outputs *first, int shared_count);
Node *time_expire_node(Planner *planner, const Node *input, ExpirePlan plan);
/* As an INTERVAL prints. */
const char *time_duration_text(Planner *planner, int64_t us);
/* Whether it is a constant interval that has a length of its own, and is not absurdly long. */
bool time_fixed_duration(const Expr *expr, int64_t *us);
/* Whether it is now(), under any of its names. */
bool time_is_clock(const Expr *expr);

/* The time that places rows in windows. */
typedef struct WindowTime {
    const Node *input;
    const Expr *expr; /* A TIMESTAMP. */
    bool watermarked;
} WindowTime;

/* window_time.c. By processing time, the clock is looked at every `period_us`. */
MUST_CHECK bool time_find_window_time(Planner *planner, const From *from, bool scans,
                                      int64_t period_us, WindowTime *time);
