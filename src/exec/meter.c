#include "exec/meter.h"

#include "base/clock.h"

/* A step is slight if it stays on one lane and takes less than this. */
#define SLIGHT_STEP_US 1000
/* So many slight steps are timed between calls of meter_pace(), if there are not very many. */
#define TIMED_STEPS 2
#define LONGEST_PERIOD 127

/* Times count from the step's start. */
typedef struct Tally {
    struct {
        int64_t rows;
        double pushed_ns, taken_ns; /* When each row's push began and ended, summed. */
    } inputs[2];
    int64_t busy_ns;
    int64_t first_stage_ns, last_stage_ns; /* The start of one, and the end of the other; or 0. */
} Tally;

Meter *meter_attach(Dataflow *flow, Arena *arena)
{
    size_t count = flow->operators.count;
    Meter *meter = flow->meter = ARENA_NEW(arena, Meter);
    *meter = (Meter){.period = 1, .gauges = ARENA_ARRAY(arena, Gauge, count + 1), count + 1};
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

static void read_rows(const Dataflow *flow, bool with_step)
{
    Gauge *gauges = flow->meter->gauges;
    for (size_t i = 0; i < flow->operators.count; i++) {
        const Operator *self = flow->operators.items[i];
        const RowCounts *rows = with_step ? &self->rows : &self->kept_rows;
        Gauge *gauge = &gauges[i];
        gauge->rows_out = rows->given;
        if (gauge->has_load)
            gauge->load = self->class->load(self);
        for (int side = 0; side < 2; side++) {
            if (gauge->sources[side] >= 0)
                gauge->inputs[side].rows = gauges[gauge->sources[side]].rows_out;
            gauge->inputs[side].dropped = rows->dropped[side];
        }
        if (gauge->sources[0] < 0) { /* A scan drops what it reads and does not give. */
            gauge->inputs[0].rows = MAX(rows->read, rows->given);
            gauge->inputs[0].dropped = gauge->inputs[0].rows - rows->given;
        }
        if (i + 1 == flow->operators.count) {
            gauges[i + 1].inputs[0].rows = rows->given;
            gauges[i + 1].inputs[0].dropped = rows->refused;
        }
    }
}

void meter_read_rows(const Dataflow *flow)
{
    read_rows(flow, flow->meter->step_is_kept);
}

void meter_read_state(const Dataflow *flow)
{
    list_each (place, &flow->operators) {
        const Operator *self = *place;
        Gauge *gauge = &flow->meter->gauges[self->index];
        gauge->state_size = operator_state_size(self);
    }
}

void meter_read_last(const Dataflow *flow)
{
    read_rows(flow, true);
    meter_read_state(flow);
}

void meter_pace(Meter *meter)
{
    /* An odd period does not keep time with input that alternates. */
    meter->period = MIN(meter->step_count / TIMED_STEPS | 1, LONGEST_PERIOD);
    meter->step_count = 0;
}

bool meter_begin_step(Dataflow *flow, Arena *step_arena)
{
    Meter *meter = flow->meter;
    list_each (self, &flow->operators) {
        if (meter->step_is_kept)
            (*self)->kept_rows = (*self)->rows;
        else
            (*self)->rows = (*self)->kept_rows;
    }
    meter->step_is_kept = false;
    meter->lane_count = flow->step.lane_count;
    if (meter->lane_count > 1 || !meter->was_slight)
        meter->weight = 1;
    else
        meter->weight = ++meter->step_count % meter->period == 0 ? meter->period : 0;
    if (meter->weight == 0)
        return false;
    meter->tallies = ARENA_ARRAY(step_arena, Tally, meter->count * (size_t)meter->lane_count);
    meter->started_ns = clock_steady_ns();
    return true;
}

static Tally *tally_of(const Meter *meter, size_t gauge, int lane)
{
    return &meter->tallies[(size_t)lane * meter->count + gauge];
}

Span span_begin(const Meter *meter, size_t gauge, Lane *lane)
{
    Span span = {meter, lane, tally_of(meter, gauge, lane->index),
                 clock_steady_ns() - meter->started_ns, lane->nested_ns};
    lane->nested_ns = 0;
    return span;
}

/* Returns the time. */
static int64_t span_end(const Span *span)
{
    int64_t now_ns = clock_steady_ns() - span->meter->started_ns;
    span->tally->busy_ns += now_ns - span->started_ns - span->lane->nested_ns;
    span->lane->nested_ns = span->outer_nested_ns + now_ns - span->started_ns;
    return now_ns;
}

void span_end_push(const Span *span, bool on_right, uint32_t rows)
{
    int64_t now_ns = span_end(span);
    span->tally->inputs[on_right].rows += rows;
    span->tally->inputs[on_right].pushed_ns += (double)span->started_ns * rows;
    span->tally->inputs[on_right].taken_ns += (double)now_ns * rows;
}

void span_end_stage(const Span *span)
{
    span->tally->last_stage_ns = span_end(span);
    span->tally->first_stage_ns = span->tally->first_stage_ns ?: span->started_ns;
}

void span_end_scan(const Span *span)
{
    span->tally->busy_ns -= span->lane->nested_ns;
}

void meter_note_scan(const Dataflow *flow, size_t input, int lane, int64_t rows, int64_t busy_us)
{
    Operator *scan = flow->scans.items[input];
    row_count_add(&scan->rows.read, rows);
    if (flow->is_timed)
        tally_of(flow->meter, scan->index, lane)->busy_ns += busy_us * NS_PER_US;
}

static void add_tally(Tally *sum, const Tally *more)
{
    for (int side = 0; side < 2; side++) {
        sum->inputs[side].rows += more->inputs[side].rows;
        sum->inputs[side].pushed_ns += more->inputs[side].pushed_ns;
        sum->inputs[side].taken_ns += more->inputs[side].taken_ns;
    }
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

void meter_keep_step(Meter *meter, int64_t busy_us)
{
    meter->step_is_kept = true;
    meter->was_slight = meter->lane_count == 1 && busy_us < SLIGHT_STEP_US;
    if (!meter->was_slight) /* It is not like the steps that it would stand for. */
        meter->weight = MIN(meter->weight, 1);
    for (size_t i = 0; meter->weight > 0 && i < meter->count; i++) {
        Tally *sum = tally_of(meter, i, 0);
        for (int lane = 1; lane < meter->lane_count; lane++)
            add_tally(sum, tally_of(meter, i, lane));
        keep_times(&meter->gauges[i], sum, meter->weight);
    }
}
