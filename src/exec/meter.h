/* Measures a dataflow: the rows on each edge, and each operator's time. A step counts only once it
 * has been kept.
 *
 * Rows are always counted, in the operators themselves. Times are tallied by each lane, at the cost
 * of two looks at the clock for each batch on each edge. That would show in steps of a few rows, so
 * of many such steps only some are timed, and each stands for the others. Thread: worker. */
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
    bool step_is_kept, was_slight;
    int weight; /* How many steps the latest one's times stand for; 0 if it is not timed. */
    int period,
        step_count; /* Of slight steps: one in how many is timed, and how many there were. */
    int lane_count;
    int64_t started_ns;
    struct Tally *tallies; /* Of the step: by lane, and then by gauge. */

    Gauge *gauges; /* One for each operator, and then the host's. */
    size_t count;
};

/* Measures the dataflow from its first step on. The meter is in the arena. */
Meter *meter_attach(Dataflow *flow, Arena *arena);
/* After a step that has succeeded, and took this long. */
void meter_keep_step(Meter *meter, int64_t busy_us);
/* Suits the share of steps that are timed to their number since the last call. */
void meter_pace(Meter *meter);
/* Between steps, these bring the gauges up to date: their rows and loads, and their sizes. */
void meter_read_rows(const Dataflow *flow);
void meter_read_state(const Dataflow *flow);
/* What a lane has read for a scan of a topic, and the time that took, with pushing the rows. */
void meter_note_scan(const Dataflow *flow, size_t input, int lane, int64_t rows, int64_t busy_us);

/* The rest is for the dataflow. */

/* Returns whether the step is timed. */
bool meter_begin_step(Dataflow *flow, Arena *step_arena);
/* In a step after which the dataflow may be gone. */
void meter_read_last(const Dataflow *flow);

/* Some work of one operator on one lane, in a step that is timed. Spans nest, as pushes do. */
typedef struct Span {
    const Meter *meter;
    Lane *lane;
    struct Tally *tally;
    int64_t started_ns, outer_nested_ns;
} Span;

Span span_begin(const Meter *meter, size_t gauge, Lane *lane);
void span_end_push(const Span *span, bool on_right, uint32_t rows);
void span_end_stage(const Span *span);
/* The runtime's push of a scan's rows, whose time meter_note_scan() must not count again. */
void span_end_scan(const Span *span);
