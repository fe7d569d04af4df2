/* Decides how many processes a pool should have.
 *
 * Rows arrive as fast as they are finished, plus the queue's trend. The pool needs enough processes
 * to keep up with that while a fifth of their time is spare, and to work off the queue in two
 * seconds. It grows to that at once. It shrinks only to the most that it has nearly needed during
 * the whole scale-down delay, so it does not flap. The scaler is handed the time. */
#pragma once

#include "base/clock.h"
#include "sql/process/options.h"

#define SCALER_TICK_US (200 * US_PER_MS)

typedef struct ScalerSample {
    int64_t finished_rows; /* In all. */
    int64_t queued_rows;   /* Not finished. */
    double row_us;         /* What one row takes one process; 0 if that is not known yet. */
} ScalerSample;

typedef struct Scaler {
    int least, most;
    int64_t delay_us;
    ScalerSample last;
    double finished_per_second, trend_per_second; /* Smoothed. */
    int needed;                                   /* As of the last tick. May exceed `most`. */
    int64_t *kept_until_us;                       /* For each size of the pool. */
} Scaler;

void scaler_init(Scaler *scaler, const ProcessorOptions *options);
void scaler_deinit(Scaler *scaler);
/* Call it every SCALER_TICK_US, unless there are no rows and the size is the least. */
void scaler_tick(Scaler *scaler, int64_t now_us, ScalerSample sample);
int scaler_size(const Scaler *scaler, int64_t now_us, bool has_rows);
