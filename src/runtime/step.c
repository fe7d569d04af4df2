#include "runtime/step.h"

#include "runtime/scan.h"

/* Everything that waits for the stepper waits for a step, so steps are sized to take this long. */
#define STEP_TIME_US (20 * US_PER_MS)
#define SMALLEST_STEP_SIZE (4 * KIB)
/* For operators that count their work in rows. */
#define TYPICAL_ROW_SIZE 64
/* A step with less than this to go through stays on one lane. */
#define HEAVY_ROWS 2048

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

typedef struct Stepping {
    Runtime *runtime;
    const JobList *jobs;
    Arena *arena;
    List(Scan) scans;
    List(Assignment) assignments;
    int stage;
    Rewind *rewinds; /* For each job. */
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

static void begin_job(Stepping *self, Job *job, Step step)
{
    step.now_us = clock_wall_us();
    step.row_quota = job->step_size / TYPICAL_ROW_SIZE;
    job->lanes = ARENA_ARRAY(self->arena, Yield, step.lane_count);
    job->step = dataflow_begin(job->flow, step, self->arena);
}

static size_t count_changes(const View *view)
{
    size_t count = 0;
    for (int lane = 0; lane < view->lane_count; lane++)
        count += view->changes[lane].count;
    return count;
}

static void begin_without_scan(Stepping *self, Job *job)
{
    const View *input = job->setup.input;
    Step step = {.watermark_before_us = NO_TIME, .watermark_us = NO_TIME, .input = input};
    size_t rows = job->has_more ? HEAVY_ROWS : 0;
    if (input != NULL) {
        step.input_ended = job->input_complete || !job->setup.flow.plan->continuous;
        step.from_scratch = job->input_version != input->version_before;
        if (!step.from_scratch)
            rows = count_changes(input);
        else if (job->scan->scan.lookup == NULL)
            rows = state_table_size(input->table) / TYPICAL_ROW_SIZE;
        if (step.from_scratch)
            job->input_version = -1; /* Its operators are emptied, even if the step fails. */
    } else if (job->scan->kind == PLAN_SCAN_VIEW) {
        step.input_ended = true; /* A snapshot that has read the view, and is still giving rows. */
    }
    step.lane_count = job_lane_count(job, rows >= HEAVY_ROWS);
    begin_job(self, job, step);
}

static void join_scan(Stepping *self, Job *job)
{
    /* A client that can take a large transaction in parts is not made to take it whole. */
    bool little = source_lag(job->setup.source) <= BATCH_ROWS;
    Scan *scan = self->scans.items;
    for (size_t left = self->scans.count; left > 0; left--, scan++) {
        const Job *leader = scan->jobs.items[0];
        if (leader->scan->scan.relation->id == job->scan->scan.relation->id &&
            (little || leader->splittable == job->splittable) &&
            source_is_level_with(leader->setup.source, job->setup.source)) {
            list_push_in(self->arena, &scan->jobs, job);
            return;
        }
    }
    Scan alone = {0};
    list_push_in(self->arena, &alone.jobs, job);
    list_push_in(self->arena, &self->scans, alone);
}

static void begin_on_topic(Stepping *self, Job *job, int lane_count)
{
    int64_t watermark_us = job->setup.source->watermark_us;
    begin_job(self, job, (Step){lane_count, .watermark_before_us = watermark_us});
}

static void begin_scan(Stepping *self, Scan *scan)
{
    Error err;
    bool ok = scan_prepare(scan, self->arena, &err);
    for (size_t i = 0; i < scan->jobs.count; i++) {
        begin_on_topic(self, scan->jobs.items[i], ok ? scan->lane_count : 1);
        if (!ok)
            fail_job(self, scan->jobs.items[i], &err);
    }
    if (!ok)
        scan->chunks.count = 0;
    for (int lane = 0; scan->chunks.count > 0 && lane < scan->lane_count; lane++)
        list_push_in(self->arena, &self->assignments, ((Assignment){.scan = scan, lane}));
}

static void begin_jobs(Stepping *self)
{
    for (size_t i = 0; i < self->jobs->count; i++) {
        Job *job = self->jobs->items[i];
        Source *source = job->setup.source;
        if (source == NULL) {
            begin_without_scan(self, job);
            continue;
        }
        self->rewinds[i] =
            (Rewind){*source, arena_copy(self->arena, source->partitions.items,
                                         source->partitions.count * sizeof(SourcePartition))};
        /* A new view first takes a step over no rows, to have its answer whatever they hold. */
        if (!job->started && job->setup.flow.result_is_sink)
            begin_on_topic(self, job, 1);
        else
            join_scan(self, job);
    }
    for (size_t i = 0; i < self->scans.count; i++)
        begin_scan(self, &self->scans.items[i]);
}

static void run_assignments(Stepping *self, Task task)
{
    pool_run(self->runtime->pool, self->assignments.count, task, self);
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
    const JobList *jobs = &assignment.scan->jobs;
    int64_t started_us = clock_steady_us();
    scan_run(assignment.scan, assignment.lane, worker);
    int64_t busy_us = clock_steady_us() - started_us;
    for (size_t i = 0; i < jobs->count; i++)
        jobs->items[i]->lanes[assignment.lane].busy_us += busy_us;
}

static void advance_sources(Stepping *self)
{
    for (size_t i = 0; i < self->scans.count; i++)
        for (size_t j = 0; j < self->scans.items[i].jobs.count; j++)
            scan_pass(&self->scans.items[i], j);
    for (size_t i = 0; i < self->jobs->count; i++) {
        Job *job = self->jobs->items[i];
        Source *source = job->setup.source;
        if (source == NULL)
            continue;
        source->watermark_us = job->step->watermark_us =
            source_find_watermark(source, self->runtime);
        job->step->input_ended = source_has_ended(source);
    }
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

static void enforce_memory_limit(Stepping *self, Job *job)
{
    Runtime *runtime = self->runtime;
    size_t before = job->state_size;
    /* It is the large queries that must give way, not any that happens to add a row. */
    if (!job_measure_state(job) || runtime->state_size <= runtime->config.memory_limit ||
        before + job->state_size < runtime->config.memory_limit / 64 || failure_of(job) != NULL)
        return;
    Error err;
    error_set(&err, SQLSTATE_OUT_OF_MEMORY,
              "the query's state of %zu MB does not fit in the memory limit of %zu MB",
              job->state_size / MIB, runtime->config.memory_limit / MIB);
    error_hint(&err, "raise --memory-limit, or bound the state with a final window or a LIMIT");
    fail_job(self, job, &err);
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
        enforce_memory_limit(self, job);
        if (job->state_size > 0)
            assign_lanes(self, job);
    }
    run_assignments(self, settle_task);
}

static void gather_yield(Job *job)
{
    Yield *sum = &job->yield;
    *sum = (Yield){.failure = (Error *)failure_of(job)};
    for (int lane = 0; lane < job->step->lane_count; lane++) {
        Yield *part = &job->lanes[lane];
        if (sum->failure != NULL) {
            buffer_deinit(&part->output);
            buffer_deinit(&part->dead_letters);
            continue;
        }
        buffer_append_take(&sum->output, &part->output);
        buffer_append_take(&sum->dead_letters, &part->dead_letters);
        counters_add(&sum->counters, &part->counters);
        sum->busy_us = MAX(sum->busy_us, part->busy_us);
    }
}

static void adapt_step_size(const Stepping *self, Job *job)
{
    const Source *source = job->setup.source;
    double allowed_us = MAX((double)STEP_TIME_US / (double)MAX(self->scans.count, 1), US_PER_MS);
    size_t made = job->yield.output.length + job->yield.dead_letters.length;
    double load = MAX((double)job->yield.busy_us / allowed_us,
                      (double)made / (double)job->setup.output_per_step);
    bool was_cut = job->has_more || (source != NULL && source_lag(source) > 0);
    if (load > 2)
        job->step_size = MAX((size_t)((double)job->step_size / MIN(load, 16)), SMALLEST_STEP_SIZE);
    else if (was_cut && load < 0.5)
        job->step_size = MIN(job->step_size * (load < 0.1 ? 4 : 2), job->largest_step_size);
}

static void rewind_source(Source *source, const Rewind *rewind)
{
    *source = rewind->source;
    for (size_t i = 0; i < source->partitions.count; i++)
        source->partitions.items[i] = rewind->partitions[i];
}

static void end_job(Stepping *self, Job *job, const Rewind *rewind)
{
    gather_yield(job);
    bool kept = job->yield.failure == NULL;
    StepOutcome outcome = dataflow_end(job->flow, kept);
    View *result = job->setup.flow.result;
    job_measure_state(job);
    if (!kept) {
        if (job->setup.source != NULL)
            rewind_source(job->setup.source, rewind);
        if (result != NULL)
            view_end_step(result);
        return;
    }

    if (result != NULL && outcome.result_changes > 0)
        view_publish(result);
    if (job->setup.flow.result_is_sink)
        job->yield.counters.records_out = outcome.result_changes;
    job->yield.counters.records_in += outcome.view_rows_read;
    job->started = true;
    job->has_more = outcome.has_more;
    adapt_step_size(self, job);
    if (job->setup.input != NULL)
        job->input_version = job->setup.input->version;
    if (job->step->input_ended)
        job_leave_view(job);
    if (outcome.finished)
        job_finish(job);
}

void step_run(Runtime *runtime, const JobList *jobs)
{
    Stepping self = {runtime, jobs, &pool_own_worker(runtime->pool)->step_arena};
    self.rewinds = ARENA_ARRAY(self.arena, Rewind, jobs->count);
    begin_jobs(&self);
    run_assignments(&self, scan_task);
    advance_sources(&self);
    run_stages(&self);
    settle(&self);
    for (size_t i = 0; i < jobs->count; i++)
        end_job(&self, jobs->items[i], &self.rewinds[i]);
}
