#include "base/stint.h"

#include "base/clock.h"

/* Less than this is not worth counting. */
#define SLIGHT_SIZE MIB

static int64_t stall_limit_us = DEFAULT_STALL_LIMIT_MS * US_PER_MS;
static _Thread_local Stint *current;

void stint_set_stall_limit(int milliseconds)
{
    stall_limit_us = milliseconds * US_PER_MS;
}

int64_t stint_stall_limit_us(void)
{
    return stall_limit_us;
}

void stint_begin(Stint *stint)
{
    stint->account = stint->account ?: &stint->own_account;
    stint->outer = current;
    current = stint;
}

void stint_end(Stint *stint)
{
    account_change(stint->account, &stint->held_size, 0);
    current = stint->outer;
}

/* Processor time, so that a busy or suspended machine fails nothing. Reading it takes a system
 * call, which only a stint that outlasts a tick of the coarse clock pays for. */
bool stint_check_time(Stint *stint, Error *err)
{
    int64_t last_tick_us = stint->tick_us;
    stint->tick_us = clock_coarse_us();
    if (LIKELY(last_tick_us == 0 || last_tick_us == stint->tick_us) && !stint->is_stopped)
        return true;
    int64_t cpu_us = clock_thread_cpu_us(), limit_us = stint->limit_us ?: stall_limit_us;
    stint->started_cpu_us = stint->started_cpu_us ?: cpu_us;
    if (cpu_us - stint->started_cpu_us <= limit_us)
        return true;
    error_set(err, SQLSTATE_TOO_COMPLEX,
              "the statement kept other clients waiting for more than %d ms",
              (int)(limit_us / US_PER_MS));
    return error_hint(err, "shorten it, simplify its costly expressions, or raise --stall-limit");
}

bool stint_check(Error *err)
{
    Stint *stint = current;
    if (stint == NULL)
        return true;
    bool ok = stint->cancelled != NULL && *stint->cancelled
                  ? error_set(err, SQLSTATE_CANCELED, "the query was cancelled")
                  : stint_check_time(stint, err);
    stint->is_stopped |= !ok;
    return ok;
}

bool stint_check_holding(size_t size, Error *err)
{
    Stint *stint = current;
    if (stint == NULL || LIKELY(size <= SLIGHT_SIZE))
        return stint_check(err);
    account_change(stint->account, &stint->held_size, size);
    /* If most of the account is elsewhere, its owner will name a truer cause. */
    if (size < stint->account->size / 4 ||
        account_check(stint->account, "the statement", "use a shorter one or smaller values", err))
        return stint_check(err);
    stint->is_stopped = true;
    return false;
}

bool stint_is_stopped(void)
{
    return current != NULL && current->is_stopped;
}
