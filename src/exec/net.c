/* Sums a step's changes, so that a sink sees each key change at most once, and keeps the result if
 * the query is a view. Without a key, the whole row is the key.
 * State: the result's rows, if kept; else none.
 *
 *   in, by key                            out
 *   -(1, a)  +(1, b)  -(1, b)  +(1, c)    (1, c) update
 *   +(2, d)  -(2, d)
 *   -(3, e)                               (3, e) delete
 *
 * A step from scratch first retracts every kept row, so only the difference comes out. A step that
 * holds puts its changes aside, and the next that does not sums them with its own. */
#include "base/hash.h"
#include "exec/held.h"
#include "exec/prefetch.h"
#include "exec/row_queue.h"
#include "exec/view_columns.h"

#define FETCHED_TOGETHER 32

typedef enum Operation {
    OPERATION_INSERT,
    OPERATION_UPDATE,
    OPERATION_DELETE,
} Operation;

/* The sum of the weights of one of a key's rows. */
typedef struct Tally {
    struct Tally *next;
    Slice row;
    int64_t weight;
} Tally;

typedef struct KeyTallies {
    uint64_t hash;
    Tally *first;
} KeyTallies;

/* One key group's sums, in the scratch arena. Each entry's value is a KeyTallies. */
typedef struct Ledger {
    KeyMap map;
    List(Entry *) keys; /* In order of arrival. */
} Ledger;

typedef struct Net {
    Operator base;
    Exchange exchange;
    StateTable *held; /* See held.h. */
} Net;

static bool net_init(Operator *base, Error *err UNUSED)
{
    Dataflow *flow = base->flow;
    if (flow->setup.plan->part_count > 0) {
        ((Net *)base)->held = operator_add_table(base, HELD_CHANGES_IDENTITY, false);
        return true;
    }
    ((Net *)base)->held = state_table_create(HELD_CHANGES_IDENTITY, false, flow->setup.durable);
    list_push_in(&flow->arena, &flow->tables, ((Net *)base)->held);
    return true;
}

static void net_begin(Operator *base, Arena *step_arena)
{
    exchange_begin(&((Net *)base)->exchange, base, step_arena);
}

static bool net_push(Operator *base, Lane *lane, const Batch *batch, Error *err UNUSED)
{
    exchange_send_rows(&((Net *)base)->exchange, lane, batch, base->node->input);
    return true;
}

static KeyTallies *tallies_of(const Entry *key)
{
    return (KeyTallies *)key->value;
}

static void ledger_add(Ledger *ledger, const Parcel *parcel)
{
    Arena *arena = ledger->map.arena;
    Entry *entry = key_map_find(&ledger->map, parcel->hash, parcel->key);
    if (entry == NULL) {
        entry = key_map_add_new(&ledger->map, parcel->hash, parcel->key, sizeof(KeyTallies));
        list_push_in(arena, &ledger->keys, entry);
    }
    KeyTallies *tallies = tallies_of(entry);
    tallies->hash = parcel->hash;

    Tally **link = &tallies->first;
    while (*link != NULL && !slice_equals((*link)->row, parcel->row))
        link = &(*link)->next;
    if (*link == NULL) {
        *link = ARENA_NEW(arena, Tally);
        (*link)->row = parcel->row;
    }
    (*link)->weight += parcel->weight;
    if ((*link)->weight == 0)
        *link = (*link)->next;
}

static void retract_kept_rows(Ledger *ledger, const View *view, const Shard *shard, Lane *lane)
{
    for (size_t i = 0; shard != NULL && i < shard->map.capacity; i++) {
        const Slot *slot = &shard->map.slots[i];
        if (slot->entry == NULL)
            continue;
        Slice row = arena_slice(lane->step_arena, view_row(view, slot->entry)); /* It may change. */
        ledger_add(ledger, &(Parcel){slot->hash, entry_key(slot->entry), .row = row,
                                     .weight = -slot->entry->count});
    }
}

static void put_aside(Shard *held, const Ledger *ledger, Lane *lane)
{
    Buffer block = {0};
    list_each (key, &ledger->keys)
        for (const Tally *tally = tallies_of(*key)->first; tally != NULL; tally = tally->next)
            held_pack(&(Parcel){.key = entry_key(*key), .row = tally->row, .weight = tally->weight},
                      &block);
    held_add(held, buffer_slice(&block), lane->step_arena);
    buffer_deinit(&block);
}

static void put_aside_unsummed(Shard *held, Arrivals arrivals, Lane *lane)
{
    Buffer block = {0};
    for (const Parcel *parcel; (parcel = arrivals_next(&arrivals, &(KeyMap){0})) != NULL;)
        held_pack(parcel, &block);
    held_add(held, buffer_slice(&block), lane->step_arena);
    buffer_deinit(&block);
}

static void take_back(Shard *held, bool copies, Ledger *ledger, Lane *lane)
{
    Cursor block = {0};
    Parcel parcel;
    for (uint64_t i = 0; (block.rest = held_take(held, i, copies, lane->step_arena)).data != NULL;
         i++)
        while (held_unpack(&block, &parcel))
            ledger_add(ledger, &parcel);
}

/* Fetches the slots of the next few keys, and then their entries. */
static void prefetch_kept(const Shard *shard, const Ledger *ledger, size_t at)
{
    if (shard == NULL || at % FETCHED_TOGETHER != 0)
        return;
    size_t end = MIN(at + FETCHED_TOGETHER, ledger->keys.count);
    for (size_t i = at; i < end; i++)
        key_map_prefetch(&shard->map, tallies_of(ledger->keys.items[i])->hash);
    for (size_t i = at; i < end; i++)
        prefetch_bytes(key_map_guess(&shard->map, tallies_of(ledger->keys.items[i])->hash),
                       2 * CACHE_LINE);
}

static void keep(View *view, size_t group, Slice key, const KeyTallies *tallies, Lane *lane)
{
    Shard *shard = state_table_shard(view->table, (int)group);
    size_t size = view->keyed ? tallies->first->row.length : 0;
    Entry *entry = shard_touch(shard, tallies->hash, key, size, lane->step_arena);
    view_columns_note_change(view, (int)group, tallies->hash);
    for (const Tally *tally = tallies->first; tally != NULL; tally = tally->next) {
        entry->count += tally->weight;
        if (view->keyed && tally->weight > 0)
            shard_set_value(shard, entry, tally->row);
        if (view->reader_count > 0)
            list_push_in(lane->step_arena, &view->changes[lane->index],
                         ((Change){tally->row, tally->weight}));
    }
    INVARIANT(entry->count >= 0 && (!view->keyed || entry->count <= 1));
}

/* The queue's weights hold each row's Operation. */
static bool emit_changes(RowQueue *queue, Error *err)
{
    static const Slice names[] = {
        [OPERATION_INSERT] = {"insert", 6},
        [OPERATION_UPDATE] = {"update", 6},
        [OPERATION_DELETE] = {"delete", 6},
    };
    int op_column = queue->owner->node->column_count - 1;
    Vector *columns;
    Batch batch = row_queue_decode(queue, op_column, &columns);
    batch.weights = NULL;
    columns[op_column] = vector_create(TYPE_VARCHAR, batch.count, queue->lane->scratch);
    for (uint32_t row = 0; row < batch.count; row++)
        ((Slice *)columns[op_column].values)[row] = names[queue->weights[row]];
    return operator_emit(queue->owner, queue->lane, &batch, err);
}

static bool queue_changes(RowQueue *queue, const Tally *first, Error *err)
{
    if (first->next != NULL) {
        const Tally *inserted = first->weight > 0 ? first : first->next;
        return row_queue_add(queue, inserted->row.data, OPERATION_UPDATE, err);
    }
    Operation operation = first->weight > 0 ? OPERATION_INSERT : OPERATION_DELETE;
    for (int64_t left = llabs(first->weight); left > 0; left--)
        if (!row_queue_add(queue, first->row.data, operation, err))
            return false;
    return true;
}

static bool net_group(Net *self, size_t group, RowQueue *queue, Error *err)
{
    Dataflow *flow = self->base.flow;
    Lane *lane = queue->lane;
    View *view = self->base.node->net_keeps_rows ? flow->setup.result : NULL;
    Arrivals arrivals = {&self->exchange, group};
    Shard *held = flow->step.holds ? state_table_shard(self->held, (int)group) : NULL;
    if (held != NULL && !flow->step.from_scratch && !held_is_bloated(held)) {
        put_aside_unsummed(held, arrivals, lane);
        return true;
    }
    Ledger ledger = {.map.arena = lane->scratch};
    if (view != NULL && flow->step.from_scratch)
        retract_kept_rows(&ledger, view, state_table_find(view->table, group), lane);
    bool is_read_later = view != NULL && view->reader_count > 0;
    take_back(state_table_find(self->held, group), held != NULL || is_read_later, &ledger, lane);
    for (const Parcel *parcel; (parcel = arrivals_next(&arrivals, &ledger.map)) != NULL;)
        ledger_add(&ledger, parcel);

    if (held != NULL) {
        put_aside(held, &ledger, lane);
        return true;
    }
    int64_t changes = 0;
    for (size_t i = 0; i < ledger.keys.count; i++) {
        const KeyTallies *tallies = tallies_of(ledger.keys.items[i]);
        if (view != NULL)
            prefetch_kept(state_table_find(view->table, group), &ledger, i);
        if (tallies->first == NULL)
            continue;
        changes += llabs(tallies->first->weight);
        if (view != NULL)
            keep(view, group, entry_key(ledger.keys.items[i]), tallies, lane);
        if (!flow->setup.result_is_sink && !queue_changes(queue, tallies->first, err))
            return false;
    }
    if (changes > 0)
        flow->result_changes += changes;
    return true;
}

static bool net_absorb(Operator *base, Lane *lane, Error *err)
{
    Net *self = (Net *)base;
    RowQueue queue;
    row_queue_init(&queue, base, lane, emit_changes);
    Share groups = lane_share(base->flow, lane->index, KEY_GROUP_COUNT);
    bool ok = true;
    for (size_t group = groups.from; ok && group < groups.to; group++) {
        const Shard *held = state_table_find(self->held, group);
        if (!base->flow->step.from_scratch && !exchange_has_arrivals(&self->exchange, group) &&
            (base->flow->step.holds || held == NULL || held->map.count == 0))
            continue;
        ArenaMark mark = arena_mark(lane->scratch);
        ok = net_group(self, group, &queue, err);
        arena_rewind(lane->scratch, mark);
    }
    return ok && row_queue_flush(&queue, err);
}

const OperatorClass net_class = {sizeof(Net), net_init, .begin = net_begin, .push = net_push,
                                 .absorb = net_absorb};
