/* The one seam for time. Thread: any. */
#pragma once

#include "base/common.h"

#define US_PER_MS INT64_C(1000)
#define US_PER_SECOND (1000 * US_PER_MS)
#define US_PER_MINUTE (60 * US_PER_SECOND)
#define US_PER_HOUR (60 * US_PER_MINUTE)
#define US_PER_DAY (24 * US_PER_HOUR)

/* Since 1970, UTC. May jump. */
int64_t clock_wall_us(void);
/* For durations and deadlines. Never goes back. */
int64_t clock_steady_us(void);
int64_t clock_steady_ns(void);
/* The steady clock as of its last tick, a few milliseconds ago at most, but cheaper to read. */
int64_t clock_coarse_us(void);
/* The processor time that the calling thread has used. */
int64_t clock_thread_cpu_us(void);
void clock_sleep_us(int64_t duration_us);
