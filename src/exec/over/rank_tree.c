/* Top-N in general: over rows that can be retracted, with ties that share a rank, or for a large N.
 * A step reads the leaders of each partition that it changes, before and after.
 * State: every row, in order; over rows that are never retracted, only the leaders.
 *
 *   the top 1 by v DESC
 *   step  in                    out
 *   1     +(a, 1)  +(a, 5)      +(a, 5)
 *   2     -(a, 5)               -(a, 5)  +(a, 1)
 */
#include "base/hash.h"
#include "exec/over/rank.h"

typedef struct Podium {
    Contenders leaders;
    bool is_full; /* A row that sorts after the last leader cannot be one. */
    /* The first entry with a row that is no leader, if any, and how many of its rows are. */
    Entry *rest;
    int64_t rest_leading;
} Podium;

static int64_t next_rank(OverKind kind, const Contenders *leaders, bool is_peer)
{
    int64_t previous = leaders->count == 0 ? 0 : leaders->items[leaders->count - 1].rank;
    if (kind != OVER_ROW_NUMBER && is_peer)
        return previous;
    return kind == OVER_DENSE_RANK ? previous + 1 : (int64_t)leaders->count + 1;
}

static Podium read_podium(Outlet *out, Shard *shard, Slice partition)
{
    const Rank *self = (Rank *)out->owner;
    Podium podium = {0};
    Contenders *leaders = &podium.leaders;
    for (Entry *entry = shard_seek(shard, partition); entry_within(entry, partition) != NULL;
         entry = shard_next(entry)) {
        Parcel parts = entry_parcel(entry);
        for (int64_t copy = 0; copy < entry->count; copy++) {
            Contender next = {parcel_order(&parts), parts.row};
            bool is_peer = leaders->count > 0 &&
                           slice_equals(leaders->items[leaders->count - 1].order, next.order);
            next.rank = next_rank(self->plan->kind, leaders, is_peer);
            if (next.rank > self->last)
                return (Podium){*leaders, true, entry, copy};
            list_push_in(out->lane->scratch, leaders, next);
        }
    }
    podium.is_full = next_rank(self->plan->kind, leaders, false) > self->last;
    return podium;
}

static bool is_beaten(const Podium *podium, const Parcel *parcel)
{
    const Contenders *leaders = &podium->leaders;
    return podium->is_full &&
           (leaders->count == 0 ||
            slice_compare(parcel_order(parcel), leaders->items[leaders->count - 1].order) > 0);
}

/* Removes the partition's entries from this one on, but for `kept` of its own rows. */
static void drop_from(Outlet *out, Shard *shard, Slice partition, Entry *entry, int64_t kept)
{
    for (; entry_within(entry, partition) != NULL; entry = shard_next(entry), kept = 0) {
        shard_touch_entry(shard, entry, out->lane->step_arena);
        entry->count = kept;
    }
}

static void apply(Outlet *out, Shard *shard, const Parcel *parcel)
{
    Slice whole = parcel_whole(parcel);
    Entry *entry =
        shard_touch(shard, hash_bytes(whole), whole, sizeof(Seams), out->lane->step_arena);
    *(Seams *)entry->value = parcel_seams(parcel);
    entry->count += parcel->weight;
}

static bool apply_bundle(Outlet *out, Shard *shard, const Bundle *bundle)
{
    const Rank *self = (Rank *)out->owner;
    Pace pace = self->plan->ordering.pace;
    bool trims = self->partitioned.base.node->input->append_only;
    bool keeps_all = pace != PACE_CHANGES && self->last == INT64_MAX;
    Podium before = keeps_all ? (Podium){0} : read_podium(out, shard, bundle->partition);
    outlet_note_pass(out, bundle->parcels.count, before.leaders.count);
    bool contested = false;
    for (size_t i = 0; i < bundle->parcels.count; i++) {
        if (!trims)
            parcels_prefetch(shard, bundle->parcels.items, i, bundle->parcels.count);
        bool beaten = is_beaten(&before, &bundle->parcels.items[i]);
        if (!beaten || !trims)
            apply(out, shard, &bundle->parcels.items[i]);
        contested |= !beaten;
    }
    partitioned_renew(out, bundle->hash, bundle->partition);
    if (pace == PACE_ON_WINDOW && before.leaders.count == 0)
        partitioned_set_timer(out, partitioned_row_time(out, bundle->parcels.items[0].row.data),
                              bundle->partition);
    if (!contested || keeps_all)
        return true;

    Podium after = read_podium(out, shard, bundle->partition);
    if (trims)
        drop_from(out, shard, bundle->partition, after.rest, after.rest_leading);
    return pace != PACE_CHANGES || rank_give_difference(out, &before.leaders, &after.leaders);
}

static Contenders take_leaders(Outlet *out, Slice partition)
{
    Shard *shard = state_table_shard(((Rank *)out->owner)->rows, out->group);
    Contenders leaders = read_podium(out, shard, partition).leaders;
    drop_from(out, shard, partition, shard_seek(shard, partition), 0);
    return leaders;
}

static bool forget(Outlet *out, Slice partition)
{
    Contenders leaders = take_leaders(out, partition);
    return rank_give_difference(out, &leaders, &(Contenders){0});
}

static bool give_all(Outlet *out, Shard *shard)
{
    for (Entry *entry = shard_seek(shard, (Slice){0}); entry != NULL && !out->lane->satisfied;) {
        ArenaMark mark = arena_mark(out->lane->scratch);
        Slice partition = entry_parcel(entry).key;
        Podium podium = read_podium(out, shard, partition);
        if (!rank_give(out, &podium.leaders, 0))
            return false;
        arena_rewind(out->lane->scratch, mark);
        while (entry_within(entry, partition) != NULL)
            entry = shard_next(entry);
    }
    return true;
}

static bool tree_absorb(Outlet *out)
{
    Rank *self = (Rank *)out->owner;
    Arena *scratch = out->lane->scratch;
    Bundles bundles = {.map.arena = scratch};
    Arrivals arrivals = {&self->partitioned.exchange, (size_t)out->group};
    for (const Parcel *parcel; (parcel = arrivals_next(&arrivals, &bundles.map)) != NULL;)
        bundles_add(&bundles, parcel);
    if (bundles.list.count == 0 && state_table_find(self->rows, out->group) == NULL)
        return true;

    Shard *shard = state_table_shard(self->rows, out->group);
    if (!partitioned_expire(out, forget))
        return false;
    for (size_t i = 0; i < bundles.list.count; i++) {
        ArenaMark mark = arena_mark(scratch);
        if (!apply_bundle(out, shard, bundles.list.items[i]))
            return false;
        arena_rewind(scratch, mark);
    }
    for (DueTimers due = partitioned_due_timers(out); timers_take(&due, out->lane->step_arena);) {
        Contenders leaders = take_leaders(out, due.key);
        if (!rank_give(out, &leaders, due.time_us))
            return false;
    }
    return self->plan->ordering.pace != PACE_AT_END ||
           !operator_input_ends(&self->partitioned.base) || give_all(out, shard);
}

static bool tree_init(Operator *base, Error *err)
{
    return rank_init((Rank *)base, tree_absorb, err);
}

static bool tree_push(Operator *base, Lane *lane, const Batch *batch, Error *err)
{
    return partitioned_push(base, lane, batch, err) &&
           (!((Rank *)base)->subtracts || operator_emit(base, lane, batch, err));
}

const OperatorClass tree_rank_class = {
    .size = sizeof(Rank),
    .init = tree_init,
    .begin = partitioned_begin,
    .push = tree_push,
    PARTITIONED_STAGES,
};
