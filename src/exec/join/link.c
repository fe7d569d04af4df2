/* LINK: for each event, a row of its id and each input's latest row for that id. With `&` there is
 * none until every input has one. A step takes an id's events by time, but each input's in the
 * order in which they came.
 *
 * State: an entry for each id, until it has had no event for the TTL. An entry holds the time of
 * its last event, not a deadline, so the TTL can change at any step.
 *
 *   in        a & b       a | b
 *   a(1, x)               (1, x, NULL)
 *   b(1, y)   (1, x, y)   (1, x, y)
 *   a(1, z)   (1, z, y)   (1, z, y)
 */
#include "base/clock.h"
#include "base/hash.h"
#include "exec/coding.h"
#include "exec/operator.h"
#include "exec/prefetch.h"
#include "sql/link/plan.h"
#include "state/key.h"
#include "state/row.h"

#define PREFETCH_DISTANCE 12
#define PREFETCHED_SLOTS 8
#define USUAL_ENTRY_SIZE (3 * CACHE_LINE)
#define SMALLEST_CRATE_SIZE 256
#define LARGEST_CRATE_SIZE (16 * KIB)
#define LONGEST_EXPECTED_ROW 256
#define NO_ROW_LENGTH UINT32_MAX
/* Sweeps this close together share a step. */
#define SWEEP_GRAIN_US (100 * US_PER_MS)

typedef enum Effect {
    EFFECT_KEEP,
    EFFECT_DELETE,
    EFFECT_NONE, /* Its id is NULL, which meets nothing. */
} Effect;

typedef struct Event {
    uint64_t hash;
    int64_t time_us;
    struct Event *next; /* Of the same id. */
    uint32_t key_length, own_length, kept_length;
    uint16_t input, effect;
    /* The key; the columns that are not kept, but for the two fixed ones; and those that are. */
    char bytes[];
} Event;

/* Events lie one after the other, so that a key group's come into the cache in one stream. */
typedef struct Crate {
    struct Crate *next;
    size_t used, capacity;
    char events[];
} Crate;

typedef struct Shipment {
    Crate *first, *last;
    size_t count;
} Shipment;

/* An entry's value. The rows follow. */
typedef struct Known {
    int64_t last_event_us;
    uint32_t lengths[]; /* For each input. */
} Known;

typedef struct Link {
    Operator base;
    const LinkPlan *plan;
    StateTable *ids;
    const char *nulls; /* A row of them, as long as any. */
    Shipment *sent;    /* By lane, and then by key group. */
    /* When each group is next searched for expired ids. That only frees memory: it is no state. */
    int64_t sweep_at_us[KEY_GROUP_COUNT];
    /* By key group and input: the room that a new entry leaves for a row that is yet to come. */
    uint32_t *expected;
} Link;

/* One lane's work in a step. The rows that it has yet to give lie in the step's arenas. */
typedef struct Pass {
    Link *self;
    Lane *lane;
    int64_t expired_us; /* Ids whose last event is not after this are gone. */
    Slice *latest;      /* For each input, of the id at hand. `data` is NULL for none. */
    Event **heads;      /* The same, of its events that are still to be taken. */
    uint32_t *expected; /* Of the key group at hand. */
    uint32_t count;
    const char **kept; /* BATCH_ROWS for each input. */
    const char *own[BATCH_ROWS];
    int64_t times_us[BATCH_ROWS];
} Pass;

static bool link_init(Operator *base, Error *err UNUSED)
{
    Link *self = (Link *)base;
    size_t width = (size_t)base->node->column_count;
    self->plan = base->node->link;
    self->ids = operator_add_table(base, "ids", false);
    self->nulls = memset(arena_alloc(&base->flow->arena, width), *ROW_NULL_COLUMN.data, width);
    self->expected =
        ARENA_ARRAY(&base->flow->arena, uint32_t, KEY_GROUP_COUNT * self->plan->input_count);
    return true;
}

static void link_begin(Operator *base, Arena *step_arena)
{
    ((Link *)base)->sent =
        ARENA_ARRAY(step_arena, Shipment, base->flow->step.lane_count * KEY_GROUP_COUNT);
}

static bool is_fixed(const LinkPlan *plan, int column)
{
    return column >= plan->key_count && column < plan->key_count + LINK_FIXED_COLUMN_COUNT;
}

static Slice key_of(const Event *event)
{
    return (Slice){event->bytes, event->key_length};
}

static size_t size_of(const Event *event)
{
    return sizeof *event +
           roundup((size_t)event->key_length + event->own_length + event->kept_length, 8);
}

static void ship(Shipment *shipment, const Event *head, const char *key, const char *row,
                 Arena *arena)
{
    size_t size = size_of(head);
    Crate *crate = shipment->last;
    if (crate == NULL || crate->used + size > crate->capacity) {
        size_t capacity =
            crate == NULL ? SMALLEST_CRATE_SIZE : MIN(4 * crate->capacity, LARGEST_CRATE_SIZE);
        capacity = MAX(capacity, size);
        Crate *fresh = arena_alloc(arena, sizeof *fresh + capacity);
        *fresh = (Crate){.capacity = capacity};
        *(crate == NULL ? &shipment->first : &crate->next) = fresh;
        crate = shipment->last = fresh;
    }
    Event *event = (Event *)(crate->events + crate->used);
    *event = *head;
    memcpy(mempcpy(event->bytes, key, head->key_length), row,
           (size_t)head->own_length + head->kept_length);
    crate->used += size;
    shipment->count++;
    prefetch_bytes((char *)event + 2 * size, 2 * CACHE_LINE); /* For a later one. */
}

/* The event's own columns and then the input's, which begin at `kept`. */
static const Slice *encode_rows(const LinkPlan *plan, int input, const Batch *batch, Arena *arena,
                                const char **kept)
{
    Vector *columns = ARENA_ARRAY(arena, Vector, batch->column_count);
    int count = 0, own_count = 0;
    for (int i = 0; i < batch->column_count; i++) {
        if (is_fixed(plan, i) || (plan->owners[i] != LINK_EVENT && plan->owners[i] != input))
            continue;
        columns[count++] = batch->columns[i];
        own_count += plan->owners[i] == LINK_EVENT;
    }
    const Slice *rows = rows_encode(columns, count, batch->count, arena);
    for (uint32_t row = 0; row < batch->count; row++)
        kept[row] = rows[row].data;
    for (int i = 0; i < own_count; i++)
        rows_skip_column(kept, batch->count, columns[i].type);
    return rows;
}

static Effect effect_of(const LinkPlan *plan, const Batch *batch, uint32_t row)
{
    for (int i = 0; i < plan->key_count; i++)
        if (vector_is_null(&batch->columns[i], row))
            return EFFECT_NONE;
    return batch_weight(batch, row) < 0 ? EFFECT_DELETE : EFFECT_KEEP;
}

static bool link_push(Operator *base, Lane *lane, const Batch *batch, Error *err UNUSED)
{
    Link *self = (Link *)base;
    const LinkPlan *plan = self->plan;
    const Vector *fixed = &batch->columns[plan->key_count], *times = &fixed[LINK_TIME_COLUMN];
    int input = (int)vector_get(&fixed[LINK_INPUT_COLUMN], 0).i64;
    const Slice *keys = keys_of_first_columns(batch, plan->key_count, lane->scratch);
    const char *kept[BATCH_ROWS];
    const Slice *rows = encode_rows(plan, input, batch, lane->scratch, kept);
    Shipment *by_group = &self->sent[(size_t)lane->index * KEY_GROUP_COUNT];
    for (uint32_t row = 0; row < batch->count; row++) {
        Effect effect = effect_of(plan, batch, row);
        if (batch_weight(batch, row) < 0 ? effect != EFFECT_DELETE || !plan->deletes[input]
                                         : effect == EFFECT_NONE && plan->needs_all)
            continue;
        size_t own_length = (size_t)(kept[row] - rows[row].data);
        Event event = {
            .hash = hash_bytes(keys[row]),
            .time_us = vector_is_null(times, row) ? NO_TIME : ((const int64_t *)times->values)[row],
            .key_length = (uint32_t)keys[row].length,
            .own_length = (uint32_t)own_length,
            .kept_length = (uint32_t)(rows[row].length - own_length),
            .input = (uint16_t)input,
            .effect = (uint16_t)effect,
        };
        ship(&by_group[key_group_of(event.hash)], &event, keys[row].data, rows[row].data,
             lane->step_arena);
    }
    return true;
}

static bool flush(Pass *pass, Error *err)
{
    const PlanNode *node = pass->self->base.node;
    const LinkPlan *plan = pass->self->plan;
    Arena *scratch = pass->lane->scratch;
    ArenaMark mark = arena_mark(scratch);
    Vector *columns = ARENA_ARRAY(scratch, Vector, node->column_count);
    for (int i = 0; i < node->column_count; i++) {
        int owner = plan->owners[i];
        TypeId type = node->columns[i].type.id;
        const char **cursors =
            owner == LINK_EVENT ? pass->own : &pass->kept[(size_t)owner * BATCH_ROWS];
        /* Nothing reads the input's number, or a time that some input lacks. */
        columns[i] = is_fixed(plan, i) ? (Vector){type, .values = pass->times_us}
                                       : rows_decode_column(cursors, pass->count, type, scratch);
    }
    Batch batch = {pass->count, node->column_count, columns};
    bool ok = operator_emit(&pass->self->base, pass->lane, &batch, err);
    arena_rewind(scratch, mark);
    pass->count = 0;
    return ok;
}

static bool take_event(Pass *pass, const Event *event, Error *err)
{
    const Link *self = pass->self;
    bool deletes = event->effect == EFFECT_DELETE, is_due = !deletes;
    const char *own = event->bytes + event->key_length;
    pass->latest[event->input] =
        deletes ? (Slice){0} : (Slice){own + event->own_length, event->kept_length};
    uint32_t *expected = &pass->expected[event->input];
    *expected = MAX(MIN(event->kept_length, LONGEST_EXPECTED_ROW), *expected - (*expected > 0));
    for (int i = 0; i < self->plan->input_count; i++) {
        const char *row = pass->latest[i].data;
        is_due &= row != NULL || !self->plan->needs_all;
        pass->kept[(size_t)i * BATCH_ROWS + pass->count] = row ?: self->nulls;
    }
    pass->own[pass->count] = own;
    pass->times_us[pass->count] = event->time_us;
    pass->count += is_due;
    return pass->count < self->base.flow->setup.batch_rows || flush(pass, err);
}

/* `newest` heads a chain of one id's events, from the last that came to the first. */
static bool take_in_order(Pass *pass, Event *newest, Error *err)
{
    for (Event *event = newest, *older; event != NULL; event = older) {
        older = event->next;
        event->next = pass->heads[event->input];
        pass->heads[event->input] = event;
    }
    for (;;) {
        const Event *first = NULL;
        for (int i = 0; i < pass->self->plan->input_count; i++)
            if (pass->heads[i] != NULL &&
                (first == NULL || pass->heads[i]->time_us < first->time_us))
                first = pass->heads[i];
        if (first == NULL)
            return true;
        pass->heads[first->input] = first->next;
        if (!take_event(pass, first, err))
            return false;
    }
}

static size_t header_size(const LinkPlan *plan)
{
    return sizeof(Known) + (size_t)plan->input_count * sizeof(uint32_t);
}

/* `known` may be NULL. */
static void recall(Pass *pass, const Known *known)
{
    const LinkPlan *plan = pass->self->plan;
    size_t at = header_size(plan);
    for (int i = 0; i < plan->input_count; i++) {
        bool has_row = known != NULL && known->last_event_us > pass->expired_us &&
                       known->lengths[i] != NO_ROW_LENGTH;
        pass->latest[i] =
            has_row ? (Slice){(const char *)known + at, known->lengths[i]} : (Slice){0};
        at += pass->latest[i].length;
    }
}

/* `entry` is the id's, touched; or NULL if it has none. */
static void remember(const Pass *pass, Shard *shard, Entry *entry, const Event *event)
{
    const LinkPlan *plan = pass->self->plan;
    size_t size = header_size(plan), room = 0;
    for (int i = 0; i < plan->input_count; i++) {
        size += pass->latest[i].length;
        room += pass->latest[i].data == NULL ? pass->expected[i] : 0;
    }
    if (entry == NULL)
        entry = shard_touch(shard, event->hash, key_of(event), size + room, pass->lane->step_arena);
    shard_set_value(shard, entry, (Slice){0});
    Known *known = (Known *)shard_extend_value(shard, entry, size, size + room);
    known->last_event_us = pass->self->base.flow->step.now_us;
    entry->count = 0;
    char *at = (char *)known + header_size(plan);
    for (int i = 0; i < plan->input_count; i++) {
        Slice row = pass->latest[i];
        known->lengths[i] = row.data == NULL ? NO_ROW_LENGTH : (uint32_t)row.length;
        if (row.data != NULL) {
            at = mempcpy(at, row.data, row.length);
            entry->count = 1;
        }
    }
}

static bool link_id(Pass *pass, Shard *shard, Event *newest, Error *err)
{
    bool has_id = newest->effect != EFFECT_NONE;
    Entry *entry = has_id ? key_map_find(&shard->map, newest->hash, key_of(newest)) : NULL;
    const Known *known = NULL;
    if (entry != NULL) { /* Rows are given from the copy that touching makes, which stays put. */
        shard_touch_entry(shard, entry, pass->lane->step_arena);
        known = (const Known *)shard->touched.items[shard->touched.count - 1].value_before.data;
    }
    recall(pass, known);
    if (!take_in_order(pass, newest, err))
        return false;
    if (has_id)
        remember(pass, shard, entry, newest);
    return true;
}

/* A key group's events, chained by id so that each entry is read and written once in a step. */
typedef struct Chains {
    Event **newest;
    size_t count;
    uint32_t *slots; /* A hash table of places among those, from 1. */
    size_t mask;
} Chains;

static void add_to_chain(Chains *chains, Event *event)
{
    if (event->effect == EFFECT_NONE) {
        chains->newest[chains->count++] = event;
        return;
    }
    size_t at = event->hash & chains->mask;
    for (; chains->slots[at] != 0; at = (at + 1) & chains->mask) {
        Event **newest = &chains->newest[chains->slots[at] - 1];
        if ((*newest)->hash == event->hash && slice_equals(key_of(*newest), key_of(event))) {
            event->next = *newest;
            *newest = event;
            return;
        }
    }
    chains->newest[chains->count++] = event;
    chains->slots[at] = (uint32_t)chains->count;
}

static Chains chain_by_id(const Pass *pass, size_t group)
{
    const Shipment *sent = &pass->self->sent[group];
    size_t lane_count = (size_t)pass->self->base.flow->step.lane_count, total = 0, capacity = 2;
    for (size_t lane = 0; lane < lane_count; lane++)
        total += sent[lane * KEY_GROUP_COUNT].count;
    if (total == 0)
        return (Chains){0};
    while (capacity < 4 * total)
        capacity *= 2;
    Chains chains = {arena_alloc(pass->lane->scratch, total * sizeof(Event *)), 0,
                     ARENA_ARRAY(pass->lane->scratch, uint32_t, capacity), capacity - 1};
    for (size_t lane = 0; lane < lane_count; lane++) {
        for (Crate *crate = sent[lane * KEY_GROUP_COUNT].first; crate != NULL;
             crate = crate->next) {
            for (size_t at = 0; at < crate->used; at += size_of((Event *)(crate->events + at))) {
                __builtin_prefetch(crate->events + at + PREFETCH_DISTANCE * CACHE_LINE);
                add_to_chain(&chains, (Event *)(crate->events + at));
            }
        }
    }
    return chains;
}

static bool link_group(Pass *pass, size_t group, Error *err)
{
    ArenaMark mark = arena_mark(pass->lane->scratch);
    Chains chains = chain_by_id(pass, group);
    Shard *shard = chains.count == 0 ? NULL : state_table_shard(pass->self->ids, (int)group);
    pass->expected = &pass->self->expected[group * (size_t)pass->self->plan->input_count];
    /* The probe for a new id runs on past its first cache line. */
    for (size_t i = 0; i < chains.count; i++)
        for (size_t slot = 0; slot < PREFETCHED_SLOTS; slot += CACHE_LINE / sizeof(Slot))
            key_map_prefetch(&shard->map, chains.newest[i]->hash + slot);
    for (size_t i = 0, fetched = 0; i < chains.count; i++) {
        for (; fetched < MIN(i + PREFETCH_DISTANCE, chains.count); fetched++)
            prefetch_bytes(key_map_guess(&shard->map, chains.newest[fetched]->hash),
                           USUAL_ENTRY_SIZE);
        if (!link_id(pass, shard, chains.newest[i], err))
            return false;
    }
    arena_rewind(pass->lane->scratch, mark);
    return true;
}

static void drop_expired(const Pass *pass, Shard *shard)
{
    const Entry *entries[KEY_MAP_HANDFUL];
    for (size_t at = 0; at < shard->map.capacity;) {
        size_t count = key_map_next_entries(&shard->map, &at, entries);
        for (size_t i = 0; i < count; i++) {
            Entry *entry = (Entry *)entries[i];
            if (((const Known *)entry->value)->last_event_us > pass->expired_us)
                continue;
            shard_touch_entry(shard, entry, pass->lane->step_arena);
            entry->count = 0;
        }
    }
}

/* Each group is searched once or twice a TTL, and no two at the same pace, so that the cost is a
 * few visits for each id, spread over time. */
static void sweep_if_due(const Pass *pass, size_t group)
{
    Link *self = pass->self;
    int64_t ttl_us = self->plan->ttl_us, now_us = self->base.flow->step.now_us;
    Shard *shard = ttl_us == 0 ? NULL : state_table_find(self->ids, group);
    if (shard == NULL || shard->map.count == 0)
        return;
    int64_t *due_us = &self->sweep_at_us[group];
    if (*due_us <= now_us) {
        drop_expired(pass, shard);
        *due_us = now_us + ttl_us / 2 + ttl_us / 2 / KEY_GROUP_COUNT * (int64_t)group;
        *due_us = roundup(*due_us + 1, SWEEP_GRAIN_US);
    }
    operator_wake_at(&self->base, *due_us);
}

static bool link_absorb(Operator *base, Lane *lane, Error *err)
{
    Link *self = (Link *)base;
    size_t input_count = (size_t)self->plan->input_count;
    ArenaMark mark = arena_mark(lane->scratch);
    Pass *pass = arena_alloc(lane->scratch, sizeof *pass);
    pass->self = self;
    pass->lane = lane;
    pass->expired_us =
        self->plan->ttl_us > 0 ? base->flow->step.now_us - self->plan->ttl_us : NO_TIME;
    pass->latest = ARENA_ARRAY(lane->scratch, Slice, input_count);
    pass->heads = ARENA_ARRAY(lane->scratch, Event *, input_count);
    pass->count = 0;
    pass->kept = arena_alloc(lane->scratch, input_count * BATCH_ROWS * sizeof(const char *));
    Share groups = lane_share(base->flow, lane->index, KEY_GROUP_COUNT);
    bool ok = true;
    for (size_t group = groups.from; ok && group < groups.to; group++) {
        ok = link_group(pass, group, err);
        sweep_if_due(pass, group);
    }
    ok = ok && (pass->count == 0 || flush(pass, err));
    arena_rewind(lane->scratch, mark);
    return ok;
}

const OperatorClass link_class = {sizeof(Link), link_init, .begin = link_begin, .push = link_push,
                                  .absorb = link_absorb};
