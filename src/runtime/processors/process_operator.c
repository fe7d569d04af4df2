#include "runtime/processors/process_operator.h"

#include "base/hash.h"
#include "formats/json.h"
#include "runtime/job.h"
#include "runtime/processors/packing.h"

/* A step gives this much, or else as little as it can. */
#define RELEASE_SIZE (4 * MIB)

static const Job *job_of(const ProcessOperator *self)
{
    return self->base.flow->setup.host.context;
}

static Slice key_of(const int64_t *number)
{
    return (Slice){(const char *)number, sizeof *number};
}

/* All entries are in key group 0, as no lane changes them. */
static void put(StateTable *table, int64_t number, Slice value, Arena *step_arena)
{
    Slice key = key_of(&number);
    Shard *shard = state_table_shard(table, 0);
    Entry *entry = shard_touch(shard, hash_bytes(key), key, 0, step_arena);
    entry->count = 1;
    shard_set_value(shard, entry, value);
}

static Entry *find_entry(const StateTable *table, int64_t number)
{
    Slice key = key_of(&number);
    const Shard *shard = state_table_find(table, 0);
    return shard == NULL ? NULL : key_map_find(&shard->map, hash_bytes(key), key);
}

/* Empty if there is none. */
static Slice find(const StateTable *table, int64_t number)
{
    const Entry *entry = find_entry(table, number);
    return entry == NULL ? (Slice){0} : entry_value(entry);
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
    self->given = 0;
    self->in_flight = (Volume){0};
}

static void submit(ProcessOperator *self, size_t from)
{
    const Parcels *parcels = &self->parcels;
    for (size_t i = from; i < parcels->count; i++) {
        self->in_flight.rows += parcels->items[i]->count;
        self->in_flight.size += parcels->items[i]->lines.length;
    }
    if (parcels->count > from)
        process_pool_submit(self->pool, parcels->items + from, parcels->count - from);
}

PoolStatus process_operator_tend(ProcessOperator *self)
{
    if (self->pool == NULL) {
        self->pool = process_pool_open(self->runtime, self->plan, job_of(self)->setup.query_id,
                                       find(self->saved, 0));
        for (int64_t at = process_operator_first(self); at < process_operator_next(self); at++)
            list_push(&self->parcels, packing_load(find(self->stored, at)));
        submit(self, 0);
    }
    return process_pool_status(self->pool);
}

/* Only now that the step cannot be undone. */
static void remove_given(ProcessOperator *self, Arena *step_arena)
{
    Parcels *parcels = &self->parcels;
    Shard *shard = state_table_shard(self->stored, 0);
    int64_t number = process_operator_first(self) - (int64_t)self->due;
    for (size_t i = 0; i < self->due; i++, number++) {
        shard_drop_entry(shard, find_entry(self->stored, number), step_arena);
        self->in_flight.rows -= parcels->items[i]->count;
        self->in_flight.size -= parcels->items[i]->lines.length;
        parcel_destroy(parcels->items[i]);
    }
    shard_settle(shard);
    parcels->count -= self->due;
    memmove((void *)parcels->items, (void *)(parcels->items + self->due),
            parcels->count * sizeof(Parcel *));
    self->given += self->due;
}

static void discard_packed(ProcessOperator *self)
{
    for (int lane = 0; lane < MAX_LANES; lane++)
        parcels_deinit(&self->lanes[lane].packed);
}

void process_operator_keep_step(ProcessOperator *self, Arena *step_arena)
{
    if (self->due > 0)
        remove_given(self, step_arena);
    size_t known = self->parcels.count;
    for (int lane = 0; self->pool != NULL && lane < MAX_LANES; lane++) {
        list_each (parcel, &self->lanes[lane].packed)
            list_push(&self->parcels, *parcel);
        self->lanes[lane].packed.count = 0;
    }
    submit(self, known);
    discard_packed(self);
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
    discard_packed(self);
    for (int lane = 0; lane < MAX_LANES; lane++)
        if (self->lanes[lane].decoder != NULL)
            json_format.destroy_decoder(self->lanes[lane].decoder);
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
    discard_packed(self); /* Of a step that failed. */
}

static bool process_push(Operator *base, Lane *lane, const Batch *batch, Error *err)
{
    return packing_pack((ProcessOperator *)base, lane, batch, err);
}

static void store_input(ProcessOperator *self, Arena *step_arena)
{
    Parcels all = {0};
    for (int lane = 0; lane < self->base.flow->step.lane_count; lane++)
        list_each (parcel, &self->lanes[lane].packed)
            list_push_in(step_arena, &all, *parcel);
    int64_t next = process_operator_next(self);
    self->taken = (Volume){0};
    for (size_t i = 0; i < all.count; i++) {
        Parcel *parcel = all.items[i];
        /* A client is sent rows one by one anyway. */
        if (i == all.count - 1 || job_of(self)->setup.query_id == NULL)
            packing_close(parcel);
        put(self->stored, next++, buffer_slice(&parcel->stored), step_arena);
        self->taken.rows += parcel->count;
        self->taken.size += parcel->lines.length;
    }
    if (all.count > 0)
        state_table_set_number(self->next, next, step_arena);
}

static void choose_due(ProcessOperator *self, Arena *step_arena)
{
    PoolStatus status = self->pool == NULL ? (PoolStatus){0} : process_pool_status(self->pool);
    self->fault = status.fault;
    self->due = 0;
    const Parcel *last = NULL;
    for (size_t size = 0; self->given + self->due < status.ready;) {
        last = self->parcels.items[self->due++];
        size += last->lines.length;
        if (last->may_end_step && size >= RELEASE_SIZE)
            break;
    }
    if (last == NULL)
        return;
    state_table_set_number(self->first, process_operator_first(self) + (int64_t)self->due,
                           step_arena);
    if (self->plan->options.stateful)
        put(self->saved, 0, buffer_slice(&last->state), step_arena);
}

/* Here the operator says that it is behind its input, before any consumer is told of it. */
static void process_arrange(Operator *base, Arena *step_arena)
{
    ProcessOperator *self = (ProcessOperator *)base;
    store_input(self, step_arena);
    choose_due(self, step_arena);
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
    Share share = lane_share(base->flow, lane->index, self->due);
    for (size_t i = share.from; i < share.to && !lane->satisfied; i++)
        if (!packing_emit(self, lane, self->parcels.items[i], err))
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
