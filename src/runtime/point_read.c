#include "runtime/point_read.h"

#include "base/clock.h"
#include "base/stint.h"
#include "runtime/resting_views.h"

/* The stepper may be waiting to change the view. */
#define MOST_KEYS 100
/* Beyond these it is no quick read, and goes to the stepper. */
#define MOST_BYTES MIB
#define LONGEST_US (10 * US_PER_MS)

typedef struct PointRead {
    const ReadingRequest *request;
    Buffer *rows;
    uint64_t count;
} PointRead;

/* The plan's only scan, if it reads a few keys and nothing above it makes more rows; else NULL. */
static const ScanPlan *narrow_scan(const ReadingRequest *request)
{
    const PlanNode *node = request->plan->root;
    while (node->kind == PLAN_PROJECT || node->kind == PLAN_FILTER || node->kind == PLAN_SORT)
        node = node->input;
    if (request->plan->continuous || node->kind != PLAN_SCAN_VIEW)
        return NULL;
    const ViewLens *lens = request->bindings.lens_count > 0 ? request->bindings.lenses : NULL;
    bool is_narrow = lens != NULL && lens->only_keys != NULL ? lens->only_key_count <= MOST_KEYS
                                                             : node->scan.lookup != NULL;
    return is_narrow ? &node->scan : NULL;
}

static bool may_go_on(void *context, const Lane *lane UNUSED, Error *err)
{
    const PointRead *read = context;
    return read->rows->length <= MOST_BYTES ||
           error_set(err, SQLSTATE_LIMIT_EXCEEDED, "the rows are too large for a quick read");
}

static bool emit(void *context, Lane *lane UNUSED, const Batch *batch, Error *err)
{
    PointRead *read = context;
    read->count += batch->count;
    return reading_encode(read->request, batch, read->rows, err);
}

static bool reject(void *context UNUSED, Lane *lane UNUSED, const Batch *batch UNUSED,
                   uint32_t row UNUSED, Rejection reason UNUSED, Error *err UNUSED)
{
    return false;
}

static bool take_step(Dataflow *flow, const View *view, int64_t now_us, Error *err)
{
    Arena scratch = {0}, step_arena = {0};
    Lane lane = {0, &scratch, &step_arena};
    StepInput input = {NO_TIME, NO_TIME, .caught_up = true, .ended = true, view, .whole = true};
    dataflow_begin(flow, (Step){1, now_us, &input, .row_quota = MOST_KEYS}, &step_arena);
    bool ok = true;
    for (int stage = 0; ok && stage < dataflow_stage_count(flow); stage++) {
        dataflow_arrange(flow, stage, &step_arena);
        ok = dataflow_run(flow, stage, &lane, err);
    }
    ok = ok && dataflow_outcome(flow, &step_arena).finished;
    dataflow_settle(flow, lane.index, ok);
    arena_deinit(&scratch);
    arena_deinit(&step_arena);
    return ok;
}

bool point_read_try(Runtime *runtime, const ReadingRequest *request, Buffer *rows, uint64_t *count)
{
    const ScanPlan *scan = narrow_scan(request);
    if (scan == NULL)
        return false;
    const View *view = resting_views_borrow(runtime->resting, scan->relation, request->strict);
    if (view == NULL)
        return false;
    PointRead read = {request, rows};
    DataflowSetup setup = {request->plan,
                           {may_go_on, emit, reject, .context = &read},
                           request->context,
                           request->bindings,
                           .batch_rows = runtime->config.batch_rows};
    Error repeated_by_reading;
    Stint stint = {.limit_us = LONGEST_US};
    stint_begin(&stint);
    Dataflow *flow = dataflow_create(&setup, &repeated_by_reading);
    bool ok = flow != NULL && take_step(flow, view, request->context.now_us, &repeated_by_reading);
    stint_end(&stint);
    resting_views_return(runtime->resting);
    dataflow_destroy(flow);
    *count = ok ? read.count : 0;
    if (!ok)
        buffer_deinit(rows);
    return ok;
}
