/* Computes window functions along one partition, a row at a time. Each call's frame only moves
 * forward, so a row costs constant time on average, whatever the frame's size; only aggregates that
 * have no accumulator read their whole frame. How far the calls have got can be saved as bytes, and
 * taken up again. Thread: worker. */
#pragma once

#include "exec/over/partitioned.h"

typedef enum Method {
    METHOD_POSITION,   /* Needs no more than the frame's bounds. */
    METHOD_ACCUMULATE, /* Adds the rows that enter the frame, and retracts those that leave. */
    METHOD_CHOOSE,     /* Gives the least, greatest, first or last value. */
    METHOD_FOLD,
} Method;

typedef struct WindowCall {
    const OverCall *plan;
    Method method;
    TypeId value_type, result_type;
    Value number;
    Int128 offsets[2]; /* In rows, groups, or the sort key's units times `scale`. */
    int64_t scale;
    bool is_cumulative; /* Its frame has no start, and its state stands for the rows so far. */
} WindowCall;

/* How far the calls look in one direction: at most the furthest of these. */
typedef struct Reach {
    int64_t rows;
    int64_t groups; /* Past the row's peers; -1 if not even those. */
    bool by_range;  /* See window_in_range(). */
    bool is_endless;
} Reach;

typedef struct Window {
    const OverPlan *plan;
    const Column *columns;
    int own_count;
    WindowCall *calls;
    const FunctionContext *context;
    Reach behind, ahead;
    bool is_cumulative; /* All earlier rows count too, but only through saved progress. */
} Window;

MUST_CHECK bool window_init(Window *window, Operator *owner, Error *err);

typedef struct WindowRow {
    Value *values;
    int64_t group, first_peer; /* How many groups of peers, and rows, precede its group. */
    int64_t *choices;          /* For each call, a note that METHOD_CHOOSE leaves on the row. */
} WindowRow;

/* Decodes the columns that the calls read, and moves the cursor past them. */
WindowRow window_row(const Window *window, const char **cursor, Arena *arena);
/* Whether a RANGE offset of the viewer's, of this kind, extends as far as the row. */
bool window_in_range(const Window *window, BoundKind kind, const WindowRow *row,
                     const WindowRow *viewer);
/* Whether the row is before (-1), at (0) or after (1) a RANGE bound with an offset. */
int window_place(const Window *window, const WindowCall *call, FrameSide side, const WindowRow *row,
                 const WindowRow *viewer);

typedef struct CallState {
    int64_t start, end; /* The rows in the frame. */
    /* METHOD_CHOOSE: each row before `middle` notes the best from itself up to there. */
    int64_t middle;
    int64_t has_kept;
    Value kept; /* The best from `middle` on; or a cumulative NTH_VALUE's result. */
    char *accumulator;
    bool is_current; /* The frame has not moved since the last result. */
} CallState;

typedef struct Pass Pass;

/* Rows are numbered from the partition's start. Those before `first` are asked for as needed. */
struct Pass {
    const Window *window;
    Arena *arena;
    WindowRow *rows;
    int64_t first, count; /* `count` is past the last of `rows`. */
    const WindowRow *(*fetch)(Pass *pass, int64_t index);
    void (*annotate)(Pass *pass, int64_t index, int call, int64_t choice);
    CallState *states;
    Value *results;
    Vector *result_columns;
    size_t made_size; /* What all results so far take. */
};

/* Starts at `first` with empty frames, or goes on from what pass_save() gave, which must outlive
 * the pass. */
void pass_start(Pass *pass, Slice progress);
Slice pass_save(const Pass *pass, Arena *arena);
/* The calls' results for a row, as columns. Rows are asked for in order. */
MUST_CHECK bool pass_compute(Pass *pass, int64_t index, Arena *arena, Slice *out, Error *err);
/* For a pass that only makes progress to save: takes in the rows before `index`. */
void pass_skip_to(Pass *pass, int64_t index);
/* The first row that rows after the present ones can need. */
int64_t pass_oldest_needed(const Pass *pass);
