/* libevent's timers, in the clock's unit. Thread: loop. */
#pragma once

#include "base/clock.h"

#include <event2/event.h>

/* In place of any time that it was set for. A delay below 0 is none. */
static inline void timer_set(struct event *timer, int64_t delay_us)
{
    delay_us = MAX(delay_us, 0);
    struct timeval delay = {delay_us / US_PER_SECOND, delay_us % US_PER_SECOND};
    evtimer_add(timer, &delay);
}
