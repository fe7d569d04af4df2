#include "exec/meter.h"

#include "base/clock.h"

/* A step is slight if it stays on one lane and takes less than this. */
#define SLIGHT_STEP_NS (100 * NS_PER_US)
/* Of a run of slight steps the first so many are timed, and then one in so many. It is a prime, so
 * as not to keep time with a pattern in the input. */
#define SAMPLING_PERIOD 31

/* Times count from the step's start. */
typedef struct Tally {
    struct {
        int64_t rows, dropped;
        double pushed_ns, taken_ns; /* When each row's push began and ended, summed. */
    } inputs[2];
    int64_t rows_out, busy_ns;
    int64_t first_stage_ns, last_stage_ns; /* The start of one, and the end of the other; or 0. */
} Tally;

Meter *meter_attach(Dataflow *flow, Arena *arena)
{
    size_t count = flow->operators.count;
    Meter *meter = flow->meter = ARENA_NEW(arena, Meter);
    *meter = (Meter){ARENA_ARRAY(arena, Gauge, count + 1), count + 1};
    for (size_t i = 0; i < count; i++) {
        const Operator *self = flow->operators.items[i];
        const OperatorClass *class = self->class;
        Gauge *gauge = &meter->gauges[i];
        *gauge = (Gauge){self->node, .is_mirror = class == &mirror_class,
                         .has_stages = class->absorb != NULL || class->release != NULL,
                         .has_load = class->load != NULL};
        for (int side = 0; side < 2; side++)
            gauge->sources[side] = self->inputs[side] == NULL ? -1 : (int)self->inputs[side]->index;
    }
    meter->gauges[count] = (Gauge){.sources = {(int)count - 1, -1}};
    return meter;
}

void meter_sample(const Dataflow *flow)
{
    list_each (place, &flow->operators) {
        const Operator *self = *place;
        Gauge *gauge = &flow->meter->gauges[self->index];
        gauge->state_size = 0;
        list_each (table, &self->tables)
            gauge->state_size += state_table_size(*table);
        if (gauge->has_load)
            gauge->load = self->class->load(self);
    }
}

void meter_refresh(Meter *meter)
{
    meter->slight_steps = 0;
}

void meter_begin_step(Meter *meter, int lane_count, Arena *step_arena)
{
    meter->tallies = ARENA_ARRAY(step_arena, Tally, meter->count * (size_t)lane_count);
    meter->lane_count = lane_count;
    if (lane_count > 1 || meter->slight_steps < SAMPLING_PERIOD)
        meter->weight = 1;
    else
        meter->weight = meter->slight_steps % SAMPLING_PERIOD == 0 ? SAMPLING_PERIOD : 0;
    if (meter->weight > 0)
        meter->started_ns = clock_steady_ns();
}

static Tally *tally_of(const Meter *meter, size_t gauge, int lane)
{
    return &meter->tallies[(size_t)lane * meter->count + gauge];
}

static int64_t step_time_ns(const Meter *meter)
{
    return meter->weight == 0 ? 0 : clock_steady_ns() - meter->started_ns;
}

Span span_begin(const Meter *meter, size_t gauge, Lane *lane)
{
    Span span = {
        meter,           lane,          tally_of(meter, gauge, lane->index), step_time_ns(meter),
        lane->nested_ns, lane->rejected};
    lane->nested_ns = lane->rejected = 0;
    return span;
}

/* Returns the time. */
static int64_t span_end(const Span *span, bool on_right)
{
    Lane *lane = span->lane;
    int64_t now_ns = step_time_ns(span->meter);
    span->tally->busy_ns += now_ns - span->started_ns - lane->nested_ns;
    span->tally->inputs[on_right].dropped += lane->rejected;
    lane->nested_ns = span->outer_nested_ns + now_ns - span->started_ns;
    lane->rejected = span->outer_rejected;
    return now_ns;
}

void span_end_push(const Span *span, bool on_right, uint32_t rows)
{
    int64_t now_ns = span_end(span, on_right);
    span->tally->inputs[on_right].rows += rows;
    span->tally->inputs[on_right].pushed_ns += (double)span->started_ns * rows;
    span->tally->inputs[on_right].taken_ns += (double)now_ns * rows;
}

void span_end_stage(const Span *span)
{
    span->tally->last_stage_ns = span_end(span, false);
    span->tally->first_stage_ns = span->tally->first_stage_ns ?: span->started_ns;
}

void span_end_scan(const Span *span)
{
    span->tally->busy_ns -= span->lane->nested_ns;
}

void meter_note_output(const Meter *meter, size_t gauge, const Lane *lane, uint32_t rows)
{
    tally_of(meter, gauge, lane->index)->rows_out += rows;
}

void meter_note_scan(const Dataflow *flow, size_t input, int lane, int64_t rows, int64_t busy_us)
{
    if (flow->meter == NULL)
        return;
    Tally *tally = tally_of(flow->meter, flow->scans.items[input]->index, lane);
    tally->inputs[0].rows += rows;
    tally->busy_ns += busy_us * NS_PER_US;
}

static void add_tally(Tally *sum, const Tally *more)
{
    for (int side = 0; side < 2; side++) {
        sum->inputs[side].rows += more->inputs[side].rows;
        sum->inputs[side].dropped += more->inputs[side].dropped;
        sum->inputs[side].pushed_ns += more->inputs[side].pushed_ns;
        sum->inputs[side].taken_ns += more->inputs[side].taken_ns;
    }
    sum->rows_out += more->rows_out;
    sum->busy_ns += more->busy_ns;
    sum->first_stage_ns = MIN(sum->first_stage_ns, more->first_stage_ns);
    sum->last_stage_ns = MAX(sum->last_stage_ns, more->last_stage_ns);
}

/* An operator with stages only sets rows aside when they are pushed, so they wait for its first. */
static void keep_times(Gauge *gauge, const Tally *tally, int weight)
{
    gauge->busy_ns += MAX(tally->busy_ns, 0) * weight;
    for (int side = 0; side < 2; side++) {
        if (gauge->sources[side] < 0)
            continue;
        double rows = (double)tally->inputs[side].rows, done_ns = tally->inputs[side].taken_ns;
        if (gauge->has_stages) {
            gauge->inputs[side].queue_ns +=
                (rows * (double)tally->first_stage_ns - done_ns) * weight;
            done_ns = rows * (double)tally->last_stage_ns;
        }
        gauge->inputs[side].round_trip_ns += (done_ns - tally->inputs[side].pushed_ns) * weight;
    }
}

static void keep_rows(Gauge *gauge, const Tally *tally)
{
    gauge->rows_out += tally->rows_out;
    for (int side = 0; side < 2; side++) {
        gauge->inputs[side].rows += tally->inputs[side].rows;
        gauge->inputs[side].dropped += tally->inputs[side].dropped;
    }
    if (gauge->sources[0] < 0) { /* A scan drops what it reads and does not give. */
        gauge->inputs[0].rows = MAX(gauge->inputs[0].rows, gauge->rows_out);
        gauge->inputs[0].dropped = gauge->inputs[0].rows - gauge->rows_out;
    }
}

void meter_keep_step(Meter *meter)
{
    int64_t busy_ns = 0;
    for (size_t i = 0; i < meter->count; i++) {
        Tally *sum = tally_of(meter, i, 0);
        for (int lane = 1; lane < meter->lane_count; lane++)
            add_tally(sum, tally_of(meter, i, lane));
        keep_rows(&meter->gauges[i], sum);
        if (meter->weight > 0)
            keep_times(&meter->gauges[i], sum, meter->weight);
        busy_ns += sum->busy_ns;
    }
    bool is_slight = meter->lane_count == 1 && busy_ns < SLIGHT_STEP_NS;
    meter->slight_steps = is_slight ? meter->slight_steps + 1 : 0;
}
