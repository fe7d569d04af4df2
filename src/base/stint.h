/* A stint is what a shared thread does for one statement without a break: parsing it, planning it,
 * or taking one batch through an operator. Everybody else waits meanwhile, so any loop whose length
 * the input decides calls stint_check(), which ends a stint that is cancelled, has used too much
 * processor time, or holds too much memory.
 *
 * The current stint is the thread's, so that a kernel need not be handed it. Outside any, every
 * check passes. Thread: any. */
#pragma once

#include "base/budget.h"

#define DEFAULT_STALL_LIMIT_MS 5000

/* The caller sets the first three, or leaves them zero. */
typedef struct Stint {
    Account *account;             /* NULL for one of its own. */
    const atomic_bool *cancelled; /* May be NULL. */
    int64_t limit_us;             /* 0 for the stall limit. */

    struct Stint *outer;
    Account own_account;
    size_t held_size;
    int64_t tick_us, started_cpu_us;
    bool is_stopped;
} Stint;

/* Before any thread starts. */
void stint_set_stall_limit(int milliseconds);
int64_t stint_stall_limit_us(void);

/* Stints nest. */
void stint_begin(Stint *stint);
void stint_end(Stint *stint);
/* There has been a break, so its time counts from now. */
static inline void stint_renew(Stint *stint)
{
    stint->tick_us = stint->started_cpu_us = 0;
}

/* Takes a few nanoseconds. */
MUST_CHECK bool stint_check(Error *err);
/* The same, for work that now holds so many bytes. */
MUST_CHECK bool stint_check_holding(size_t size, Error *err);
/* Checks just the time, of a stint that need not be the current one. */
MUST_CHECK bool stint_check_time(Stint *stint, Error *err);
/* Whether a check has failed. Such an error is not a row's fault, so nothing may skip over it. */
bool stint_is_stopped(void);
