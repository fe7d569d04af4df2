/* Sizes a job's steps. Everything that waits for the stepper waits for a step, so they are kept
 * short. But some cost much whatever their size, as when a total changes that every row is compared
 * with. Smaller steps would only repeat that work more often, and make a backlog quadratic. */
#include "runtime/job.h"

/* Steps start small, as nothing is known yet of what a row costs or gives. */
#define FIRST_STEP_SIZE (32 * KIB)
#define FIRST_PROCESSED_STEP_SIZE (4 * KIB) /* A program may take seconds for each row. */
#define LARGEST_STEP_SIZE (128 * MIB)
/* For each worker. A join holds all of a step's rows, and gains nothing from having more. */
#define LARGEST_JOINED_STEP_SIZE (4 * MIB)
/* For a client that is sent rows as they come: a filter may start to pass them all at any time. */
#define LARGEST_STREAMED_STEP_SIZE (4 * MIB)
#define STEP_TIME_US (20 * US_PER_MS)
#define LONE_STEP_TIME_US (80 * US_PER_MS)
#define LONE_STEPS 12
#define SMALLEST_STEP_SIZE (4 * KIB)
/* On a backlog, a step below this is followed by one of another size, to learn its fixed cost. */
#define SUSPECT_STEP_SIZE (256 * KIB)
/* A step may always take this many times its fixed cost. */
#define FIXED_COST_MULTIPLE 3

void job_choose_step_size(Job *job, const PlanNodes *nodes)
{
    bool is_streamed = job->setup.query_id == NULL, joins = false, only_appends = true;
    list_each (item, nodes) {
        const PlanNode *node = *item;
        is_streamed &= node->kind != PLAN_AGGREGATE;
        joins |= node->kind == PLAN_JOIN;
        only_appends &= node->append_only;
        job->sums_changes |= node->kind == PLAN_AGGREGATE && !node->append_only;
    }
    const RuntimeConfig *config = &job->runtime->config;
    size_t largest = is_streamed ? LARGEST_STREAMED_STEP_SIZE : LARGEST_STEP_SIZE;
    /* A step holds several times what it reads. */
    largest = MIN(largest, MAX(config->memory_limit / 128, MIB));
    if (joins && only_appends)
        largest = MIN(largest, LARGEST_JOINED_STEP_SIZE * (size_t)config->workers);
    job->largest_step_size = largest;
    job->step_size = job->has_processors ? FIRST_PROCESSED_STEP_SIZE : FIRST_STEP_SIZE;
}

/* From two steps of clearly different sizes: the time that one without input would take. */
static void estimate_fixed_cost(Job *job)
{
    StepCost now = {job->yield.counters.records_in, job->yield.busy_us}, then = job->last_cost;
    StepCost small = now.records < then.records ? now : then;
    StepCost large = now.records < then.records ? then : now;
    job->last_cost = now;
    if (small.records == 0 || 2 * large.records < 3 * small.records)
        return;
    double record_us =
        (double)(large.busy_us - small.busy_us) / (double)(large.records - small.records);
    int64_t fixed_us = small.busy_us - (int64_t)(record_us * (double)small.records);
    job->fixed_cost_us = MAX(MIN(fixed_us, large.busy_us), 0);
}

/* The estimate goes stale as state grows, so operators that can tell are believed first. */
static int64_t fixed_cost_us(const Job *job)
{
    Rework rework = job->outcome.rework;
    int64_t rows = MAX(MAX(rework.rows, job->yield.counters.records_in), 1);
    double share = (double)rework.shared_rows / (double)rows;
    return MAX(job->fixed_cost_us, (int64_t)(share * (double)job->yield.busy_us));
}

/* An aggregate gives each group that changed once a step, so longer steps save it work. It gets
 * them when no other job has had to wait for the stepper for a while. */
static int64_t time_share_us(Job *job, size_t job_count, uint64_t step_number)
{
    bool stays_alone = job_count == 1 && step_number == job->last_step_number + 1;
    job->lone_steps = stays_alone ? job->lone_steps + 1 : 0;
    job->last_step_number = step_number;
    if (job->sums_changes && job->lone_steps >= LONE_STEPS)
        return LONE_STEP_TIME_US;
    return MAX(STEP_TIME_US / (int64_t)job_count, US_PER_MS / 2);
}

void job_adapt_step_size(Job *job, size_t job_count, uint64_t step_number)
{
    bool was_cut = job->has_more || (job_lag(job) > 0 && job->yield.counters.records_in > 0);
    if (was_cut)
        estimate_fixed_cost(job);
    int64_t share_us = time_share_us(job, job_count, step_number);
    int64_t allowed_us = MAX(share_us, FIXED_COST_MULTIPLE * fixed_cost_us(job));
    size_t made = job->yield.output_size + job->yield.dead_letters.length;
    double output_load = MAX((double)made / (double)job->setup.output_per_step, job->handover_load);
    double load = MAX((double)job->yield.busy_us / (double)allowed_us, output_load);
    bool probes =
        job->step_size < SUSPECT_STEP_SIZE && job->last_cost.records > 0 && output_load < 0.5;
    if (load > 2 && job->step_size > SMALLEST_STEP_SIZE)
        job->step_size = MAX((size_t)((double)job->step_size / MIN(load, 16)), SMALLEST_STEP_SIZE);
    else if (was_cut && (load < 0.5 || probes))
        job->step_size = MIN(job->step_size * (load < 0.1 ? 4 : 2), job->largest_step_size);
}
