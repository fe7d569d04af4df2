/* The readers' side of the caches. What a lease has granted stays there until it is renewed, or
 * until the next round, so workers read those records where they lie.
 *
 * Nothing in a partition tells it from another of the same name but its records. So a lease grants
 * nothing until the last record that its reader read has been fetched again, and is the same. If
 * compaction or retention has removed that record, the partition is trusted. */
#include "base/hash.h"
#include "stores/kafka/source/shared.h"

/* One step gets this part of the allowance, so that more is fetched while it runs. */
#define GRANTED_PART 4

static Landmark landmark_of(const Record *record)
{
    uint64_t parts[] = {hash_bytes(record->key), hash_bytes(record->value),
                        (uint64_t)record->timestamp_us};
    uint64_t digest = hash_bytes((Slice){(const char *)parts, sizeof parts});
    return (Landmark){record->offset, (int64_t)(digest | 1)};
}

static void check_landmark(const PartitionState *partition, LeasedPlace *leased)
{
    Landmark last = leased->place.last_read;
    leased->is_checked |= last.digest == 0 || last.offset < partition->start;
    if (leased->is_checked || cache_stretch(&partition->cache, last.offset, 1).to == last.offset)
        return;
    const Block *block = partition->cache.items[cache_find(&partition->cache, last.offset)];
    size_t at = block_find(block, last.offset);
    leased->place.is_replaced = at < block->count && block->records[at].offset == last.offset &&
                                landmark_of(&block->records[at]).digest != last.digest;
    leased->is_checked = !leased->place.is_replaced;
}

static bool grant(Lease *lease, int index, Place *place, Error *err)
{
    SourceTopic *topic = lease->topic;
    const PartitionState *partition = &topic->partitions.items[index];
    LeasedPlace *leased = &lease->places.items[index];
    int64_t from = leased_from(leased);
    leased->place = (Place){place->position, place->limit, place->last_read, place->position};
    check_landmark(partition, leased);
    if (leased_from(leased) != from)
        source_topic_reschedule(topic);
    size_t size = topic->source->allowance / GRANTED_PART;
    if (leased->is_checked && place->position < place->limit &&
        topic->doubts_dropped == topic->doubts)
        leased->place.ready = cache_stretch(&partition->cache, place->position, size).to;
    *place = leased->place;

    if (partition->fault == NULL || partition->fault_us < lease->began_us ||
        partition->fault_position != leased_from(leased) || place->position >= place->limit)
        return true;
    *err = *partition->fault;
    return false;
}

static Lease *create_lease(SourceTopic *topic)
{
    Lease *lease = NEW(Lease);
    lease->topic = topic;
    list_push(&topic->leases, lease);
    return lease;
}

static void note_use(SourceTopic *topic, bool with_headers)
{
    if (with_headers && !topic->keeps_headers && topic->was_leased)
        source_topic_doubt(topic); /* So that what lacks them is fetched again. */
    topic->keeps_headers |= with_headers;
    topic->was_leased = true;
}

bool kafka_lease(Topic *base, Lease **held, Place *places, int count, bool with_headers, Error *err)
{
    SourceTopic *topic = source_topic_of(base);
    pthread_mutex_lock(&topic->source->lock);
    if (*held == NULL)
        *held = create_lease(topic);
    note_use(topic, with_headers);
    Lease *lease = *held;
    lease->renewed_us = topic->followed_us;
    if (lease->places.count == 0)
        lease->began_us = lease->renewed_us;
    while (lease->places.count < (size_t)count) {
        list_push(&lease->places, (LeasedPlace){0});
        source_topic_reschedule(topic);
    }
    bool ok = true;
    for (int i = 0; ok && i < count; i++)
        ok = grant(lease, i, &places[i], err);
    if (!ok) {
        lease->places.count = 0;
        source_topic_reschedule(topic);
    }
    pthread_mutex_unlock(&topic->source->lock);
    return ok;
}

void kafka_release(Lease *lease)
{
    SourceTopic *topic = lease->topic;
    pthread_mutex_lock(&topic->source->lock);
    size_t index = 0;
    while (topic->leases.items[index] != lease)
        index++;
    list_remove(&topic->leases, index);
    source_topic_reschedule(topic);
    pthread_mutex_unlock(&topic->source->lock);
    list_deinit(&lease->places);
    free(lease);
}

void leases_tend(SourceTopic *topic, int64_t now_us)
{
    bool in_doubt = topic->doubts_dropped != topic->doubts;
    list_each (item, &topic->leases) {
        Lease *lease = *item;
        if (lease->places.count > 0 && (in_doubt || now_us - lease->renewed_us > LAPSE_US)) {
            lease->places.count = 0;
            source_topic_reschedule(topic);
        }
    }
    if (!in_doubt)
        return;
    list_each (partition, &topic->partitions)
        cache_sweep(&partition->cache);
    topic->doubts_dropped = topic->doubts;
}

/* The records of one block that lie in a range of positions. */
typedef struct Run {
    const Record *records;
    size_t count;
} Run;

static Run run_of(const Block *block, int64_t from, int64_t to)
{
    size_t first = block_find(block, MAX(from, block->from));
    return (Run){&block->records[first], block_find(block, MIN(to, block->to)) - first};
}

/* Returns whether the chunk has room for more. Records are taken to be of their block's mean size.
 */
static bool extend_chunk(Chunk *chunk, const Block *block, int64_t until, size_t size)
{
    INVARIANT(block->from <= chunk->to);
    Run run = run_of(block, chunk->to, until);
    size_t each = run.count == 0 ? 1 : block->size / block->count;
    size_t room = (size - chunk->size) / each + 1;
    chunk->to = room < run.count ? run.records[room].offset : MIN(until, block->to);
    chunk->size += MIN(room, run.count) * each;
    return chunk->to < until && chunk->size < size;
}

bool kafka_chunk(Topic *base, int partition, int64_t from, int64_t until, size_t size, Chunk *out,
                 Error *err UNUSED)
{
    SourceTopic *topic = source_topic_of(base);
    pthread_mutex_lock(&topic->source->lock);
    const Cache *cache = &topic->partitions.items[partition].cache;
    size_t at = cache_find(cache, from);
    bool stamped_by_store = list_at(cache, at)->stamped_by_store;
    *out = (Chunk){partition, from, from};
    while (list_at(cache, at)->stamped_by_store == stamped_by_store &&
           extend_chunk(out, cache->items[at], until, size))
        at++;
    pthread_mutex_unlock(&topic->source->lock);
    return true;
}

bool kafka_read(Topic *base, const Chunk *chunk, Arena *arena, ChunkRecords *out, Error *err UNUSED)
{
    SourceTopic *topic = source_topic_of(base);
    List(Run) runs = {0};
    *out = (ChunkRecords){.watermark_us = NO_WATERMARK};
    pthread_mutex_lock(&topic->source->lock);
    const Cache *cache = &topic->partitions.items[chunk->partition].cache;
    size_t at = cache_find(cache, chunk->from);
    out->stamped_by_store = list_at(cache, at)->stamped_by_store;
    for (; at < cache->count && cache->items[at]->from < chunk->to; at++) {
        Run run = run_of(cache->items[at], chunk->from, chunk->to);
        list_push_in(arena, &runs, run);
        out->count += run.count;
    }
    pthread_mutex_unlock(&topic->source->lock);

    Record *next = out->records = arena_alloc(arena, out->count * sizeof *next);
    list_each (run, &runs)
        if (run->count > 0)
            next = mempcpy(next, run->records, run->count * sizeof *next);
    if (out->count > 0)
        out->last = landmark_of(&next[-1]);
    return true;
}
