#include "runtime/gather.h"

#define PACE_FACTOR 8

/* A slow query must not hold up a fast one, and one that can take a large transaction in parts must
 * not be made to take it whole. */
bool jobs_keep_pace(const Job *left, const Job *right)
{
    const ReadingPace *first = &left->pace, *second = &right->pace;
    return left->splittable == right->splittable &&
           (MIN(first->steps, second->steps) < STEPS_TO_KNOW_PACE ||
            (first->us_per_byte < PACE_FACTOR * second->us_per_byte &&
             second->us_per_byte < PACE_FACTOR * first->us_per_byte));
}

/* Not for clients, of which there may always be a new one to wait for. */
static bool may_gather(const Subscriber *leader)
{
    const Source *source = leader->input->source;
    return leader->job->setup.query_id != NULL && leader->input->until == NULL &&
           !source_is_remote(source) && source_lag(source) > SHARED_WHATEVER_THE_PACE;
}

/* How far the one is ahead; 0 unless it lies on the other's way to the same end. */
static int64_t lead_of(const Source *ahead, const Source *behind)
{
    if (ahead->topic != behind->topic || ahead->partitions.count != behind->partitions.count)
        return 0;
    int64_t lead = 0;
    for (size_t i = 0; i < ahead->partitions.count; i++) {
        const SourcePartition *first = &ahead->partitions.items[i];
        const SourcePartition *second = &behind->partitions.items[i];
        if (first->position < second->position || first->position > source_partition_goal(second) ||
            source_partition_goal(first) != source_partition_goal(second))
            return 0;
        lead += first->position - second->position;
    }
    return lead;
}

/* Waiting pays while more is left to read together than the other must read alone. */
static Scan *nearest_ahead(const Subscriber *behind, Scan *scans, size_t count)
{
    Scan *nearest = NULL;
    int64_t least = INT64_MAX;
    for (Scan *scan = scans; scan < scans + count; scan++) {
        const Subscriber *other = scan->subscribers.items;
        if (other->input->relation_id != behind->input->relation_id)
            continue;
        int64_t lead = lead_of(other->input->source, behind->input->source);
        if (lead > 0 && lead < least && lead <= source_lag(other->input->source) &&
            may_gather(other) && jobs_keep_pace(other->job, behind->job)) {
            nearest = scan;
            least = lead;
        }
    }
    return nearest;
}

void gather_scans(Scan *scans, size_t count)
{
    for (Scan *scan = scans; count > 1 && scan < scans + count; scan++) {
        const Subscriber *leader = scan->subscribers.items;
        Scan *ahead = may_gather(leader) ? nearest_ahead(leader, scans, count) : NULL;
        if (ahead != NULL) {
            ahead->waits = true;
            scan->ahead = ahead->subscribers.items[0].input->source;
        }
    }
}
