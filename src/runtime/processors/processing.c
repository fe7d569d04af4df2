#include "runtime/processors/processing.h"

#include "runtime/processors/process_operator.h"

/* A full queue, by the work that it is for each process of the largest pool, or by its size. */
#define QUEUE_US US_PER_SECOND
#define QUEUE_SIZE (8 * MIB)
#define STEPS_PER_QUEUE 4

/* The first at or after *index, which is moved to it; NULL if there is none. */
static ProcessOperator *find_processor(const Job *job, size_t *index)
{
    for (; job->has_processors && job->flow != NULL && *index < job->flow->operators.count;
         ++*index)
        if (job->flow->operators.items[*index]->class == &process_class)
            return (ProcessOperator *)job->flow->operators.items[*index];
    return NULL;
}

/* As a part of a full queue. Until its pace is known, a processor gets one step's rows. */
static double fullness(const ProcessOperator *processor, Volume volume, double row_us)
{
    if (row_us == 0)
        return volume.rows > 0;
    double work_us = (double)volume.rows * row_us / processor->plan->options.max_instances;
    return MAX(work_us / QUEUE_US, (double)volume.size / QUEUE_SIZE);
}

bool processing_tend(Job *job)
{
    bool has_news = false, drains = job->nets || job->setup.flow.result_is_sink;
    job->is_congested = false;
    ProcessOperator *processor;
    for (size_t i = 0; (processor = find_processor(job, &i)) != NULL; i++) {
        PoolStatus status = process_operator_tend(processor);
        has_news |= status.fault != NULL || status.ready > processor->given;
        job->is_congested |= drains ? processor->in_flight.rows > 0
                                    : fullness(processor, processor->in_flight, status.row_us) >= 1;
    }
    return has_news;
}

void processing_rest(Job *job)
{
    ProcessOperator *processor;
    for (size_t i = 0; (processor = find_processor(job, &i)) != NULL; i++)
        process_operator_rest(processor);
}

bool processing_is_outdated(const Job *job, const CatalogSnapshot *snapshot)
{
    const ProcessOperator *processor;
    for (size_t i = 0; (processor = find_processor(job, &i)) != NULL; i++) {
        const FunctionEntry *planned = processor->plan->processor;
        const FunctionEntry *present = snapshot_function_by_id(snapshot, planned->id);
        if (present == NULL || strcmp(planned->sql, present->sql) != 0)
            return true;
    }
    return false;
}

static bool has_rows(const ProcessOperator *processor)
{
    return process_operator_first(processor) < process_operator_next(processor);
}

bool processing_has_rows(const Job *job)
{
    const ProcessOperator *processor;
    for (size_t i = 0; (processor = find_processor(job, &i)) != NULL; i++)
        if (has_rows(processor))
            return true;
    return false;
}

size_t processing_answered_rows(const Job *job)
{
    int64_t rows = 0;
    const ProcessOperator *processor;
    for (size_t i = 0; (processor = find_processor(job, &i)) != NULL; i++)
        if (processor->pool != NULL)
            rows +=
                processor->in_flight.rows - process_pool_status(processor->pool).load.queue_length;
    return (size_t)MAX(rows, 0);
}

/* Operators come after their inputs, so the rows have all reached one when its turn comes. */
bool processing_has_passed(const Job *job, ProcessingMark *mark)
{
    const ProcessOperator *processor;
    while ((processor = find_processor(job, &mark->operator_index)) != NULL) {
        if (mark->parcel_end == 0)
            mark->parcel_end = process_operator_next(processor);
        if (has_rows(processor) && process_operator_first(processor) < mark->parcel_end)
            return false;
        *mark = (ProcessingMark){mark->operator_index + 1};
    }
    return true;
}

double processing_keep_step(Job *job, Arena *step_arena)
{
    double load = job->is_congested; /* Then it read nothing, which is no reason to read more. */
    ProcessOperator *processor;
    for (size_t i = 0; (processor = find_processor(job, &i)) != NULL; i++) {
        process_operator_keep_step(processor, step_arena);
        double row_us = processor->pool == NULL ? 0 : process_pool_status(processor->pool).row_us;
        double part = fullness(processor, processor->taken, row_us);
        load = MAX(load, row_us == 0 ? part : STEPS_PER_QUEUE * part);
    }
    return load;
}
