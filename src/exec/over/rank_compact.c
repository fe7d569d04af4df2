/* De-duplication and a short top-N by ROW_NUMBER, over rows that are never retracted. Each lane
 * sends only its own first rows of each partition, so a hot partition costs its owner little.
 * State: one entry for each partition, with its first N rows. Where rows are given for good, only
 * their number stays; a window's entry goes when the window closes.
 *
 *   the top 2 by v DESC
 *   step  in                  out
 *   1     (a, 1)  (a, 5)      +(a, 5, 1)  +(a, 1, 2)
 *   2     (a, 3)  (a, 0)      +(a, 3, 2)  -(a, 1, 2)
 */
#include "base/hash.h"
#include "exec/over/rank.h"
#include "state/key.h"
#include "state/row.h"

/* A lane's first rows of one partition. */
typedef struct Shortlist {
    Contenders list;
    Contender first; /* The list's first room, and all that de-duplication needs. */
    Slice best;      /* While a batch is sifted for a top 1: its lowest sort key. */
} Shortlist;

/* A partition's entry holds the number, and then for each leader both lengths and both slices. */
typedef struct Standing {
    int64_t given;
    Contenders leaders;
} Standing;

static Standing read_standing(Slice value, Arena *arena)
{
    Cursor cursor = {value};
    Standing standing = {(int64_t)cursor_u64(&cursor)};
    while (cursor.rest.length > 0) {
        uint32_t order_length = cursor_u32(&cursor), row_length = cursor_u32(&cursor);
        Contender leader = {.rank = standing.given + (int64_t)standing.leaders.count + 1};
        leader.order = cursor_slice(&cursor, order_length);
        leader.row = cursor_slice(&cursor, row_length);
        list_push_in(arena, &standing.leaders, leader);
    }
    return standing;
}

static size_t standing_size(const Standing *standing)
{
    size_t size = sizeof standing->given;
    list_each (leader, &standing->leaders)
        size += 2 * sizeof(uint32_t) + leader->order.length + leader->row.length;
    return size;
}

static void write_standing(const Standing *standing, char *value)
{
    const Contenders *leaders = &standing->leaders;
    char *at = mempcpy(value, &standing->given, sizeof standing->given);
    for (size_t i = 0; i < leaders->count; i++) {
        Slice order = leaders->items[i].order, row = leaders->items[i].row;
        const uint32_t lengths[] = {(uint32_t)order.length, (uint32_t)row.length};
        at = mempcpy(at, lengths, sizeof lengths);
        at = mempcpy(mempcpy(at, order.data, order.length), row.data, row.length);
    }
}

static Slice value_of(const Entry *entry)
{
    return entry == NULL || entry->count == 0 ? (Slice){0} : entry_value(entry);
}

static bool prefers_latest(const Rank *self)
{
    const Ordering *ordering = &self->plan->ordering;
    return ordering->by_arrival && ordering->keys[0].descending;
}

/* After its equals. Most contenders come last, so that is tried first. */
static size_t place_in(const Contenders *list, const Contender *contender)
{
    size_t low = 0, high = list->count;
    for (size_t middle = high - 1; low < high; middle = (low + high) / 2) {
        if (contender_compare(contender, &list->items[middle]) < 0)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

/* Gives its place in the list, or NULL if it is not among the first `room`. */
static Contender *offer(const Rank *self, Contenders *list, const Contender *contender,
                        int64_t room, Arena *arena)
{
    size_t place = prefers_latest(self) ? 0 : list->count;
    if (!self->plan->ordering.by_arrival)
        place = place_in(list, contender);
    if ((int64_t)place >= room)
        return NULL;
    if ((int64_t)list->count < room)
        list_push_in(arena, list, *contender);
    memmove(list->items + place + 1, list->items + place,
            (list->count - 1 - place) * sizeof *contender);
    list->items[place] = *contender;
    return &list->items[place];
}

static Shortlist *find_shortlist(Rank *self, Lane *lane, uint64_t hash, Slice partition)
{
    KeyMap *map = &self->shortlists[lane->index];
    Entry *entry = key_map_find(map, hash, partition);
    if (entry != NULL)
        return (Shortlist *)entry->value;
    map->arena = lane->step_arena;
    entry = key_map_add_new(map, hash, partition, sizeof(Shortlist));
    Shortlist *shortlist = (Shortlist *)entry->value;
    shortlist->list = (Contenders){.items = &shortlist->first, .capacity = 1};
    exchange_send(&self->partitioned.exchange, lane,
                  (Parcel){hash, entry_key(entry), .summary = shortlist});
    return shortlist;
}

static bool has_chance(const Rank *self, const Shortlist *shortlist, Slice order)
{
    const Contenders *list = &shortlist->list;
    if (self->plan->ordering.by_arrival)
        return prefers_latest(self) || (int64_t)list->count < self->last;
    if (shortlist->best.data != NULL && slice_compare(order, shortlist->best) > 0)
        return false;
    return (int64_t)list->count < self->last ||
           (list->count > 0 && slice_compare(order, list->items[list->count - 1].order) <= 0);
}

/* Picks, by their sort keys alone, the rows that are worth encoding. */
static uint32_t sift(const Rank *self, const EncodedRows *encoded, Shortlist *const *shortlists,
                     uint16_t *picked)
{
    uint32_t total = encoded->batch.count, count = 0;
    for (uint32_t i = 0; self->last == 1 && i < total; i++)
        if (shortlists[i]->best.data == NULL ||
            slice_compare(encoded->orders[i], shortlists[i]->best) < 0)
            shortlists[i]->best = encoded->orders[i];
    for (uint32_t i = 0; i < total; i++) {
        picked[count] = (uint16_t)i;
        count += has_chance(self, shortlists[i], encoded->orders[i]);
    }
    for (uint32_t i = 0; self->last == 1 && i < total; i++)
        shortlists[i]->best = (Slice){0};
    return count;
}

static bool compact_push(Operator *base, Lane *lane, const Batch *batch, Error *err)
{
    Rank *self = (Rank *)base;
    EncodedRows encoded;
    if (!partitioned_encode(&self->partitioned, lane, batch, &encoded, err))
        return false;
    uint64_t hashes[BATCH_ROWS];
    for (uint32_t i = 0; i < encoded.batch.count; i++) {
        hashes[i] = hash_bytes(encoded.partitions[i]);
        key_map_prefetch(&self->shortlists[lane->index], hashes[i]);
    }
    for (uint32_t i = 0; i < encoded.batch.count; i++)
        key_map_prefetch_entry(&self->shortlists[lane->index], hashes[i]);
    Shortlist *shortlists[BATCH_ROWS];
    for (uint32_t i = 0; i < encoded.batch.count; i++)
        shortlists[i] = find_shortlist(self, lane, hashes[i], encoded.partitions[i]);

    uint16_t picked[BATCH_ROWS];
    uint32_t count = sift(self, &encoded, shortlists, picked);
    Batch hopefuls = batch_gather(&encoded.batch, picked, count, lane->scratch);
    const Slice *rows = rows_encode(hopefuls.columns, hopefuls.column_count, count, lane->scratch);
    for (uint32_t i = 0; i < count; i++) {
        Contender contender = {encoded.orders[picked[i]], rows[i]};
        Contender *kept =
            offer(self, &shortlists[picked[i]]->list, &contender, self->last, lane->step_arena);
        if (kept == NULL)
            continue;
        kept->order.data = arena_join(lane->step_arena, kept->order, kept->row).data;
        kept->row.data = kept->order.data + kept->order.length;
    }
    return true;
}

/* Gives the leaders that no row can overtake any more. Their bytes must outlast the entry's. */
static bool give_settled(Outlet *out, Standing *standing)
{
    bool at_once = out->owner->ordering->pace == PACE_ON_ARRIVAL;
    Contenders *leaders = &standing->leaders;
    for (; leaders->count > 0; leaders->items++, leaders->count--) {
        Contender leader = leaders->items[0];
        int64_t time = at_once ? key_get_number(leader.order.data)
                               : partitioned_row_time(out, leader.row.data);
        if (!at_once && time > partitioned_passed_time(out->owner))
            break;
        leader.rank = ++standing->given;
        leader.row = arena_slice(out->lane->step_arena, leader.row);
        if (!rank_give(out, &(Contenders){&leader, 1}, time))
            return false;
    }
    return true;
}

/* `entry` is NULL if the partition has none yet. */
static bool store(Outlet *out, Shard *shard, Entry *entry, const Parcel *parcel, Standing *standing)
{
    Pace pace = out->owner->ordering->pace;
    if (pace >= PACE_ON_TIME && !give_settled(out, standing))
        return false;
    if (standing->leaders.count > 0 &&
        (pace == PACE_ON_TIME || (pace == PACE_ON_WINDOW && entry == NULL)))
        partitioned_set_timer(out, partitioned_row_time(out, standing->leaders.items[0].row.data),
                              parcel->key);

    size_t size = standing_size(standing);
    if (entry == NULL) {
        entry = shard_touch(shard, parcel->hash, parcel->key, size, out->lane->step_arena);
        write_standing(standing, entry->value);
    } else { /* Some of the leaders may lie in the entry. */
        char *value = arena_alloc(out->lane->scratch, size);
        write_standing(standing, value);
        shard_touch_entry(shard, entry, out->lane->step_arena);
        shard_set_value(shard, entry, (Slice){value, size});
    }
    entry->count = 1;
    return true;
}

static bool merge_shortlist(Outlet *out, Shard *shard, const Parcel *parcel)
{
    const Rank *self = (Rank *)out->owner;
    const Contenders *list = &((const Shortlist *)parcel->summary)->list;
    list_each (contender, list)
        __builtin_prefetch(contender->order.data);
    Entry *entry = key_map_find(&shard->map, parcel->hash, parcel->key);
    Standing standing = read_standing(value_of(entry), out->lane->scratch);
    size_t taken = 0;
    for (; taken < list->count; taken++) {
        size_t next = prefers_latest(self) ? list->count - 1 - taken : taken;
        if (offer(self, &standing.leaders, &list->items[next], self->last - standing.given,
                  out->lane->scratch) == NULL)
            break;
    }
    partitioned_renew(out, parcel->hash, parcel->key);
    return taken == 0 || store(out, shard, entry, parcel, &standing);
}

static bool give_entry(Outlet *out, Slice before, Slice after, int64_t time)
{
    Arena *scratch = out->lane->scratch;
    ArenaMark mark = arena_mark(scratch);
    Standing old = read_standing(before, scratch), new = read_standing(after, scratch);
    bool ok = old.leaders.count == 0 ? rank_give(out, &new.leaders, time)
                                     : rank_give_difference(out, &old.leaders, &new.leaders);
    arena_rewind(scratch, mark);
    return ok;
}

static bool forget(Outlet *out, Slice partition)
{
    Shard *shard = state_table_shard(((Rank *)out->owner)->rows, out->group);
    uint64_t hash = hash_bytes(partition);
    Entry *entry = shard_touch(shard, hash, partition, 0, out->lane->step_arena);
    bool waits = out->owner->ordering->pace == PACE_ON_TIME &&
                 read_standing(value_of(entry), out->lane->scratch).leaders.count > 0;
    if (waits)
        partitioned_renew(out, hash, partition);
    else
        entry->count = 0;
    return true;
}

static bool fire_timers(Outlet *out, Shard *shard)
{
    Arena *step_arena = out->lane->step_arena;
    for (DueTimers due = partitioned_due_timers(out); timers_take(&due, step_arena);) {
        Parcel parcel = {hash_bytes(due.key), due.key};
        Entry *entry = key_map_find(&shard->map, parcel.hash, parcel.key);
        if (value_of(entry).length <= sizeof(int64_t))
            continue;
        if (out->owner->ordering->pace == PACE_ON_TIME) {
            Standing standing = read_standing(entry_value(entry), out->lane->scratch);
            if (!store(out, shard, entry, &parcel, &standing))
                return false;
            continue;
        }
        shard_touch_entry(shard, entry, step_arena);
        entry->count = 0;
        if (!give_entry(out, (Slice){0}, entry_value(entry), due.time_us))
            return false;
    }
    return true;
}

static bool give_due(Outlet *out, Shard *shard)
{
    Pace pace = out->owner->ordering->pace;
    for (size_t i = 0; pace == PACE_CHANGES && i < shard->touched.count; i++) {
        const Touch *touch = &shard->touched.items[i];
        if (!give_entry(out, touch->value_before, value_of(touch->entry), 0))
            return false;
    }
    bool ended = pace == PACE_AT_END && operator_input_ends(&out->owner->base);
    for (size_t i = 0; ended && i < shard->map.capacity && !out->lane->satisfied; i++)
        if (!give_entry(out, (Slice){0}, value_of(shard->map.slots[i].entry), 0))
            return false;
    return fire_timers(out, shard);
}

static bool compact_absorb(Outlet *out)
{
    Rank *self = (Rank *)out->owner;
    const Exchange *exchange = &self->partitioned.exchange;
    if (state_table_find(self->rows, out->group) == NULL &&
        !exchange_has_arrivals(exchange, (size_t)out->group))
        return true;
    Shard *shard = state_table_shard(self->rows, out->group);
    if (!partitioned_expire(out, forget))
        return false;
    Arrivals arrivals = {exchange, (size_t)out->group};
    for (const Parcel *parcel; (parcel = arrivals_next(&arrivals, &shard->map)) != NULL;) {
        ArenaMark mark = arena_mark(out->lane->scratch);
        if (!merge_shortlist(out, shard, parcel))
            return false;
        arena_rewind(out->lane->scratch, mark);
    }
    return give_due(out, shard);
}

static bool compact_init(Operator *base, Error *err)
{
    return rank_init((Rank *)base, compact_absorb, err);
}

static void compact_begin(Operator *base, Arena *step_arena)
{
    partitioned_begin(base, step_arena);
    ((Rank *)base)->shortlists = ARENA_ARRAY(step_arena, KeyMap, base->flow->step.lane_count);
}

const OperatorClass compact_rank_class = {
    .size = sizeof(Rank),
    .init = compact_init,
    .begin = compact_begin,
    .push = compact_push,
    PARTITIONED_STAGES,
};
