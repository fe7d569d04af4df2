/* Reads a changelog: keeps the latest row of each key, and gives changes to that set of rows.
 * State: one row for each key that has not been deleted.
 *
 *   step  in                         out
 *   1     +(1, a)  +(1, b)  +(2, c)  +(1, b)  +(2, c)
 *   2     +(1, d)  tombstone 2       -(1, b)  +(1, d)  -(2, c)
 */
#include "exec/exchange.h"
#include "exec/row_queue.h"

typedef struct Upsert {
    Operator base;
    StateTable *rows;
    Exchange exchange;
} Upsert;

static bool upsert_init(Operator *base, Error *err UNUSED)
{
    ((Upsert *)base)->rows = operator_add_table(base, "rows", false);
    return true;
}

static void upsert_begin(Operator *base, Arena *step_arena)
{
    exchange_begin(&((Upsert *)base)->exchange, base, step_arena);
}

static bool upsert_push(Operator *base, Lane *lane, const Batch *batch, Error *err UNUSED)
{
    exchange_send_rows(&((Upsert *)base)->exchange, lane, batch, base->node);
    return true;
}

static void apply_arrivals(Upsert *self, Lane *lane, size_t group)
{
    Shard *shard = state_table_shard(self->rows, (int)group);
    Arrivals arrivals = {&self->exchange, group};
    for (const Parcel *parcel; (parcel = arrivals_next(&arrivals, &shard->map)) != NULL;) {
        Entry *entry =
            shard_touch(shard, parcel->hash, parcel->key, parcel->row.length, lane->step_arena);
        entry->count = parcel->weight > 0;
        shard_set_value(shard, entry, parcel->row);
    }
}

static bool upsert_absorb(Operator *base, Lane *lane, Error *err)
{
    Upsert *self = (Upsert *)base;
    RowQueue queue;
    row_queue_init(&queue, base, lane, row_queue_emit_plain);
    Share groups = lane_share(base->flow, lane->index, KEY_GROUP_COUNT);
    for (size_t group = groups.from; group < groups.to; group++) {
        if (exchange_has_arrivals(&self->exchange, group))
            apply_arrivals(self, lane, group);
        if (!row_queue_add_due(&queue, self->rows, group, base->node->upsert_emit, err))
            return false;
    }
    return row_queue_flush(&queue, err);
}

const OperatorClass upsert_class = {sizeof(Upsert), upsert_init, .begin = upsert_begin,
                                    .push = upsert_push, .absorb = upsert_absorb};
