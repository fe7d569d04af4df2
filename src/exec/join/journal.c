#include "exec/join/journal.h"

#include "base/hash.h"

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

static JournalFile *open_file(Filing *filing, int group, int64_t period)
{
    Slice key = {(char *)&period, sizeof period};
    uint64_t hash = hash_bytes(key);
    Entry *entry = key_map_find(&filing->by_period, hash, key);
    if (entry != NULL)
        return (JournalFile *)entry->value;
    entry = key_map_add_new(&filing->by_period, hash, key, sizeof(JournalFile));
    JournalFile *file = (JournalFile *)entry->value;
    *file = (JournalFile){period, {group, hash, entry_key(entry)}};
    list_push_in(filing->by_period.arena, &filing->files, file);
    return file;
}

void journal_file(Filing *filing, int which, int64_t period, Arrival *arrival)
{
    JournalFile **file = &filing->latest[which];
    if (*file == NULL || (*file)->period != period)
        *file = open_file(filing, arrival->name.group, period);
    list_push_in(filing->by_period.arena, &(*file)->arrivals, arrival);
}

static Slice with_lead(const Arrival *arrival, Arena *arena)
{
    Slice key = arrival->name.key, row = arrival->row;
    size_t size = sizeof(Lead) + key.length + row.length;
    Lead *lead = arena_alloc(arena, size);
    *lead = (Lead){arrival->name.hash, arrival->time_us};
    memcpy(mempcpy(lead + 1, key.data, key.length), row.data, row.length);
    return (Slice){(char *)lead, size};
}

bool journal_append(Bags *bags, Lane *lane, const JournalFile *file)
{
    bool was_empty = bags_read(bags, lane, file->name).total == 0;
    ArenaMark mark = arena_mark(lane->scratch);
    for (size_t from = 0; from < file->arrivals.count; from += APPENDED_TOGETHER) {
        Slice rows[APPENDED_TOGETHER];
        size_t count = MIN(file->arrivals.count - from, APPENDED_TOGETHER);
        for (size_t i = 0; i < count; i++) {
            __builtin_prefetch(file->arrivals.items[from + i]->name.key.data);
            __builtin_prefetch(file->arrivals.items[from + i]->row.data);
        }
        for (size_t i = 0; i < count; i++)
            rows[i] = with_lead(file->arrivals.items[from + i], lane->scratch);
        bags_append(bags, lane, file->name, rows, count);
        arena_rewind(lane->scratch, mark);
    }
    return was_empty;
}

static size_t *chain_for(const Chains *chains, uint64_t hash)
{
    return &chains->firsts[(uint32_t)hash * chains->count >> 32];
}

static Chains chain(const JournalFile *file, Arena *arena)
{
    size_t count = 2 * file->arrivals.count;
    Chains chains = {ARENA_ARRAY(arena, size_t, count),
                     arena_alloc(arena, file->arrivals.count * sizeof(size_t)), count};
    for (size_t i = file->arrivals.count; i-- > 0;) {
        size_t *first = chain_for(&chains, file->arrivals.items[i]->name.hash);
        chains.nexts[i] = *first;
        *first = i + 1;
    }
    return chains;
}

bool journal_probe(const Bags *bags, Pairing *pairing, const JournalFile *file, int64_t lower_us,
                   int64_t upper_us, Error *err)
{
    BagReader reader = bags_read(bags, pairing->lane, file->name);
    if (reader.total == 0)
        return true;
    Chains chains = chain(file, pairing->lane->scratch);
    while (bags_next(&reader)) {
        Lead lead;
        memcpy(&lead, reader.kept.row.data, sizeof lead);
        Slice rest = {reader.kept.row.data + sizeof lead, reader.kept.row.length - sizeof lead};
        for (size_t link = *chain_for(&chains, lead.hash); link > 0;
             link = chains.nexts[link - 1]) {
            Arrival *arrival = file->arrivals.items[link - 1];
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
