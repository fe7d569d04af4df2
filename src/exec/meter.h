/* Measures a dataflow: the rows on each edge, and each operator's time.
 *
 * Each lane keeps tallies of its own for the step, so measuring takes no atomics, and they count
 * only once the step is kept. Rows are always counted. Timing costs two looks at the clock for each
 * batch on each edge, which would show in steps of a few rows; so of many such steps only some are
 * timed, and each stands for the others. Thread: worker. */
#pragma once

#include "exec/operator.h"

#define NS_PER_US INT64_C(1000)

/* Of one input of an operator. Times are sums over its rows. */
typedef struct InputTotals {
    int64_t rows, dropped;
    double queue_ns, round_trip_ns;
} InputTotals;

/* What is known of an operator. It outlives the dataflow. */
typedef struct Gauge {
    const PlanNode *node; /* NULL for the host, which takes the root's rows. */
    int sources[2];       /* The gauges of its inputs; -1 for none. */
    bool is_mirror, has_stages, has_load;

    InputTotals inputs[2]; /* A scan's first is its relation. */
    int64_t rows_out;
    int64_t busy_ns; /* On all lanes, without that of its consumers. */
    size_t state_size;
    OperatorLoad load;
} Gauge;

struct Meter {
    Gauge *gauges; /* One for each operator, and then the host's. */
    size_t count;

    struct Tally *tallies; /* Of the step: by lane, and then by gauge. */
    int lane_count;
    int64_t started_ns;
    int weight;            /* How many steps this one's times stand for; 0 if it is not timed. */
    uint64_t slight_steps; /* In a row. */
};

/* Measures the dataflow from its next step on. The meter is in the arena, and must outlive it. */
Meter *meter_attach(Dataflow *flow, Arena *arena);
/* Adds the step that has just succeeded to the totals. */
void meter_keep_step(Meter *meter);
/* Times the next few steps, however slight. */
void meter_refresh(Meter *meter);
/* Reads the state sizes and loads. Call it between steps. */
void meter_sample(const Dataflow *flow);
/* What a lane has read for a scan of a topic, and the time that took, with pushing the rows.
 * Does nothing to a dataflow without a meter. */
void meter_note_scan(const Dataflow *flow, size_t input, int lane, int64_t rows, int64_t busy_us);

/* The rest is for a dataflow that has a meter. */

void meter_begin_step(Meter *meter, int lane_count, Arena *step_arena);

/* Some work of one operator on one lane. Spans nest, as pushes do. */
typedef struct Span {
    const Meter *meter;
    Lane *lane;
    struct Tally *tally;
    int64_t started_ns;
    int64_t outer_nested_ns, outer_rejected;
} Span;

Span span_begin(const Meter *meter, size_t gauge, Lane *lane);
void span_end_push(const Span *span, bool on_right, uint32_t rows);
void span_end_stage(const Span *span);
/* The runtime's push of a scan's rows, whose time meter_note_scan() must not count again. */
void span_end_scan(const Span *span);
void meter_note_output(const Meter *meter, size_t gauge, const Lane *lane, uint32_t rows);
