#include "runtime/job_memory.h"

#include "base/stint.h"
#include "exec/footprint.h"
#include "runtime/engine.h"

#define COUNTED_GRAIN (256 * KIB)
/* A step that cannot be divided, such as the scan of a large view, may take this many stall limits.
 */
#define STALLS_PER_STEP 12
#define CLIENT_REMEDY "narrow it with WHERE or LIMIT, check its joins' conditions"

/* Jobs share a worker's step arena, so its growth goes to whichever the worker last entered. */
static _Thread_local struct {
    Job *job;
    Yield *yield;
    const Arena *step_arena;
    size_t arena_size;
    Stint stint; /* Of the batch at hand. */
    Stint whole; /* Only timed. */
} visit;

static void count_growth(void)
{
    Yield *yield = visit.yield;
    yield->gathered_size += visit.step_arena->size - visit.arena_size;
    visit.arena_size = visit.step_arena->size;
    /* Twice, as all of it is copied before the step ends: into state, or to the client or sink. */
    size_t size = 2 * (yield->gathered_size + yield->output_size + yield->dead_letters.length);
    account_change(&visit.job->account, &yield->counted_size, size - size % COUNTED_GRAIN);
}

void job_memory_leave(void)
{
    if (visit.job == NULL)
        return;
    count_growth();
    stint_end(&visit.stint);
    visit.job = NULL;
}

bool job_memory_enter(Job *job, const Lane *lane, Error *err)
{
    Yield *yield = &job->lanes[lane->index];
    if (visit.job != job || visit.yield != yield) {
        job_memory_leave();
        visit = (typeof(visit)){job,
                                yield,
                                lane->step_arena,
                                lane->step_arena->size,
                                .stint = {&job->account, job->setup.cancelled},
                                .whole.limit_us = STALLS_PER_STEP * stint_stall_limit_us()};
        stint_begin(&visit.stint);
    }
    count_growth();
    stint_renew(&visit.stint);
    if (!stint_check_time(&visit.whole, err))
        return false;
    if (job->account.is_persistent)
        return account_check(&job->account, "one step of the query", "check its joins' conditions",
                             err);
    return account_check(&job->account, "the query", CLIENT_REMEDY, err);
}

bool job_measure_state(Job *job)
{
    const View *result = job->setup.flow.result;
    size_t before = job->state_size;
    size_t size = (job->flow == NULL ? 0 : dataflow_state_size(job->flow)) +
                  (result == NULL ? 0 : view_size(result));
    if (!job->account.is_persistent) {
        account_change(&job->account, &job->state_size, size);
    } else if (size != before) {
        job->state_size = size;
        job->runtime->state_size += size - before;
        budget_set_state_size(job->runtime->state_size);
    }
    return size > before;
}

bool job_memory_check_held(const Job *job, Error *err)
{
    return job->flow == NULL || account_check(&job->account, "the query", CLIENT_REMEDY, err) ||
           footprint_blame(footprint_largest(job->flow), err);
}

bool job_memory_check_growth(Job *job, Error *err)
{
    const Runtime *runtime = job->runtime;
    size_t before = job->state_size, limit = runtime->config.memory_limit;
    for (int lane = 0; lane < job->step->lane_count; lane++)
        account_change(&job->account, &job->lanes[lane].counted_size, 0);
    if (!job_measure_state(job))
        return true;
    if (!job->account.is_persistent)
        return job_memory_check_held(job, err);
    /* It is the large queries that must give way, not any that happens to add a row. */
    if (runtime->state_size <= limit || before + job->state_size < limit / 64)
        return true;
    error_set(err, SQLSTATE_OUT_OF_MEMORY,
              "the query's state of %zu MB does not fit in the memory limit of %zu MB",
              job->state_size / MIB, limit / MIB);
    error_hint(err, "bound the state with a final window, WITHIN or a TTL, or raise --memory-limit "
                    "and RESTART the query");
    return footprint_blame(footprint_largest(job->flow), err);
}
