#include "exec/exchange.h"

#include "base/hash.h"
#include "state/key.h"
#include "state/row.h"

#define PREFETCH_DISTANCE 12

void exchange_begin(Exchange *exchange, const Operator *owner, Arena *step_arena)
{
    exchange->lane_count = owner->flow->step.lane_count;
    exchange->lists = ARENA_ARRAY(step_arena, ParcelList, exchange->lane_count * KEY_GROUP_COUNT);
}

void exchange_send_rows(Exchange *exchange, Lane *lane, const Batch *batch, const PlanNode *shape)
{
    const Slice *rows =
        rows_encode(batch->columns, batch->column_count, batch->count, lane->step_arena);
    const Slice *keys =
        shape->keyed ? keys_of_batch(batch, shape->key_columns, shape->key_count, lane->step_arena)
                     : rows;
    for (uint32_t i = 0; i < batch->count; i++) {
        Parcel parcel = {hash_bytes(keys[i]), keys[i], .row = rows[i],
                         .weight = batch_weight(batch, i)};
        exchange_send(exchange, lane, parcel);
    }
}

const Parcel *arrivals_next(Arrivals *arrivals, const KeyMap *map)
{
    for (; arrivals->lane < arrivals->exchange->lane_count; arrivals->lane++, arrivals->at = 0) {
        const ParcelList *list = exchange_list(arrivals->exchange, arrivals->lane, arrivals->group);
        size_t from =
            arrivals->at == 0 ? 0 : arrivals->at + PREFETCH_DISTANCE; /* Lists may be short. */
        for (size_t i = from; i <= arrivals->at + PREFETCH_DISTANCE && i < list->count; i++) {
            key_map_prefetch(map, list->items[i].hash);
            __builtin_prefetch(list->items[i].key.data);
        }
        if (arrivals->at + PREFETCH_DISTANCE / 2 < list->count)
            key_map_prefetch_entry(map, list->items[arrivals->at + PREFETCH_DISTANCE / 2].hash);
        if (arrivals->at < list->count)
            return &list->items[arrivals->at++];
    }
    return NULL;
}

bool exchange_has_arrivals(const Exchange *exchange, size_t group)
{
    for (int lane = 0; lane < exchange->lane_count; lane++)
        if (exchange_list(exchange, lane, group)->count > 0)
            return true;
    return false;
}
