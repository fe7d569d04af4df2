#include "runtime/job.h"

#include "base/stint.h"
#include "exec/footprint.h"
#include "runtime/barrier.h"
#include "runtime/common_cut.h"
#include "runtime/cut.h"
#include "runtime/dead_letters.h"
#include "runtime/job_memory.h"
#include "runtime/processors/process_operator.h"
#include "runtime/processors/processing.h"
#include "runtime/record_columns.h"
#include "runtime/remote_source.h"
#include "runtime/watermark.h"

/* Timers that are close together share a step. */
#define SHORTEST_TIMER_US (10 * US_PER_MS)
#define NO_ROW UINT32_MAX

static bool may_go_on(void *context, const Lane *lane, Error *err)
{
    Job *job = context;
    if (job->setup.cancelled != NULL && *job->setup.cancelled)
        return error_set(err, SQLSTATE_CANCELED, "the query was cancelled");
    /* One row can join with millions, so a step's size does not bound what it holds. */
    return job_memory_enter(job, lane, err);
}

static bool reject(void *context, Lane *lane, const Batch *batch, uint32_t row, Rejection reason,
                   Error *err)
{
    return !stint_is_stopped() && dead_letters_reject(context, lane, batch, row, reason, err);
}

static bool emit(void *context, Lane *lane, const Batch *batch, Error *err);

/* By halves, so that a batch of bad rows is not written anew for each. */
static bool emit_all_but(Job *job, Lane *lane, const Batch *batch, uint32_t left_out, Error *err)
{
    uint32_t count = batch->count - 1, half = count / 2;
    uint16_t *rows = ARENA_ARRAY(lane->scratch, uint16_t, count);
    for (uint32_t i = 0; i < count; i++)
        rows[i] = (uint16_t)(i + (i >= left_out));
    Batch first = batch_gather(batch, rows, half, lane->scratch);
    Batch second = batch_gather(batch, rows + half, count - half, lane->scratch);
    return (first.count == 0 || emit(job, lane, &first, err)) &&
           (second.count == 0 || emit(job, lane, &second, err));
}

static bool emit(void *context, Lane *lane, const Batch *batch, Error *err)
{
    Job *job = context;
    Yield *yield = &job->lanes[lane->index];
    Buffer *out = &yield->outputs[lane->output];
    size_t start = out->length;
    uint32_t failed_row = NO_ROW;
    if (LIKELY(job->setup.write == NULL ||
               job->setup.write(job->setup.write_context, lane, batch, out, &failed_row, err))) {
        yield->output_size += out->length - start;
        yield->counters.records_out += batch->count;
        return true;
    }
    out->length = start;
    if (failed_row == NO_ROW || !reject(job, lane, batch, failed_row, REJECT_UNEVALUABLE, err))
        return false;
    lane->rejected++;
    return emit_all_but(job, lane, batch, failed_row, err);
}

static bool fetch(void *context, const Relation *table, RowFetch *rows, Error *err)
{
    return topics_fetch(((Job *)context)->runtime, table, rows, err);
}

static bool prepare_topic(Runtime *runtime, Input *input, Error *err)
{
    const ScanPlan *scan = &input->scan->scan;
    input->readers = NEW_ARRAY(RecordReader *, MAX_LANES);
    int width = scan->relation->column_count;
    input->wanted = NEW_ARRAY(bool, width + 1);
    for (int i = 0; i < input->scan->column_count; i++) {
        if (scan->columns[i] >= 0)
            input->wanted[scan->columns[i]] = true;
        input->wanted[width] |= scan->columns[i] == SCAN_RECORD_KEY;
    }
    if (scan->time_column >= 0)
        input->wanted[scan->time_column] = true;
    return topics_layout(runtime, scan->relation, &scan->key, &input->layout_arena, &input->layout,
                         err);
}

static void mark_looked_up(Job *job, const PlanNode *node)
{
    while (node->input != NULL)
        node = node->input;
    for (size_t i = 0; i < job->input_count; i++)
        job->inputs[i].is_looked_up |= job->inputs[i].scan == node;
}

static bool all_parts_net(const Plan *plan)
{
    for (int i = 0; i < plan->part_count; i++)
        if (plan->parts[i]->op_column < 0)
            return false;
    return true;
}

static void study_plan(Job *job, const PlanNodes *nodes)
{
    bool links = false; /* Then its rows depend on the order of commits, across partitions. */
    list_each (item, nodes) {
        const PlanNode *node = *item;
        links |= node->kind == PLAN_LINK;
        job->has_processors |= node->kind == PLAN_PROCESS;
        job->nets |= node->kind == PLAN_NET;
        if (node->kind == PLAN_JOIN && node->join.timing == JOIN_TEMPORAL)
            mark_looked_up(job, node->right);
    }
    bool for_client = job->setup.query_id == NULL;
    job->splittable = !links && (for_client || (job->nets && all_parts_net(job->setup.flow.plan)));
}

Job *job_create(Runtime *runtime, const JobSetup *setup, Error *err)
{
    Job *job = NEW(Job);
    *job =
        (Job){runtime, *setup, setup->inputs->items, setup->inputs->count, .wake_at_us = INT64_MAX};
    DataflowSetup *flow = &job->setup.flow;
    flow->host = (DataflowHost){may_go_on,      emit,           reject,
                                .fetch = fetch, .context = job, .process_class = &process_class};
    flow->batch_rows = runtime->config.batch_rows;
    job->account.is_persistent = setup->query_id != NULL;
    Arena arena = {0};
    PlanNodes nodes = plan_nodes(flow->plan, &arena);
    study_plan(job, &nodes);
    job_choose_step_size(job, &nodes);
    arena_deinit(&arena);

    bool ok = true;
    list_each (input, job->setup.inputs) {
        input->on_error = input->scan->scan.options.on_error;
        if (input->upstream != NULL) {
            input->view = input->upstream->result;
            input->view->reader_count++;
            continue;
        }
        input->source->options = input->scan->scan.options;
        flow->mirrors_views = flow->durable; /* A topic cannot be read again. */
        ok = ok && prepare_topic(job->runtime, input, err);
    }
    job->flow = ok ? dataflow_create(flow, err) : NULL;
    if (job->flow != NULL)
        return job;
    job_destroy(job);
    return NULL;
}

void job_leave_view(Input *input)
{
    if (input->view != NULL)
        input->view->reader_count--;
    input->view = NULL;
}

void job_finish(Job *job)
{
    job->finished = true;
    dataflow_destroy(job->flow);
    job->flow = NULL;
    barrier_destroy(job->gate);
    job->gate = NULL;
    job_measure_state(job);
    for (size_t i = 0; i < job->input_count; i++)
        job_leave_view(&job->inputs[i]);
}

void job_destroy(Job *job)
{
    if (job == NULL)
        return;
    job->setup.flow.result = NULL;
    job_finish(job);
    list_each (input, job->setup.inputs) {
        for (int lane = 0; input->readers != NULL && lane < MAX_LANES; lane++)
            record_reader_destroy(input->readers[lane]);
        free(input->readers);
        arena_deinit(&input->layout_arena);
        free(input->wanted);
        free(input->gate);
        list_deinit(&input->retry_goals);
        *input = (Input){input->relation_id, input->topic_id, input->reach,
                         input->source,      input->upstream, input->version};
    }
    free(job);
}

int64_t job_lag(const Job *job)
{
    int64_t lag = 0;
    for (size_t i = 0; i < job->input_count; i++)
        lag += job->inputs[i].source == NULL ? 0 : source_lag(job->inputs[i].source);
    return lag;
}

bool job_lease(Job *job, Error *err)
{
    list_each (input, job->setup.inputs)
        if (!job->finished && input->source != NULL &&
            !remote_source_lease(input->source, record_headers_are_read(input), err))
            return false;
    return true;
}

bool job_is_put_off(const Job *job)
{
    return !runtime_is_due(job->runtime, job->retry_due_us);
}

static bool looks_up(const Job *job)
{
    for (size_t i = 0; i < job->input_count; i++)
        if (job->inputs[i].is_looked_up)
            return true;
    return false;
}

static void note_gates(Job *job)
{
    job->gate = barrier_for_lookups(job->runtime, job->inputs, job->input_count);
    list_each (input, job->setup.inputs) {
        if (input->source == NULL)
            continue;
        input->gate_count = input->source->partitions.count;
        input->gate = memory_resize(input->gate, input->gate_count * sizeof *input->gate);
        for (size_t i = 0; i < input->gate_count; i++)
            input->gate[i] = source_partition_goal(&input->source->partitions.items[i]);
    }
}

static void tend_gate(Job *job)
{
    bool reached = true;
    bool more = false;
    list_each (input, job->setup.inputs) {
        if (input->source == NULL || input->is_looked_up)
            continue;
        reached = reached && source_has_reached(input->source, input->gate, input->gate_count);
        more = more || source_lag(input->source) > 0;
    }
    if (job->gate == NULL && (reached ? more : !job->gate_is_open))
        note_gates(job);
    Error never;
    job->gate_is_open = job->gate == NULL || barrier_advance(job->gate, &never) != BARRIER_WAITING;
    if (job->gate_is_open) {
        barrier_destroy(job->gate);
        job->gate = NULL;
    }
}

bool job_input_is_paused(const Job *job, const Input *input)
{
    return job->pauses_topics || job->is_congested || job_is_put_off(job) ||
           (job->gate != NULL && !input->is_looked_up);
}

void job_begin_retries(Job *job)
{
    list_each (input, job->setup.inputs) {
        input->retry_goals.count = 0;
        for (size_t i = 0; input->source != NULL && i < input->source->partitions.count; i++)
            list_push(&input->retry_goals,
                      source_partition_goal(&input->source->partitions.items[i]));
    }
}

static const int64_t *gated_goals(const Job *job, const Input *input, Arena *arena)
{
    const Source *source = input->source;
    if (job_input_is_paused(job, input))
        return source_positions(source, arena);
    if (input->gate == NULL || input->is_looked_up)
        return source_goals(source, arena);
    int64_t *goals = source_positions(source, arena);
    for (size_t i = 0; i < input->gate_count; i++)
        goals[i] = MAX(goals[i], input->gate[i]);
    return goals;
}

const int64_t *job_input_goals(const Job *job, const Input *input, Arena *arena)
{
    const int64_t *gated = gated_goals(job, input, arena);
    if (!job_is_retrying(job))
        return gated;
    int64_t *goals = source_positions(input->source, arena);
    for (size_t i = 0; i < MIN(input->retry_goals.count, input->source->partitions.count); i++)
        goals[i] = MAX(goals[i], MIN(gated[i], input->retry_goals.items[i]));
    return goals;
}

static bool is_still_rebuilding(const Job *job)
{
    for (size_t i = 0; i < job->input_count; i++)
        if (job->inputs[i].source != NULL && !source_is_current(job->inputs[i].source))
            return true;
    return !job->started || job_lag(job) > 0;
}

bool job_must_hold(const Job *job)
{
    bool inside_transaction = false;
    for (size_t i = 0; i < job->input_count; i++)
        inside_transaction |=
            job->inputs[i].source != NULL && job->inputs[i].source->open_commit != 0;
    const Query *blocker;
    return job->nets &&
           (inside_transaction || (job->rebuilding && is_still_rebuilding(job)) ||
            inputs_commonality(job->inputs, job->input_count, false, &blocker) != CUT_IS_COMMON);
}

static bool input_has_work(Job *job, const Input *input)
{
    Source *source = input->source;
    if (source == NULL)
        return input->view != NULL && (input->version != input->view->version ||
                                       (!input->has_ended && query_has_finished(input->upstream)));
    if (source_lag(source) > 0)
        return !job_input_is_paused(job, input) && cut_can_begin(job, input);
    bool has_news = (source->options.bounded && !input->has_ended) ||
                    (input->is_looked_up && !input->was_caught_up);
    return (has_news && source_is_current(source)) ||
           source_find_watermark(source, job->runtime) > source->watermark_us;
}

static bool timer_is_due(const Job *job)
{
    if (job->wake_at_us == INT64_MAX)
        return false;
    int64_t wait_us = MIN(job->wake_at_us - clock_wall_us(), US_PER_DAY);
    if (wait_us > 0)
        runtime_wake_by(job->runtime, clock_steady_us() + MAX(wait_us, SHORTEST_TIMER_US));
    return wait_us <= 0;
}

/* Whether a step would do something even with no new input. */
static bool has_work_of_its_own(const Job *job)
{
    bool can_make_more = job->has_more && !job->is_congested;
    return !job->started || can_make_more || timer_is_due(job) ||
           (job->holds && !processing_has_rows(job) && !job_must_hold(job));
}

bool job_has_work(Job *job)
{
    if (job->finished)
        return false;
    if (looks_up(job))
        tend_gate(job);
    bool has_answers = processing_tend(job);
    bool waits = job_is_put_off(job); /* Then only a view's changes cannot. */
    if (!waits && (has_answers || has_work_of_its_own(job)))
        return true;
    list_each (input, job->setup.inputs)
        if ((!waits || input->source == NULL) && input_has_work(job, input))
            return true;
    return false;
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
    if (job->lanes[lane->index].failure == NULL && !may_go_on(job, lane, &err)) {
        footprint_blame(
            footprint_largest(job->flow) ?: footprint_keeper(job->flow->operators.items[0]), &err);
        job_fail_lane(job, lane, &err);
    }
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
