#include "runtime/step.h"

#include "runtime/gather.h"
#include "runtime/job_memory.h"
#include "runtime/processors/processing.h"
#include "runtime/query.h"
#include "runtime/scan.h"

/* For operators that count their work in rows. */
#define TYPICAL_ROW_SIZE 64
/* A step with less than this to go through stays on one lane. */
#define HEAVY_ROWS 2048
/* Jobs that last took less than this together are done sooner than a worker could be woken. */
#define SLIGHT_WORK_US 100
/* A step that lacks what is on its way is undone, and tried again after at most this long. */
#define LONGEST_RETRY_WAIT_US (100 * US_PER_MS)

typedef struct Assignment {
    union {
        Job *job;
        const Scan *scan;
    };
    int lane;
} Assignment;

/* A source as it was, in case the step fails. */
typedef struct Rewind {
    Source source;
    SourcePartition *partitions;
} Rewind;

/* A job's part in the step. */
typedef struct Turn {
    int lane_count;
    int next_phase;
    const Error *failure; /* Before it has lanes. */
    Rewind *rewinds;      /* For each input. */
} Turn;

typedef struct Stepping {
    Runtime *runtime;
    const JobList *jobs;
    Arena *arena;
    List(Scan) scans;
    int phase_count;
    List(Assignment) assignments;
    int stage;
    bool is_slight;
} Stepping;

static const Error *failure_of(const Job *job)
{
    for (int lane = 0; lane < job->step->lane_count; lane++)
        if (job->lanes[lane].failure != NULL)
            return job->lanes[lane].failure; /* The lowest lane has the earliest rows. */
    return NULL;
}

static void fail_job(Stepping *self, Job *job, const Error *err)
{
    job_fail_lane(job, &(Lane){.step_arena = self->arena}, err);
}

static size_t count_changes(const View *view)
{
    size_t count = 0;
    for (int lane = 0; lane < view->lane_count; lane++)
        count += view->changes[lane].count;
    return count;
}

static bool missed_changes(const Input *input)
{
    return input->view != NULL && input->version != input->view->version_before;
}

static bool is_narrow(const Job *job, const Input *input)
{
    const Bindings *bindings = &job->setup.flow.bindings;
    return input->scan->scan.lookup != NULL || input->scan->scan.range != NULL ||
           (bindings->lens_count > 0 && bindings->lenses[0].only_keys != NULL);
}

/* Returns roughly how many rows the step will read of it. */
static size_t describe_view(const Job *job, Input *input, bool from_scratch, StepInput *out)
{
    *out = (StepInput){NO_TIME, NO_TIME, .caught_up = true, .ended = true, .view = input->view};
    if (input->view == NULL)
        return 0;
    out->ended = !job->setup.flow.plan->continuous || query_has_finished(input->upstream);
    out->whole = from_scratch || missed_changes(input);
    if (from_scratch)
        input->version = -1; /* The operators are emptied, even if the step fails. */
    if (!out->whole)
        return count_changes(input->view);
    return is_narrow(job, input) ? 0 : state_table_size(input->view->table) / TYPICAL_ROW_SIZE;
}

static void begin_job(Stepping *self, Job *job)
{
    Step step = {.now_us = clock_wall_us(),
                 .from_scratch = job->must_restart,
                 .is_retry = job_is_retrying(job),
                 .row_quota = job->is_congested ? 0 : job->step_size / TYPICAL_ROW_SIZE};
    step.inputs = ARENA_ARRAY(self->arena, StepInput, job->input_count);
    for (size_t i = 0; i < job->input_count && !job->setup.flow.mirrors_views; i++)
        step.from_scratch = step.from_scratch || missed_changes(&job->inputs[i]);

    size_t rows = job->has_more || job->holds ? HEAVY_ROWS : processing_answered_rows(job);
    for (size_t i = 0; i < job->input_count; i++) {
        const Source *source = job->inputs[i].source;
        if (source == NULL)
            rows += describe_view(job, &job->inputs[i], step.from_scratch, &step.inputs[i]);
        else
            step.inputs[i].watermark_before_us =
                job->inputs[i].has_ended ? INT64_MAX : source->watermark_us;
    }
    step.lane_count = MAX(job->turn->lane_count, job_lane_count(job, rows >= HEAVY_ROWS));
    job->lanes = ARENA_ARRAY(self->arena, Yield, step.lane_count);
    for (int lane = 0; lane < step.lane_count; lane++)
        job->lanes[lane].outputs =
            ARENA_ARRAY(self->arena, Buffer, plan_output_count(job->setup.flow.plan));
    job->step = dataflow_begin(job->flow, step, self->arena);
    if (job->turn->failure != NULL)
        fail_job(self, job, job->turn->failure);
}

static void subscribe(Stepping *self, Job *job, Input *input)
{
    size_t at = 0;
    while (at < self->scans.count && !scan_admits(&self->scans.items[at], job, input))
        at++;
    if (at == self->scans.count)
        list_push_in(self->arena, &self->scans, (Scan){0});
    list_push_in(self->arena, &self->scans.items[at].subscribers, ((Subscriber){job, input}));
}

static void choose_input(Stepping *self, Job *job)
{
    Turn *turn = job->turn = ARENA_NEW(self->arena, Turn);
    turn->rewinds = ARENA_ARRAY(self->arena, Rewind, job->input_count);
    for (size_t i = 0; i < job->input_count; i++) {
        const Source *source = job->inputs[i].source;
        job->inputs[i].until = NULL;
        if (source != NULL)
            turn->rewinds[i] =
                (Rewind){*source, arena_copy(self->arena, source->partitions.items,
                                             source->partitions.count * sizeof(SourcePartition))};
    }
    /* A new view first takes a step over no records, to have its answer whatever they hold. */
    if (!job->started && job->setup.flow.result_is_sink)
        return;
    Error err;
    if ((job->input_count > 1 || job_is_retrying(job)) && !cut_inputs(job, self->arena, &err))
        turn->failure = arena_copy(self->arena, &err, sizeof err);
    for (size_t i = 0; i < job->input_count && turn->failure == NULL; i++)
        if (job->inputs[i].source != NULL && !job_input_is_paused(job, &job->inputs[i]))
            subscribe(self, job, &job->inputs[i]);
}

static void prepare_scan(Stepping *self, Scan *scan)
{
    Error err;
    bool ok = scan_prepare(scan, self->arena, &err);
    if (ok && scan->chunks.count == 0)
        return;
    for (size_t i = 0; i < scan->subscribers.count; i++)
        scan->phase = MAX(scan->phase, scan->subscribers.items[i].job->turn->next_phase);
    for (size_t i = 0; i < scan->subscribers.count; i++) {
        Turn *turn = scan->subscribers.items[i].job->turn;
        turn->next_phase = scan->phase + 1;
        turn->lane_count = MAX(turn->lane_count, scan->lane_count);
        if (!ok)
            turn->failure = arena_copy(self->arena, &err, sizeof err);
    }
    self->phase_count = MAX(self->phase_count, scan->phase + 1);
}

static bool is_slight(const JobList *jobs)
{
    int64_t busy_us = 0;
    list_each (job, jobs) {
        if ((*job)->step->lane_count > 1)
            return false;
        busy_us += MAX((*job)->yield.busy_us, 1);
    }
    return busy_us < SLIGHT_WORK_US;
}

static void begin_jobs(Stepping *self)
{
    for (size_t i = 0; i < self->jobs->count; i++)
        choose_input(self, self->jobs->items[i]);
    gather_scans(self->scans.items, self->scans.count);
    for (size_t i = 0; i < self->scans.count; i++)
        prepare_scan(self, &self->scans.items[i]);
    for (size_t i = 0; i < self->jobs->count; i++)
        begin_job(self, self->jobs->items[i]);
    self->is_slight = is_slight(self->jobs);
}

static void run_assignments(Stepping *self, Task task)
{
    (self->is_slight ? pool_run_alone : pool_run)(self->runtime->pool, self->assignments.count,
                                                  task, self);
    self->assignments.count = 0;
}

static void assign_lanes(Stepping *self, Job *job)
{
    for (int lane = 0; lane < job->step->lane_count; lane++)
        list_push_in(self->arena, &self->assignments, ((Assignment){.job = job, lane}));
}

static void scan_task(void *context, size_t index, Worker *worker)
{
    Assignment assignment = ((Stepping *)context)->assignments.items[index];
    scan_run(assignment.scan, assignment.lane, worker);
    job_memory_leave();
}

static void run_scans(Stepping *self)
{
    for (int phase = 0; phase < self->phase_count; phase++) {
        list_each (scan, &self->scans)
            for (int lane = 0;
                 scan->phase == phase && scan->chunks.count > 0 && lane < scan->lane_count; lane++)
                list_push_in(self->arena, &self->assignments, ((Assignment){.scan = scan, lane}));
        run_assignments(self, scan_task);
    }
    for (size_t i = 0; i < self->scans.count; i++)
        scan_pass(&self->scans.items[i]);
}

static void describe_progress(Job *job)
{
    for (size_t i = 0; i < job->input_count; i++) {
        Source *source = job->inputs[i].source;
        StepInput *input = &job->step->inputs[i];
        if (source == NULL)
            continue;
        source->watermark_us = input->watermark_us = source_find_watermark(source, job->runtime);
        input->caught_up = source_is_current(source) && source_lag(source) == 0;
        input->ended = source_is_current(source) && source_has_ended(source);
    }
    job->step->holds = job_must_hold(job);
}

static void stage_task(void *context, size_t index, Worker *worker)
{
    const Stepping *self = context;
    Assignment assignment = self->assignments.items[index];
    Job *job = assignment.job;
    Lane lane = {assignment.lane, &worker->scratch, &worker->step_arena};
    int64_t started_us = clock_steady_us();
    Error err;
    if (job_lane_is_live(job, &lane) && !dataflow_run(job->flow, self->stage, &lane, &err))
        job_fail_lane(job, &lane, &err);
    job_memory_leave();
    job->lanes[lane.index].busy_us += clock_steady_us() - started_us;
}

static void run_stages(Stepping *self)
{
    for (;; self->stage++) {
        for (size_t i = 0; i < self->jobs->count; i++) {
            Job *job = self->jobs->items[i];
            if (self->stage < dataflow_stage_count(job->flow) && failure_of(job) == NULL) {
                dataflow_arrange(job->flow, self->stage, self->arena);
                assign_lanes(self, job);
            }
        }
        if (self->assignments.count == 0)
            return;
        run_assignments(self, stage_task);
    }
}

static void settle_task(void *context, size_t index, Worker *worker UNUSED)
{
    Assignment assignment = ((Stepping *)context)->assignments.items[index];
    dataflow_settle(assignment.job->flow, assignment.lane, failure_of(assignment.job) == NULL);
}

static void settle(Stepping *self)
{
    for (size_t i = 0; i < self->jobs->count; i++) {
        Job *job = self->jobs->items[i];
        if (failure_of(job) == NULL)
            job->outcome = dataflow_outcome(job->flow, self->arena);
        Error err;
        if (!job_memory_check_growth(job, &err) && failure_of(job) == NULL)
            fail_job(self, job, &err);
        if (job->state_size > 0 || dataflow_always_settles(job->flow))
            assign_lanes(self, job);
    }
    run_assignments(self, settle_task);
}

static void gather_yield(Job *job)
{
    Yield *sum = &job->yield;
    int output_count = plan_output_count(job->setup.flow.plan);
    *sum = (Yield){job->lanes[0].outputs, .failure = (Error *)failure_of(job)};
    for (int lane = 0; lane < job->step->lane_count; lane++) {
        Yield *part = &job->lanes[lane];
        if (sum->failure != NULL) {
            for (int i = 0; i < output_count; i++)
                buffer_deinit(&part->outputs[i]);
            buffer_deinit(&part->dead_letters);
            continue;
        }
        for (int i = 0; lane > 0 && i < output_count; i++)
            buffer_append_take(&sum->outputs[i], &part->outputs[i]);
        sum->output_size += part->output_size;
        buffer_append_take(&sum->dead_letters, &part->dead_letters);
        counters_add(&sum->counters, &part->counters);
        sum->busy_us = MAX(sum->busy_us, part->busy_us);
    }
}

static void rewind_source(Source *source, const Rewind *rewind)
{
    *source = rewind->source;
    for (size_t i = 0; i < source->partitions.count; i++)
        source->partitions.items[i] = rewind->partitions[i];
}

static void keep_step(const Stepping *self, Job *job)
{
    const StepOutcome *outcome = &job->outcome;
    View *result = job->setup.flow.result;
    if (result != NULL && outcome->result_changes > 0)
        view_publish(result);
    if (job->setup.flow.result_is_sink)
        job->yield.counters.records_out = outcome->result_changes;
    job->yield.counters.records_in += outcome->view_rows_read;
    job->started = true;
    job->must_restart = false;
    job->holds = job->step->holds;
    job->rebuilding = job->rebuilding && job->holds;
    job->has_more = outcome->has_more;
    job->wake_at_us = outcome->wake_at_us;
    job->handover_load = processing_keep_step(job, self->arena);
    job_adapt_step_size(job, self->jobs->count, self->runtime->step_number);
    for (size_t i = 0; i < job->input_count; i++) {
        Input *input = &job->inputs[i];
        if (input->view != NULL)
            input->version = input->view->version;
        /* One that may have to start from scratch needs even the views that have ended. */
        if (job->step->inputs[i].ended && job->setup.query_id == NULL)
            job_leave_view(input);
        input->has_ended = job->step->inputs[i].ended;
        input->was_caught_up = job->step->inputs[i].caught_up;
    }
    if (outcome->finished)
        job_finish(job);
}

static void end_job(const Stepping *self, Job *job)
{
    gather_yield(job);
    if (job->yield.failure == NULL) {
        keep_step(self, job);
    } else {
        for (size_t i = 0; i < job->input_count; i++)
            if (job->inputs[i].source != NULL)
                rewind_source(job->inputs[i].source, &job->turn->rewinds[i]);
        if (job->setup.flow.result != NULL)
            view_end_step(job->setup.flow.result);
        if (error_is(job->yield.failure, SQLSTATE_OUT_OF_MEMORY))
            pool_release_soon(self->runtime->pool);
        /* Whoever restarts the query may have mended a program, so its answers must not stay. */
        if (!error_is(job->yield.failure, SQLSTATE_PENDING))
            processing_rest(job);
    }
    job_measure_state(job);
}

static void run_jobs(Runtime *runtime, const JobList *jobs)
{
    Stepping self = {runtime, jobs, &pool_own_worker(runtime->pool)->step_arena};
    runtime->step_number++;
    begin_jobs(&self);
    run_scans(&self);
    for (size_t i = 0; i < jobs->count; i++)
        describe_progress(jobs->items[i]);
    run_stages(&self);
    settle(&self);
    for (size_t i = 0; i < jobs->count; i++)
        end_job(&self, jobs->items[i]);
}

/* Returns whether the job follows a view, whose changes it must take in this round all the same. */
static bool put_off_topics(Job *job)
{
    if (!job_is_retrying(job))
        job_begin_retries(job);
    job->retry_wait_us = MIN(MAX(2 * job->retry_wait_us, US_PER_MS), LONGEST_RETRY_WAIT_US);
    job->retry_due_us = clock_steady_us() + job->retry_wait_us;
    list_each (input, job->setup.inputs)
        if (input->view != NULL && input->version != input->view->version)
            return true;
    return false;
}

void step_run(Runtime *runtime, const JobList *jobs)
{
    run_jobs(runtime, jobs);
    JobList again = {0};
    list_each (item, jobs) {
        Job *job = *item;
        if (job->yield.failure == NULL || !error_is(job->yield.failure, SQLSTATE_PENDING))
            job->retry_wait_us = job_is_put_off(job) ? job->retry_wait_us : 0;
        else if (put_off_topics(job))
            list_push(&again, job);
    }
    if (again.count > 0)
        run_jobs(runtime, &again);
    list_deinit(&again);
}
