/* Stands above the scan of a view, in a persistent query that also reads topics. If the query
 * misses some of the view's changes, it cannot start again from nothing, for the topics have moved
 * on. So it reads the view whole, and this gives the difference from what it had seen. State: the
 * columns that the query reads, of each of the view's rows. */
#include "exec/exchange.h"
#include "exec/row_queue.h"

typedef struct Mirror {
    Operator base;
    StateTable *rows;
    Exchange exchange;
} Mirror;

static bool mirror_init(Operator *base, Error *err UNUSED)
{
    ((Mirror *)base)->rows = operator_add_table(base, "mirror", false);
    return true;
}

static void mirror_begin(Operator *base, Arena *step_arena)
{
    exchange_begin(&((Mirror *)base)->exchange, base, step_arena);
}

static bool mirror_push(Operator *base, Lane *lane, const Batch *batch, Error *err UNUSED)
{
    exchange_send_rows(&((Mirror *)base)->exchange, lane, batch, &(PlanNode){.keyed = false});
    return true;
}

static bool add_differences(RowQueue *queue, const Shard *shard, Error *err)
{
    for (size_t i = 0; i < shard->touched.count; i++) {
        const Touch *touch = &shard->touched.items[i];
        if (!row_queue_add_copies(queue, entry_key(touch->entry).data,
                                  touch->entry->count - touch->count_before, err))
            return false;
    }
    return true;
}

static bool mirror_absorb(Operator *base, Lane *lane, Error *err)
{
    Mirror *self = (Mirror *)base;
    bool whole = base->inputs[0]->scanned->whole;
    RowQueue queue;
    row_queue_init(&queue, base, lane, row_queue_emit_plain);
    Share groups = lane_share(base->flow, lane->index, KEY_GROUP_COUNT);
    for (size_t group = groups.from; group < groups.to; group++) {
        if (!whole && !exchange_has_arrivals(&self->exchange, group))
            continue;
        Shard *shard = state_table_shard(self->rows, (int)group);
        for (size_t i = 0; whole && i < shard->map.capacity; i++) {
            Entry *entry = shard->map.slots[i].entry;
            if (entry != NULL) {
                shard_touch_entry(shard, entry, lane->step_arena);
                entry->count = 0;
            }
        }
        Arrivals arrivals = {&self->exchange, group};
        for (const Parcel *parcel; (parcel = arrivals_next(&arrivals, &shard->map)) != NULL;)
            shard_touch(shard, parcel->hash, parcel->key, 0, lane->step_arena)->count +=
                parcel->weight;
        if (!add_differences(&queue, shard, err))
            return false;
    }
    return row_queue_flush(&queue, err);
}

const OperatorClass mirror_class = {
    .size = sizeof(Mirror),
    .init = mirror_init,
    .begin = mirror_begin,
    .push = mirror_push,
    .absorb = mirror_absorb,
};
