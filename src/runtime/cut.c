#include "runtime/cut.h"

/* Splitting a transaction has its cost, so a step grows by this much before it does. */
#define STRETCH_FACTOR 2

Cut cut_begin(const Source *source, const int64_t *goals, size_t chunk_size, Arena *arena)
{
    Cut cut = {source, goals, chunk_size, arena, .positions = source_positions(source, arena)};
    cut.expected_us = ARENA_ARRAY(arena, int64_t, source->partitions.count);
    cut.ready = ARENA_ARRAY(arena, int64_t, source->partitions.count);
    for (size_t i = 0; i < source->partitions.count; i++) {
        cut.expected_us[i] = source->partitions.items[i].highest_us;
        cut.ready[i] = source_partition_ready(source, i);
    }
    return cut;
}

void cut_share(Cut *cut, const Source *other)
{
    for (size_t i = 0; i < other->partitions.count; i++)
        cut->ready[i] = MIN(cut->ready[i], source_partition_ready(other, i));
}

static bool add_chunk(Cut *cut, int index, int64_t until, Error *err)
{
    Topic *topic = cut->source->topic->topic;
    Chunk chunk;
    if (!topic->store->class->chunk(topic, index, cut->positions[index], until, cut->chunk_size,
                                    &chunk, err))
        return false;
    list_push_in(cut->arena, &cut->chunks, chunk);
    cut->positions[index] = chunk.to;
    cut->size += MAX(chunk.size, 1);

    /* One chunk is enough to learn the time of a partition that has never been read. */
    const SourcePartition *partition = &cut->source->partitions.items[index];
    int64_t *expected_us = &cut->expected_us[index];
    *expected_us = partition->highest_us == NO_TIME ? INT64_MAX : *expected_us + partition->pace_us;
    return true;
}

static int furthest_behind(const Cut *cut)
{
    int best = -1;
    for (size_t i = 0; i < cut->source->partitions.count; i++)
        if (cut->positions[i] < cut->goals[i] &&
            (best < 0 || cut->expected_us[i] < cut->expected_us[best]))
            best = (int)i;
    return best;
}

bool cut_fill(Cut *cut, size_t size, Error *err)
{
    int next;
    while ((next = furthest_behind(cut)) >= 0 && cut->size < size) {
        cut->is_starved = cut->ready[next] <= cut->positions[next];
        if (cut->is_starved)
            break;
        if (!add_chunk(cut, next, MIN(cut->goals[next], cut->ready[next]), err))
            return false;
    }
    cut->is_short = next >= 0;
    return true;
}

static bool find_commit(const Cut *cut, uint64_t *commit, Error *err)
{
    Topic *topic = cut->source->topic->topic;
    *commit = cut->source->topic->extent.compacted_commit;
    return topic->store->class->commit_at(topic, cut->positions, commit, err);
}

/* From `positions` on to the end of a commit, but not past the goals. */
static bool pass_commit(const Cut *cut, uint64_t commit, int64_t *positions, Error *err)
{
    Topic *topic = cut->source->topic->topic;
    if (!topic->store->class->pass_commit(topic, commit, positions, err))
        return false;
    for (size_t i = 0; i < cut->source->partitions.count; i++)
        positions[i] = MIN(positions[i], cut->goals[i]);
    return true;
}

static bool fill_to_commit(Cut *cut, uint64_t commit, size_t size, bool may_split, Error *err)
{
    size_t count = cut->source->partitions.count;
    int64_t *ends = arena_copy(cut->arena, cut->positions, count * sizeof *ends);
    if (!pass_commit(cut, commit, ends, err))
        return false;
    cut->goals = ends;
    bool ok = cut_fill(cut, may_split ? STRETCH_FACTOR * size : SIZE_MAX, err);
    cut->open_commit = cut->is_short ? commit : 0;
    return ok;
}

bool cut_fill_transactions(Cut *cut, size_t size, bool may_split, Error *err)
{
    uint64_t commit = (uint64_t)cut->source->open_commit;
    if (commit == 0) {
        if (!cut_fill(cut, size, err))
            return false;
        if (!cut->is_short || !source_is_local(cut->source))
            return true;
        if (!find_commit(cut, &commit, err))
            return false;
    }
    return fill_to_commit(cut, commit, size, may_split, err);
}

/* Two scans of one topic stay on one prefix of it. */
static bool are_twins(const Input *twin, const Input *input)
{
    return twin->source != NULL && twin->is_looked_up == input->is_looked_up &&
           source_is_level_with(twin->source, input->source);
}

static Cut begin_input(const Job *job, const Input *input, Arena *arena)
{
    Cut cut = cut_begin(input->source, job_input_goals(job, input, arena), job->step_size, arena);
    list_each (twin, job->setup.inputs)
        if (are_twins(twin, input))
            cut_share(&cut, twin->source);
    return cut;
}

/* What a temporal join looks up is read ahead of the rest, so it shares no cut with them. */
static bool is_in_step_with_others(const Input *input)
{
    return input->source != NULL && source_is_local(input->source) && !input->is_looked_up;
}

/* The commit at which the first of the local inputs has had its fill; UINT64_MAX if none does. */
static bool find_last_commit(const Job *job, Arena *arena, uint64_t *last, Error *err)
{
    *last = UINT64_MAX;
    for (size_t i = 0; i < job->input_count; i++) {
        if (is_in_step_with_others(&job->inputs[i]) && job->inputs[i].source->open_commit != 0) {
            *last = (uint64_t)job->inputs[i].source->open_commit;
            return true;
        }
    }
    for (size_t i = 0; i < job->input_count; i++) {
        if (!is_in_step_with_others(&job->inputs[i]))
            continue;
        uint64_t commit = UINT64_MAX;
        Cut cut = begin_input(job, &job->inputs[i], arena);
        if (!cut_fill(&cut, job->step_size, err) ||
            (cut.is_short && !find_commit(&cut, &commit, err)))
            return false;
        *last = MIN(*last, commit);
    }
    list_each (input, job->setup.inputs)
        if (is_in_step_with_others(input))
            *last = MAX(*last, input->source->topic->extent.compacted_commit);
    return true;
}

static void take_cut(Input *input, const Cut *cut)
{
    input->until = cut->positions;
    if (!source_has_reached(input->source, cut->positions, input->source->partitions.count))
        input->source->open_commit = (int64_t)cut->open_commit;
}

static bool cut_local_inputs(Job *job, Arena *arena, Error *err)
{
    uint64_t last;
    if (!find_last_commit(job, arena, &last, err))
        return false;
    list_each (input, job->setup.inputs) {
        if (!is_in_step_with_others(input))
            continue;
        Cut cut = begin_input(job, input, arena);
        if (!(last == UINT64_MAX
                  ? cut_fill(&cut, SIZE_MAX, err)
                  : fill_to_commit(&cut, last, job->step_size, job->splittable, err)))
            return false;
        take_cut(input, &cut);
    }
    return true;
}

static int64_t backlog_time(const Input *input)
{
    int64_t lowest_us = INT64_MAX;
    for (size_t i = 0; i < input->source->partitions.count; i++) {
        const SourcePartition *partition = &input->source->partitions.items[i];
        if (partition->position < source_partition_goal(partition))
            lowest_us = MIN(lowest_us, partition->highest_us);
    }
    return lowest_us;
}

static Input *next_uncut(Job *job)
{
    Input *best = NULL;
    list_each (input, job->setup.inputs)
        if (input->source != NULL && input->until == NULL &&
            (best == NULL || backlog_time(input) < backlog_time(best)))
            best = input;
    return best;
}

bool cut_inputs(Job *job, Arena *arena, Error *err)
{
    if (!cut_local_inputs(job, arena, err))
        return false;
    size_t room = job->step_size;
    for (Input *input; (input = next_uncut(job)) != NULL;) {
        Cut cut = begin_input(job, input, arena);
        if (!cut_fill_transactions(&cut, room, job->splittable, err))
            return false;
        room -= cut.is_starved ? room : MIN(room, cut.size);
        list_each (twin, job->setup.inputs)
            if (twin->until == NULL && are_twins(twin, input))
                take_cut(twin, &cut);
    }
    return true;
}

bool cut_can_begin(const Job *job, const Input *input)
{
    if (is_in_step_with_others(input))
        return true;
    Arena *arena = &pool_own_worker(job->runtime->pool)->step_arena;
    ArenaMark mark = arena_mark(arena);
    const Input *first = NULL;
    bool is_ready = true;
    list_each (other, job->setup.inputs) {
        if (other->source == NULL || is_in_step_with_others(other) ||
            (first != NULL && backlog_time(other) >= backlog_time(first)))
            continue;
        Cut cut = begin_input(job, other, arena);
        int next = furthest_behind(&cut);
        first = next < 0 ? first : other;
        is_ready = next < 0 ? is_ready : cut.ready[next] > cut.positions[next];
    }
    arena_rewind(arena, mark);
    return is_ready;
}
