#include "runtime/processors/scaler.h"

#include <math.h>

#define UTILISATION 0.8
#define DRAIN_SECONDS 2.0
#define SMOOTHING 0.25 /* The weight of the latest tick. */
/* Of one process. Without it, the fading memory of a burst would keep that process for ever. */
#define NEGLIGIBLE_LOAD 0.05
/* A process stays if a load this much higher would need it. */
#define HYSTERESIS 1.1
#define MOST_NEEDED 1e6

void scaler_init(Scaler *scaler, const ProcessorOptions *options)
{
    *scaler = (Scaler){options->min_instances, options->max_instances, options->scale_down_delay_us,
                       .kept_until_us = NEW_ARRAY(int64_t, (size_t)options->max_instances + 1)};
}

void scaler_deinit(Scaler *scaler)
{
    free(scaler->kept_until_us);
}

static void smooth(double *per_second, int64_t in_tick)
{
    *per_second += SMOOTHING * ((double)in_tick * US_PER_SECOND / SCALER_TICK_US - *per_second);
}

static int processes_for(double load)
{
    return (int)ceil(MIN(load, MOST_NEEDED) - NEGLIGIBLE_LOAD);
}

void scaler_tick(Scaler *scaler, int64_t now_us, ScalerSample sample)
{
    int64_t finished = sample.finished_rows - scaler->last.finished_rows;
    smooth(&scaler->finished_per_second, finished);
    smooth(&scaler->trend_per_second, sample.queued_rows - scaler->last.queued_rows);
    scaler->last = sample;

    double arriving = MAX(scaler->finished_per_second + scaler->trend_per_second, 0);
    double per_second = arriving / UTILISATION + (double)sample.queued_rows / DRAIN_SECONDS;
    double load = per_second * sample.row_us / US_PER_SECOND;
    bool active = finished > 0 || sample.queued_rows > 0;
    scaler->needed = MAX(processes_for(load), active);
    int kept = MIN(processes_for(load * HYSTERESIS), scaler_size(scaler, now_us, active));
    scaler->kept_until_us[MAX(MIN(scaler->needed, scaler->most), kept)] =
        now_us + MAX(scaler->delay_us, 2 * SCALER_TICK_US);
}

int scaler_size(const Scaler *scaler, int64_t now_us, bool has_rows)
{
    int size = scaler->most;
    while (size > MAX(scaler->least, has_rows) && scaler->kept_until_us[size] <= now_us)
        size--;
    return size;
}
