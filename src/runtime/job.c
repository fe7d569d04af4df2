#include "runtime/job.h"

#include "runtime/dead_letters.h"
#include "runtime/watermark.h"

/* Steps start small, as nothing is known yet of what a row costs or gives. */
#define FIRST_STEP_SIZE (32 * KIB)
#define LARGEST_STEP_SIZE (128 * MIB)
/* For a client that is sent rows as they come: a filter may start to pass them all at any time. */
#define LARGEST_STREAMED_STEP_SIZE (4 * MIB)
#define NO_ROW UINT32_MAX

static bool is_cancelled(const Job *job, Error *err)
{
    bool cancelled = job->setup.cancelled != NULL && *job->setup.cancelled;
    if (cancelled)
        error_set(err, SQLSTATE_CANCELED, "the query was cancelled");
    return cancelled;
}

static bool reject(void *context, Lane *lane, const Batch *batch, uint32_t row, Rejection reason,
                   Error *err)
{
    return dead_letters_reject(context, lane, batch, row, reason, err);
}

static bool emit(void *context, Lane *lane, const Batch *input, Error *err)
{
    Job *job = context;
    Yield *yield = &job->lanes[lane->index];
    if (is_cancelled(job, err))
        return false;

    Batch batch = *input;
    size_t start = yield->output.length;
    uint32_t failed_row = NO_ROW;
    while (job->setup.write != NULL &&
           !job->setup.write(job->setup.write_context, &batch, lane->scratch, &yield->output,
                             &failed_row, err)) {
        if (failed_row == NO_ROW || !reject(job, lane, &batch, failed_row, REJECT_UNEVALUABLE, err))
            return false;
        uint8_t *dropped = arena_zeroed(lane->scratch, batch.count);
        dropped[failed_row] = 1;
        batch = batch_without(&batch, dropped, lane->scratch);
        yield->output.length = start;
        failed_row = NO_ROW;
    }
    yield->counters.records_out += batch.count;
    return true;
}

static bool prepare_decoding(Job *job, Error *err)
{
    const ScanPlan *scan = &job->scan->scan;
    job->format = topics_layout(scan->relation, &job->layout, err);
    job->decoders = NEW_ARRAY(Decoder *, MAX_LANES);
    job->wanted = NEW_ARRAY(bool, scan->relation->column_count);
    for (int i = 0; i < job->scan->column_count; i++)
        if (scan->columns[i] >= 0)
            job->wanted[scan->columns[i]] = true;
    if (scan->time_column >= 0)
        job->wanted[scan->time_column] = true;

    job->splittable = job->setup.query_id == NULL;
    for (const PlanNode *node = job->setup.flow.plan->root; node != NULL; node = node->input)
        job->splittable = job->splittable && node->kind != PLAN_NET;
    job->on_error = scan->options.on_error;
    return job->format != NULL;
}

Job *job_create(Runtime *runtime, const JobSetup *setup, Error *err)
{
    Job *job = NEW(Job);
    *job = (Job){runtime, *setup, plan_source(setup->flow.plan), .input_version = -1,
                 .step_size = FIRST_STEP_SIZE};
    bool streamed = setup->query_id == NULL;
    for (const PlanNode *node = setup->flow.plan->root; node != NULL; node = node->input)
        streamed = streamed && node->kind != PLAN_AGGREGATE;
    job->largest_step_size = streamed ? LARGEST_STREAMED_STEP_SIZE : LARGEST_STEP_SIZE;

    DataflowSetup *flow = &job->setup.flow;
    flow->host = (DataflowHost){emit, reject, job};
    flow->batch_rows = runtime->config.batch_rows;
    if (setup->input != NULL)
        setup->input->reader_count++;

    if (job->scan->kind != PLAN_SCAN_TOPIC || prepare_decoding(job, err))
        job->flow = dataflow_create(flow, err);
    if (job->flow != NULL)
        return job;
    job_destroy(job);
    return NULL;
}

void job_leave_view(Job *job)
{
    if (job->setup.input != NULL)
        job->setup.input->reader_count--;
    job->setup.input = NULL;
}

void job_finish(Job *job)
{
    job->finished = true;
    dataflow_destroy(job->flow);
    job->flow = NULL;
    job_measure_state(job);
    job_leave_view(job);
}

void job_destroy(Job *job)
{
    if (job == NULL)
        return;
    job->setup.flow.result = NULL;
    job_finish(job);
    for (int lane = 0; job->decoders != NULL && lane < MAX_LANES; lane++)
        if (job->decoders[lane] != NULL)
            job->format->destroy_decoder(job->decoders[lane]);
    free(job->decoders);
    free(job->wanted);
    free(job);
}

bool job_measure_state(Job *job)
{
    const View *result = job->setup.flow.result;
    size_t before = job->state_size;
    job->state_size = (job->flow == NULL ? 0 : dataflow_state_size(job->flow)) +
                      (result == NULL ? 0 : state_table_size(result->table));
    job->runtime->state_size += job->state_size - before;
    return job->state_size > before;
}

bool job_has_work(Job *job)
{
    Source *source = job->setup.source;
    if (job->finished)
        return false;
    if (!job->started || job->has_more)
        return true;
    if (source != NULL)
        return source_lag(source) > 0 || source_has_ended(source) ||
               source_find_watermark(source, job->runtime) > source->watermark_us;
    return job->setup.input != NULL &&
           (job->input_complete || job->input_version != job->setup.input->version);
}

int job_lane_count(const Job *job, bool heavy)
{
    const RuntimeConfig *config = &job->runtime->config;
    bool testing = config->batch_rows < BATCH_ROWS; /* Then a few rows try every path. */
    return heavy || testing ? MIN(config->workers, MAX_LANES) : 1;
}

void job_fail_lane(Job *job, Lane *lane, const Error *err)
{
    job->lanes[lane->index].failure = arena_copy(lane->step_arena, err, sizeof *err);
}

bool job_lane_is_live(Job *job, Lane *lane)
{
    Error err;
    if (is_cancelled(job, &err))
        job_fail_lane(job, lane, &err);
    return job->lanes[lane->index].failure == NULL;
}

void counters_add(Counters *sum, const Counters *more)
{
    sum->records_in += more->records_in;
    sum->records_out += more->records_out;
    sum->late += more->late;
    sum->bad += more->bad;
    sum->skipped_tombstones += more->skipped_tombstones;
}
