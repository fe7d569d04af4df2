#include "runtime/processors/process_operator.h"

#include "base/hash.h"
#include "formats/json.h"
#include "runtime/job.h"
#include "runtime/processors/packing.h"

/* A step gives this much, or else as little as it can. */
#define RELEASE_SIZE (4 * MIB)
#define KEPT_BUFFER_SIZE (8 * MIB)

static const Job *job_of(const ProcessOperator *self)
{
    return self->base.flow->setup.host.context;
}

static Slice key_of(const int64_t *number)
{
    return (Slice){(const char *)number, sizeof *number};
}

/* All entries are in key group 0, as only `arrange` changes them. */
static Entry *touch(StateTable *table, int64_t number, Arena *step_arena)
{
    Slice key = key_of(&number);
    return shard_touch(state_table_shard(table, 0), hash_bytes(key), key, 0, step_arena);
}

static Entry *put(StateTable *table, int64_t number, Slice value, Arena *step_arena)
{
    Entry *entry = touch(table, number, step_arena);
    entry->count = 1;
    shard_set_value(state_table_find(table, 0), entry, value);
    return entry;
}

/* Empty if there is none. */
static Slice find(const StateTable *table, int64_t number)
{
    Slice key = key_of(&number);
    const Shard *shard = state_table_find(table, 0);
    const Entry *entry = shard == NULL ? NULL : key_map_find(&shard->map, hash_bytes(key), key);
    return entry == NULL || entry->count == 0 ? (Slice){0} : entry_value(entry);
}

static void add_totals(OperatorLoad *sum, const OperatorLoad *more)
{
    sum->sent += more->sent;
    sum->acknowledged += more->acknowledged;
    sum->dropped += more->dropped;
    sum->queue_us += more->queue_us;
    sum->round_trip_us += more->round_trip_us;
    sum->processing_us += more->processing_us;
}

void process_operator_rest(ProcessOperator *self)
{
    if (self->pool == NULL)
        return;
    PoolStatus status = process_pool_status(self->pool);
    add_totals(&self->earlier_load, &status.load);
    process_pool_close_take(self->pool, &self->parcels);
    self->pool = NULL;
    self->in_flight = (Volume){0};
}

static void forget_given(ProcessOperator *self)
{
    Parcels *parcels = &self->parcels;
    size_t count = (size_t)(process_operator_first(self) - self->parcels_first);
    if (count == 0)
        return;
    for (size_t i = 0; i < count; i++) {
        self->in_flight.rows -= parcels->items[i]->count;
        self->in_flight.size -= parcels->items[i]->lines.length;
        parcel_destroy(parcels->items[i]);
    }
    parcels->count -= count;
    memmove((void *)parcels->items, (void *)(parcels->items + count),
            parcels->count * sizeof(Parcel *));
    self->parcels_first += (int64_t)count;
}

static void submit_new(ProcessOperator *self)
{
    Parcels *parcels = &self->parcels;
    size_t known = parcels->count;
    int64_t next = process_operator_next(self);
    for (int64_t number = self->parcels_first + (int64_t)known; number < next; number++) {
        Parcel *parcel = packing_load(find(self->stored, number).data);
        self->in_flight.rows += parcel->count;
        self->in_flight.size += parcel->lines.length;
        list_push(parcels, parcel);
    }
    if (parcels->count > known)
        process_pool_submit(self->pool, parcels->items + known, parcels->count - known);
}

PoolStatus process_operator_tend(ProcessOperator *self)
{
    if (self->pool == NULL) {
        self->pool = process_pool_open(self->runtime, self->plan, job_of(self)->setup.query_id,
                                       find(self->saved, 0));
        self->pool_first = self->parcels_first = process_operator_first(self);
    }
    forget_given(self);
    submit_new(self);
    return process_pool_status(self->pool);
}

static bool process_init(Operator *base, Error *err)
{
    ProcessOperator *self = (ProcessOperator *)base;
    const ProcessPlan *plan = self->plan = base->node->process;
    self->runtime = job_of(self)->runtime;
    self->stored = operator_add_table(base, "parcels", false);
    self->first = operator_add_table(base, "first", false);
    self->next = operator_add_table(base, "next", false);
    self->saved = operator_add_table(base, "saved", false);
    self->answer_layout = (Layout){plan->returned, plan->returned_count};
    self->encoder =
        json_create_encoder(&(Layout){plan->sent, plan->sent_count}, &base->flow->arena, err);
    return self->encoder != NULL;
}

static void process_deinit(Operator *base)
{
    ProcessOperator *self = (ProcessOperator *)base;
    process_operator_rest(self);
    for (int lane = 0; lane < MAX_LANES; lane++) {
        buffer_deinit(&self->lanes[lane].packed);
        if (self->lanes[lane].decoder != NULL)
            json_format.destroy_decoder(self->lanes[lane].decoder);
    }
}

static int64_t held_watermark(const ProcessOperator *self, int64_t if_empty_us)
{
    Slice oldest = find(self->stored, process_operator_first(self));
    return oldest.data == NULL ? if_empty_us : parcel_header(oldest.data).watermark_us;
}

static void process_begin(Operator *base, Arena *step_arena UNUSED)
{
    ProcessOperator *self = (ProcessOperator *)base;
    if (base->flow->step.from_scratch)
        process_operator_rest(self);
    base->watermark_before_us = held_watermark(self, base->watermark_before_us);
    for (int lane = 0; lane < MAX_LANES; lane++)
        self->lanes[lane].packed.length = 0;
}

static bool process_push(Operator *base, Lane *lane, const Batch *batch, Error *err)
{
    return packing_pack((ProcessOperator *)base, lane, batch, err);
}

static void store_input(ProcessOperator *self, Arena *step_arena)
{
    /* A client is sent rows one by one anyway. */
    bool all_close = job_of(self)->setup.query_id == NULL;
    int64_t next = process_operator_next(self);
    ParcelHeader *last = NULL;
    self->taken = (Volume){0};
    for (int lane = 0; lane < self->base.flow->step.lane_count; lane++) {
        Buffer *packed = &self->lanes[lane].packed;
        for (size_t at = 0; at < packed->length; at += last->size) {
            Slice stored = {packed->data + at, parcel_header(packed->data + at).size};
            last = (ParcelHeader *)put(self->stored, next++, stored, step_arena)->value;
            last->closes = all_close;
            self->taken.rows += last->count;
            self->taken.size += last->lines_size;
        }
        if (packed->capacity > KEPT_BUFFER_SIZE)
            buffer_deinit(packed);
    }
    if (last == NULL)
        return;
    last->closes = true;
    state_table_set_number(self->next, next, step_arena);
}

static Share choose_due(ProcessOperator *self)
{
    self->fault = NULL;
    if (self->pool == NULL)
        return (Share){0};
    PoolStatus status = process_pool_status(self->pool);
    self->fault = status.fault;
    size_t ready = (size_t)(self->pool_first + (int64_t)status.ready - self->parcels_first);
    size_t from = (size_t)(process_operator_first(self) - self->parcels_first), to = from;
    for (size_t size = 0; to < ready;) {
        const Parcel *parcel = self->parcels.items[to++];
        size += parcel->lines.length;
        if (parcel->may_end_step && size >= RELEASE_SIZE)
            break;
    }
    return (Share){from, to};
}

static void remove_due(ProcessOperator *self, Arena *step_arena)
{
    if (self->due.to == self->due.from)
        return;
    int64_t first = self->parcels_first + (int64_t)self->due.to;
    for (int64_t number = process_operator_first(self); number < first; number++)
        touch(self->stored, number, step_arena)->count = 0;
    state_table_set_number(self->first, first, step_arena);
    if (self->plan->options.stateful)
        put(self->saved, 0, buffer_slice(&self->parcels.items[self->due.to - 1]->state),
            step_arena);
}

/* Here the operator says that it is behind its input, before any consumer is told of it. */
static void process_arrange(Operator *base, Arena *step_arena)
{
    ProcessOperator *self = (ProcessOperator *)base;
    store_input(self, step_arena);
    self->due = choose_due(self);
    remove_due(self, step_arena);
    if (process_operator_first(self) == process_operator_next(self))
        return;
    base->watermark_us = held_watermark(self, NO_TIME);
    base->caught_up = base->ended = false;
    base->flow->step.holds |= job_of(self)->nets;
}

static bool process_release(Operator *base, Lane *lane, Error *err)
{
    ProcessOperator *self = (ProcessOperator *)base;
    if (self->fault != NULL) {
        *err = *self->fault;
        return false;
    }
    Share share = lane_share(base->flow, lane->index, self->due.to - self->due.from);
    for (size_t i = share.from; i < share.to && !lane->satisfied; i++)
        if (!packing_emit(self, lane, self->parcels.items[self->due.from + i], err))
            return false;
    return true;
}

static OperatorLoad process_load(const Operator *base)
{
    const ProcessOperator *self = (const ProcessOperator *)base;
    OperatorLoad load =
        self->pool == NULL ? (OperatorLoad){0} : process_pool_status(self->pool).load;
    add_totals(&load, &self->earlier_load);
    return load;
}

const OperatorClass process_class = {
    sizeof(ProcessOperator),    process_init,         process_deinit,
    .begin = process_begin,     .push = process_push, .arrange = process_arrange,
    .release = process_release, .load = process_load,
};
