/* Final windows whose calls need only accumulators. A pane is the rows that are in the very same
 * windows, so a row is summed once however many windows overlap.
 *
 * No group has an entry. Each step appends its summaries to their pane as one chunk of records, and
 * a window's groups are found only when it closes, by merging the chunks of its panes. A pane is
 * also merged when it has grown threefold, so state follows the number of groups, not of rows.
 * State: the panes that have an open window.
 *
 *   count(*) in windows of 4 that hop by 2
 *   in     watermark  panes, by their windows' ends    out
 *   0 1 2  1          (2..4: 2)  (4..6: 1)
 *   3      4          (4..6: 1, 1)                     (2: 2)  (4: 4)
 */
#include "base/hash.h"
#include "exec/aggregate/aggregate.h"
#include "exec/coding.h"
#include "state/row.h"

#define GROWTH_BEFORE_MERGING 3

/* Sorting by both ends puts panes in order of time. */
typedef struct ChunkName {
    int64_t first_end_us, last_end_us;
    int64_t number;
} ChunkName;

/* Followed by the records, which its entry counts. Only a pane's last chunk is up to date. */
typedef struct Chunk {
    int64_t pane_records, merge_above;
} Chunk;

/* Followed by a group's value, the routed part of its key, and padding. */
typedef struct Record {
    int64_t count;
    uint32_t hash, key_length;
} Record;

typedef List(const Parcel *) Parcels;

/* The records of some chunks, with one for each key. */
typedef struct Merged {
    Record **records;
    size_t count;
} Merged;

/* One lane at work on one key group. */
typedef struct Panes {
    Aggregate *owner;
    Lane *lane;
    Shard *chunks;
} Panes;

static char *record_value(const Record *record)
{
    return (char *)(record + 1);
}

static Slice record_key(const Panes *panes, const Record *record)
{
    const GroupHeader *header = (const GroupHeader *)record_value(record);
    return (Slice){record_value(record) + panes->owner->fixed_size + header->key_row_length,
                   record->key_length};
}

static size_t size_for(const Panes *panes, size_t key_row_length, size_t key_length)
{
    return roundup(sizeof(Record) + panes->owner->fixed_size + key_row_length + key_length, 8);
}

static size_t record_size(const Panes *panes, const Record *record)
{
    const GroupHeader *header = (const GroupHeader *)record_value(record);
    return size_for(panes, header->key_row_length, record->key_length);
}

static Slice chunk_key(ChunkName name, char bytes[static sizeof(ChunkName)])
{
    key_put_number(key_put_number(key_put_number(bytes, name.first_end_us), name.last_end_us),
                   name.number);
    return (Slice){bytes, sizeof name};
}

static ChunkName name_of(const Entry *chunk)
{
    const char *key = entry_key(chunk).data;
    return (ChunkName){key_get_number(key), key_get_number(key + KEY_NUMBER_SIZE),
                       key_get_number(key + 2 * KEY_NUMBER_SIZE)};
}

static Entry *seek_chunk(const Panes *panes, ChunkName name)
{
    return shard_seek(panes->chunks, chunk_key(name, (char[sizeof name]){0}));
}

/* Gives room for the records. With no chunk before it, it starts the pane's count afresh. */
static char *add_chunk(const Panes *panes, ChunkName name, const Entry *before, size_t count,
                       size_t size)
{
    Slice key = chunk_key(name, (char[sizeof name]){0});
    Entry *entry = shard_touch(panes->chunks, hash_bytes(key), key, sizeof(Chunk) + size,
                               panes->lane->step_arena);
    entry->count = (int64_t)count;
    Chunk *chunk = (Chunk *)entry->value;
    *chunk = before != NULL ? *(const Chunk *)before->value
                            : (Chunk){0, GROWTH_BEFORE_MERGING * entry->count};
    chunk->pane_records += entry->count;
    return (char *)(chunk + 1);
}

static void drop_chunk(const Panes *panes, Entry *chunk)
{
    shard_touch_entry(panes->chunks, chunk, panes->lane->step_arena);
    chunk->count = 0;
}

/* `slots` has each merged record's place, plus 1. */
static void merge_record(const Panes *panes, Merged *merged, size_t *slots, size_t slot_count,
                         const Record *record, Arena *arena)
{
    for (size_t at = record->hash * slot_count >> 32;; at = at + 1 < slot_count ? at + 1 : 0) {
        if (slots[at] == 0) {
            merged->records[merged->count] = arena_copy(arena, record, record_size(panes, record));
            slots[at] = ++merged->count;
            return;
        }
        Record *held = merged->records[slots[at] - 1];
        if (held->hash == record->hash &&
            slice_equals(record_key(panes, held), record_key(panes, record))) {
            held->count += record->count;
            aggregate_merge_plain(panes->owner, record_value(held), record_value(record));
            return;
        }
    }
}

/* Merges the chunks from `first` to `last`. Only the records go in `arena`. */
static Merged merge_chunks(const Panes *panes, Entry *first, const Entry *last, Arena *arena)
{
    size_t total = (size_t)last->count;
    for (Entry *chunk = first; chunk != last; chunk = shard_next(chunk))
        total += (size_t)chunk->count;
    Merged merged = {arena_alloc(panes->lane->scratch, total * sizeof(Record *))};
    size_t *slots = ARENA_ARRAY(panes->lane->scratch, size_t, 2 * total);
    for (Entry *chunk = first;; chunk = shard_next(chunk)) {
        const char *at = chunk->value + sizeof(Chunk);
        for (int64_t i = 0; i < chunk->count; i++, at += record_size(panes, (const Record *)at))
            merge_record(panes, &merged, slots, 2 * total, (const Record *)at, arena);
        if (chunk == last)
            return merged;
    }
}

/* Puts one chunk in the place of those that were merged. It belongs to the pane of the last. */
static void replace_chunks(const Panes *panes, Entry *first, Entry *last, const Merged *merged)
{
    for (Entry *chunk = first; chunk != last; chunk = shard_next(chunk))
        drop_chunk(panes, chunk);
    drop_chunk(panes, last);
    size_t size = 0;
    for (size_t i = 0; i < merged->count; i++)
        size += record_size(panes, merged->records[i]);
    ChunkName name = name_of(last);
    name.number++;
    char *at = add_chunk(panes, name, NULL, merged->count, size);
    for (size_t i = 0; i < merged->count; i++)
        at = mempcpy(at, merged->records[i], record_size(panes, merged->records[i]));
}

static ChunkName pane_of(const Aggregate *self, Slice key)
{
    int64_t last_end_us = window_key_part(key, 0);
    int64_t windows = self->plan->slicing == SLICING_PANES ? window_key_part(key, 1) : 1;
    return (ChunkName){last_end_us - (windows - 1) * self->plan->slice_us, last_end_us};
}

static char *write_record(const Panes *panes, char *at, const Parcel *parcel)
{
    const Aggregate *self = panes->owner;
    const Summary *summary = parcel->summary;
    Record *record = (Record *)at;
    *record = (Record){summary->partial.count, (uint32_t)parcel->hash,
                       (uint32_t)(parcel->key.length - self->unrouted_size)};
    char *end = mempcpy(record_value(record), &summary->partial, self->fixed_size);
    ((GroupHeader *)record_value(record))->key_row_length = summary->key_row.length;
    end = mempcpy(end, summary->key_row.data, summary->key_row.length);
    memcpy(end, parcel->key.data + self->unrouted_size, record->key_length);
    return at + record_size(panes, record);
}

/* The parcels are of one pane. */
static void append(const Panes *panes, const Parcels *parcels)
{
    ChunkName start = pane_of(panes->owner, parcels->items[0]->key), name = start;
    name.number = INT64_MAX;
    Entry *before = shard_previous(panes->chunks, seek_chunk(panes, name));
    if (before != NULL && (name_of(before).first_end_us != name.first_end_us ||
                           name_of(before).last_end_us != name.last_end_us))
        before = NULL;
    name.number = before == NULL ? 0 : name_of(before).number + 1;

    size_t size = 0;
    for (size_t i = 0; i < parcels->count; i++)
        size += size_for(panes, ((const Summary *)parcels->items[i]->summary)->key_row.length,
                         parcels->items[i]->key.length - panes->owner->unrouted_size);
    char *at = add_chunk(panes, name, before, parcels->count, size);
    const Chunk *chunk = (const Chunk *)at - 1;
    for (size_t i = 0; i < parcels->count; i++)
        at = write_record(panes, at, parcels->items[i]);

    if (chunk->pane_records > chunk->merge_above) {
        Entry *first = seek_chunk(panes, start), *last = shard_next(before);
        Merged merged = merge_chunks(panes, first, last, panes->lane->scratch);
        replace_chunks(panes, first, last, &merged);
    }
}

static void append_arrivals(const Panes *panes, size_t key_group)
{
    Arena *scratch = panes->lane->scratch;
    KeyMap by_pane = {.arena = scratch};
    Entry *pane = NULL;
    Arrivals arrivals = {&panes->owner->exchange, key_group};
    for (const Parcel *parcel; (parcel = arrivals_next(&arrivals, &(KeyMap){0})) != NULL;) {
        Slice key = {parcel->key.data, panes->owner->unrouted_size};
        if (pane == NULL || !slice_equals(entry_key(pane), key))
            pane = key_map_find(&by_pane, hash_bytes(key), key);
        if (pane == NULL)
            pane = key_map_add_new(&by_pane, hash_bytes(key), key, sizeof(Parcels));
        __builtin_prefetch(parcel->summary);
        list_push_in(scratch, (Parcels *)pane->value, parcel);
    }
    for (size_t i = 0; i < by_pane.capacity; i++)
        if (by_pane.slots[i].entry != NULL)
            append(panes, (const Parcels *)by_pane.slots[i].entry->value);
}

/* A pane's key row ends with the end of its last window, which gives way to this one's. */
static void give_window(const Panes *panes, const Merged *merged, int64_t end_us)
{
    Aggregate *self = panes->owner;
    Slice column = row_of_value(TYPE_TIMESTAMP, &(Value){.i64 = end_us}, panes->lane->scratch);
    for (size_t i = 0; i < merged->count; i++) {
        Record *record = merged->records[i];
        if (self->plan->slicing == SLICING_PANES)
            memcpy((char *)record_key(panes, record).data - column.length, column.data,
                   column.length);
        if (record->count != 0)
            aggregate_close(self, panes->lane, end_us, record_value(record));
    }
}

/* `first` is the first chunk that is kept. The window's panes are those that begin by its end. */
static void close_window(Aggregate *self, Lane *lane, size_t key_group, Entry *first,
                         int64_t end_us)
{
    const Panes *panes = &(Panes){self, lane, state_table_find(self->groups, key_group)};
    Entry *last = first;
    for (Entry *next; (next = entry_kept_from(shard_next(last))) != NULL &&
                      name_of(next).first_end_us <= end_us;)
        last = next;
    Merged merged = merge_chunks(panes, first, last, panes->lane->step_arena);
    /* Panes that will leave together, as those of CUMULATE do, need not be merged again. */
    int64_t leaves_us = name_of(first).last_end_us;
    if (first != last && leaves_us > end_us && leaves_us == name_of(last).last_end_us)
        replace_chunks(panes, first, last, &merged);
    for (; first != NULL && name_of(first).last_end_us <= end_us; first = shard_next(first))
        drop_chunk(panes, first);
    give_window(panes, &merged, end_us);
}

static int64_t first_end_of_chunk(const Entry *chunk)
{
    return name_of(chunk).first_end_us;
}

bool panes_close_windows(Aggregate *self, Lane *lane, size_t key_group,
                         int64_t (*first_end_of)(const Entry *), CloseWindow close, Error *err)
{
    const Operator *base = &self->base;
    const DataflowHost *host = &base->flow->setup.host;
    Shard *shard = state_table_find(self->groups, key_group);
    int64_t closed_us = base->watermark_before_us;
    if (shard == NULL || base->watermark_us == closed_us)
        return true;

    ArenaMark mark = arena_mark(lane->scratch);
    for (Entry *first = shard_seek(shard, (Slice){0}); (first = entry_kept_from(first)) != NULL;) {
        int64_t end_us = aggregate_next_end(self, first_end_of(first), closed_us);
        if (end_us > base->watermark_us)
            break;
        if (!host->may_go_on(host->context, lane, err))
            return false;
        close(self, lane, key_group, first, closed_us = end_us);
        arena_rewind(lane->scratch, mark);
    }
    return true;
}

static bool panes_init(Operator *base, Error *err)
{
    Aggregate *self = (Aggregate *)base;
    self->groups = operator_add_table(base, "panes", true);
    self->unrouted_size =
        (base->node->aggregate.slicing == SLICING_PANES ? 2 : 1) * WINDOW_KEY_PART_SIZE;
    return aggregate_lay_out(self, err);
}

static bool panes_absorb(Operator *base, Lane *lane, Error *err)
{
    Aggregate *self = (Aggregate *)base;
    Share groups = lane_share(base->flow, lane->index, KEY_GROUP_COUNT);
    ArenaMark mark = arena_mark(lane->scratch);
    for (size_t group = groups.from; group < groups.to; group++) {
        if (exchange_has_arrivals(&self->exchange, group)) {
            append_arrivals(&(Panes){self, lane, state_table_shard(self->groups, (int)group)},
                            group);
            arena_rewind(lane->scratch, mark);
        }
        if (!panes_close_windows(self, lane, group, first_end_of_chunk, close_window, err))
            return false;
    }
    return true;
}

/* A pane outlives some of its windows, so which have closed must be part of the state. */
int64_t panes_watermark(const Operator *base)
{
    return base->inputs[0]->watermark_us;
}

const OperatorClass panes_class = {
    .size = sizeof(Aggregate),
    .init = panes_init,
    .begin = aggregate_begin,
    .push = aggregate_push,
    .absorb = panes_absorb,
    .arrange = aggregate_arrange_closed,
    .release = aggregate_release_closed,
    .watermark = panes_watermark,
};
