#include "exec/join/journal.h"

#define APPENDED_TOGETHER 128

/* A bag's row is this, the key, and the side's row. */
typedef struct Lead {
    uint64_t hash;
    int64_t time_us;
} Lead;

/* Arrivals, chained by the hashes of their keys. Each link is a place in the list, plus 1. */
typedef struct Chains {
    size_t *firsts, *nexts, count;
} Chains;

static Slice with_lead(const Arrival *arrival, Arena *arena)
{
    Slice key = arrival->name.key, row = arrival->row;
    size_t size = sizeof(Lead) + key.length + row.length;
    Lead *lead = arena_alloc(arena, size);
    *lead = (Lead){arrival->name.hash, arrival->time_us};
    memcpy(mempcpy(lead + 1, key.data, key.length), row.data, row.length);
    return (Slice){(char *)lead, size};
}

bool journal_append(Bags *bags, Lane *lane, BagName name, const Seekers *arrivals)
{
    bool was_empty = bags_read(bags, lane, name).total == 0;
    ArenaMark mark = arena_mark(lane->scratch);
    for (size_t from = 0; from < arrivals->count; from += APPENDED_TOGETHER) {
        Slice rows[APPENDED_TOGETHER];
        size_t count = MIN(arrivals->count - from, APPENDED_TOGETHER);
        for (size_t i = 0; i < count; i++) {
            __builtin_prefetch(arrivals->items[from + i]->name.key.data);
            __builtin_prefetch(arrivals->items[from + i]->row.data);
        }
        for (size_t i = 0; i < count; i++)
            rows[i] = with_lead(arrivals->items[from + i], lane->scratch);
        bags_append(bags, lane, name, rows, count);
        arena_rewind(lane->scratch, mark);
    }
    return was_empty;
}

static size_t *chain_for(const Chains *chains, uint64_t hash)
{
    return &chains->firsts[(uint32_t)hash * chains->count >> 32];
}

static Chains chain(const Seekers *arrivals, Arena *arena)
{
    size_t count = 2 * arrivals->count;
    Chains chains = {ARENA_ARRAY(arena, size_t, count),
                     arena_alloc(arena, arrivals->count * sizeof(size_t)), count};
    for (size_t i = arrivals->count; i-- > 0;) {
        size_t *first = chain_for(&chains, arrivals->items[i]->name.hash);
        chains.nexts[i] = *first;
        *first = i + 1;
    }
    return chains;
}

bool journal_probe(const Bags *bags, Pairing *pairing, BagName name, const Seekers *arrivals,
                   int64_t lower_us, int64_t upper_us, Error *err)
{
    BagReader reader = bags_read(bags, pairing->lane, name);
    if (reader.total == 0)
        return true;
    Chains chains = chain(arrivals, pairing->lane->scratch);
    while (bags_next(&reader)) {
        Lead lead;
        memcpy(&lead, reader.kept.row.data, sizeof lead);
        Slice rest = {reader.kept.row.data + sizeof lead, reader.kept.row.length - sizeof lead};
        for (size_t link = *chain_for(&chains, lead.hash); link > 0;
             link = chains.nexts[link - 1]) {
            Arrival *arrival = arrivals->items[link - 1];
            Slice key = arrival->name.key;
            __int128 after_us = (__int128)lead.time_us - arrival->time_us;
            if (arrival->name.hash != lead.hash || after_us < lower_us || after_us > upper_us ||
                !slice_starts_with(rest, key))
                continue;
            KeptRow partner = {{rest.data + key.length, rest.length - key.length}, 1};
            if (!pairing_propose(pairing, &(Candidate){arrival, partner, 1}, err))
                return false;
        }
    }
    return true;
}
