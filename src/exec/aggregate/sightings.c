/* A lane's half of sets.c: lists each group's values in its Partial. A value that the lane has seen
 * lately in the group is listed only once, which spares the owner of a hot key. */
#include "base/hash.h"
#include "exec/aggregate/leaders.h"
#include "exec/aggregate/sets.h"
#include "state/key.h"
#include "state/row.h"

#define MAX_RECENT_SLOTS 4096 /* So that they stay in the processor's cache. */

typedef struct RecentSlot {
    const Sightings *list;
    uint32_t at;
    uint32_t hash;
} RecentSlot;

/* A batch's values. */
typedef struct Sighted {
    const uint64_t *words;
    const Slice *texts; /* If not NULL, the words are their hashes. */
    const uint8_t *marks;
} Sighted;

static const uint8_t *mark_rows(const CallLayout *call, const Batch *batch, Arena *arena)
{
    uint32_t count = batch->count;
    uint8_t *marks = arena_zeroed(arena, count), always = 0;
    for (size_t i = 0; i < call->sharers.count; i++) {
        const uint8_t *skipped =
            aggregate_left_out(batch, call->sharers.items[i]->plan.filter, NULL, arena);
        always |= (uint8_t)((skipped == NULL) << i);
        for (uint32_t row = 0; skipped != NULL && row < count; row++)
            marks[row] |= (uint8_t)((skipped[row] ^ 1) << i);
    }
    const uint8_t *nulls = batch->columns[call->plan.column].nulls;
    for (uint32_t row = 0; row < count; row++)
        marks[row] = nulls != NULL && nulls[row] ? 0 : marks[row] | always;
    return marks;
}

static void encode_texts(Sighted *values, const CallLayout *call, const Batch *batch, Arena *arena)
{
    const Vector *column = &batch->columns[call->plan.column];
    values->texts = call->has_variants ? keys_encode(&(KeyPart){column}, 1, batch->count, arena)
                                       : rows_encode(column, 1, batch->count, arena);
    uint64_t *hashes = arena_alloc(arena, batch->count * sizeof *hashes);
    for (uint32_t row = 0; row < batch->count; row++)
        hashes[row] = hash_bytes(values->texts[row]);
    values->words = hashes;
}

/* It grows with the step, so that a step of one row pays for no more. */
static void make_room(Recent *recent, uint32_t rows, Arena *arena)
{
    size_t wanted = MIN(2 * (recent->added + rows), MAX_RECENT_SLOTS);
    if (recent->capacity >= wanted)
        return;
    recent->capacity = MIN(2 * wanted, MAX_RECENT_SLOTS);
    recent->slots = ARENA_ARRAY(arena, RecentSlot, recent->capacity);
}

static void add_sighting(Sightings *list, const Sighted *values, uint32_t row, int32_t weight,
                         Arena *arena)
{
    list_push_in(arena, list, ((Sighting){.word = values->words[row], weight, values->marks[row]}));
    if (values->texts != NULL) {
        TextHead head = {(uint32_t)values->words[row], (uint32_t)values->texts[row].length};
        list->items[list->count - 1].text =
            arena_join(arena, (Slice){(char *)&head, sizeof head}, values->texts[row]).data;
    }
}

/* Where rows can be retracted each sharer counts them, so only those with equal marks add up. */
static bool can_join(const Sighting *sighting, const Sighted *values, uint32_t row, bool counts)
{
    if (counts && (sighting->marks != values->marks[row] || abs(sighting->weight) == INT32_MAX))
        return false;
    return values->texts == NULL ? sighting->word == values->words[row]
                                 : slice_equals(text_body(sighting->text), values->texts[row]);
}

void sets_collect(Aggregate *self, Lane *lane, const CallLayout *call, const Batch *batch,
                  char *const *partials)
{
    Sighted values = {batch->columns[call->plan.column].values,
                      .marks = mark_rows(call, batch, lane->scratch)};
    if (!set_holds_words(self, call))
        encode_texts(&values, call, batch, lane->scratch);
    Recent *kept = &lane_seen(self, lane, call)->recent;
    make_room(kept, batch->count, lane->step_arena);
    Recent recent = *kept;
    bool counts = !self->append_only;

    uint32_t hashes[BATCH_ROWS];
    for (uint32_t row = 0; row < batch->count; row++) {
        const Sightings *list = partial_seen(partials[row], call);
        hashes[row] = hash_quickly(hash_quickly(0, (uintptr_t)list), values.words[row]) >> 32;
        __builtin_prefetch(&recent.slots[hashes[row] * recent.capacity >> 32]);
        __builtin_prefetch(list->items);
    }
    for (uint32_t row = 0; row < batch->count; row++) {
        if (values.marks[row] == 0)
            continue;
        Sightings *list = partial_seen(partials[row], call);
        uint32_t hash = hashes[row];
        RecentSlot *slot = &recent.slots[hash * recent.capacity >> 32];
        int32_t weight = counts ? (int32_t)batch_weight(batch, row) : 0;
        if (slot->hash == hash && slot->list == list &&
            can_join(&list->items[slot->at], &values, row, counts)) {
            list->items[slot->at].marks |= values.marks[row];
            list->items[slot->at].weight += weight;
        } else {
            *slot = (RecentSlot){list, (uint32_t)list->count, hash};
            add_sighting(list, &values, row, weight, lane->step_arena);
            recent.added++;
        }
    }
    *kept = recent;
}
