/* Each group's set of values, for the DISTINCT calls that share it.
 *
 * A set is a linear hash table whose pages are entries of a state table, so a value costs little
 * more than its own bytes. The group holds the number of pages after the first, and whenever a page
 * overflows, the next in turn is split. A page's key is its group's and its number, and its entry
 * counts its records: a value (sets.h) and its tally. Over append-only input a tally is a bit for
 * each sharer. Otherwise, and in a set that others are poured into, it is a count for each. */
#include "exec/aggregate/sets.h"

#include "base/hash.h"
#include "exec/prefetch.h"

#define PAGE_BYTES 512
#define VISITED_TOGETHER 32 /* Pages whose cache misses are taken side by side. */

typedef int64_t Count __attribute__((aligned(1), may_alias));

typedef struct PageName {
    uint64_t number, hash;
    Slice key;
} PageName;

typedef struct Visit {
    Entry *group;
    const Sighting *sighting;
    uint64_t hash; /* Of its value. */
    PageName page; /* As of when it was queued. */
} Visit;

typedef struct Sets {
    const Aggregate *owner;
    const CallLayout *call;
    Lane *lane;
    Shard *pages;
    bool holds_words, is_counted;
    size_t tally_size;
    ArenaMark mark; /* The visits take what is past this of the scratch arena. */
    size_t visit_count;
    Visit visits[VISITED_TOGETHER];
} Sets;

static uint64_t *splits_of(const CallLayout *call, const Entry *group)
{
    return (uint64_t *)(group->value + call->set_offset);
}

/* The greatest power of two that is not above the number of pages. */
static uint64_t round_of(uint64_t splits)
{
    return UINT64_C(1) << (63 - __builtin_clzll(splits + 1));
}

static uint64_t page_for(uint64_t hash, uint64_t splits)
{
    uint64_t round = round_of(splits), number = hash & (2 * round - 1);
    return number <= splits ? number : number - round;
}

static ALWAYS_INLINE Slice page_key(const Entry *group, uint64_t number, Arena *scratch)
{
    Slice prefix = entry_key(group);
    char *bytes = arena_alloc(scratch, prefix.length + sizeof(uint32_t));
    memcpy(mempcpy(bytes, prefix.data, prefix.length), &(uint32_t){(uint32_t)number},
           sizeof(uint32_t));
    return (Slice){bytes, prefix.length + sizeof(uint32_t)};
}

static PageName name_page(const Entry *group, uint64_t number, Arena *scratch)
{
    Slice key = page_key(group, number, scratch);
    return (PageName){number, hash_bytes(key), key};
}

static Entry *find_page(const Shard *pages, PageName name)
{
    return key_map_find(&pages->map, name.hash, name.key);
}

/* Numbers that are close together often come together, so a few of them share a page. */
static uint64_t hash_of(const Sets *sets, const char *value)
{
    if (!sets->holds_words)
        return text_head(value).hash;
    uint64_t word;
    memcpy(&word, value, sizeof word);
    word >>= 3;
    return hash_bytes((Slice){(char *)&word, sizeof word});
}

static size_t value_size(const Sets *sets, const char *value)
{
    return sizeof(uint64_t) + (sets->holds_words ? 0 : text_head(value).length);
}

static const char *value_of(const Sets *sets, const Sighting *sighting)
{
    return sets->holds_words ? (const char *)&sighting->word : sighting->text;
}

static char *find_record(const Sets *sets, const Entry *page, const char *value)
{
    char *record = page->value, *end = record + page->value_length;
    size_t stride = sizeof(uint64_t) + sets->tally_size;
    for (; sets->holds_words && record < end; record += stride)
        if (memcmp(record, value, sizeof(uint64_t)) == 0)
            return record;
    for (; record < end; record += stride + text_head(record).length)
        if (memcmp(record, value, sizeof(TextHead)) == 0 &&
            slice_equals(text_body(record), text_body(value)))
            return record;
    return NULL;
}

static void split_page(const Sets *sets, Entry *group)
{
    Lane *lane = sets->lane;
    uint64_t *splits = splits_of(sets->call, group);
    uint64_t round = round_of(*splits), added = ++*splits;
    Entry *page = find_page(sets->pages, name_page(group, added - round, lane->scratch));
    if (page == NULL)
        return;
    shard_touch_entry(sets->pages, page, lane->step_arena);
    char *moved = arena_alloc(lane->scratch, page->value_length);
    char *ends[] = {page->value, moved};
    int64_t moved_count = 0;
    for (char *record = page->value; record < page->value + page->value_length;) {
        size_t size = value_size(sets, record) + sets->tally_size;
        bool moves = hash_of(sets, record) & round;
        ends[moves] = (char *)memmove(ends[moves], record, size) + size;
        moved_count += moves;
        record += size;
    }
    page->value_length = (uint32_t)(ends[0] - page->value);
    page->count -= moved_count;

    PageName name = name_page(group, added, lane->scratch);
    page = shard_touch(sets->pages, name.hash, name.key, 0, lane->step_arena);
    shard_set_value(sets->pages, page, (Slice){moved, (size_t)(ends[1] - moved)});
    page->count = moved_count;
}

static char *add_record(const Sets *sets, Entry *page, Slice value)
{
    size_t size = value.length + sets->tally_size;
    if (page->count++ == 0)
        page->value_length = 0;
    size_t capacity = page->value_length + size + MIN(page->value_length, PAGE_BYTES / 4);
    char *record = shard_extend_value(sets->pages, page, size, capacity);
    if (size == sizeof(uint64_t) + 1) /* The usual one needs no calls. */
        memset(mempcpy(record, value.data, sizeof(uint64_t)), 0, 1);
    else
        memset(mempcpy(record, value.data, value.length), 0, sets->tally_size);
    return record;
}

/* Tells a sharer that the value has entered its set, or left it. */
static void feed(const Sets *sets, const Visit *visit, size_t sharer, int64_t weight)
{
    const CallLayout *call = sets->call->sharers.items[sharer];
    const AggregateFunction *function = call->plan.function;
    if (function->arg == TYPE_ANY) {
        function->update(&visit->group->value, call->offset, NULL, &weight, 1);
    } else if (sets->holds_words) {
        Vector word = {TYPE_BIGINT, .values = (void *)&visit->sighting->word};
        function->update(&visit->group->value, call->offset, &word, &weight, 1);
    } else {
        values_feed(sets->owner, sets->lane, call, visit->group,
                    text_body(visit->sighting->text).data, weight);
    }
}

static void add_marks(const Sets *sets, const Visit *visit, uint8_t *marks)
{
    for (unsigned new = visit->sighting->marks & ~*marks; new != 0; new &= new - 1)
        feed(sets, visit, (size_t)__builtin_ctz(new), 1);
    *marks |= visit->sighting->marks;
}

/* Gives whether any count is left. */
static bool add_counts(const Sets *sets, const Visit *visit, Count *counts)
{
    bool remains = false;
    for (size_t i = 0; i < sets->call->sharers.count; i++) {
        bool was_present = counts[i] > 0;
        counts[i] += visit->sighting->marks >> i & 1 ? visit->sighting->weight : 0;
        if (was_present != (counts[i] > 0))
            feed(sets, visit, i, was_present ? -1 : 1);
        remains |= counts[i] != 0;
    }
    return remains;
}

static void apply(const Sets *sets, const Visit *visit)
{
    Lane *lane = sets->lane;

    const char *value = value_of(sets, visit->sighting);
    size_t size = value_size(sets, value), record_size = size + sets->tally_size;
    uint64_t number = page_for(visit->hash, *splits_of(sets->call, visit->group));
    PageName name =
        number == visit->page.number ? visit->page : name_page(visit->group, number, lane->scratch);
    Entry *page = find_page(sets->pages, name);
    char *record = page == NULL ? NULL : find_record(sets, page, value);
    if (!sets->is_counted && record != NULL && (visit->sighting->marks & ~record[size]) == 0)
        return;

    if (page == NULL)
        page = shard_touch(sets->pages, name.hash, name.key, record_size, lane->step_arena);
    shard_touch_entry(sets->pages, page, lane->step_arena);
    bool overflows = record == NULL && page->count > 0 && page->value_length >= PAGE_BYTES;
    if (record == NULL)
        record = add_record(sets, page, (Slice){value, size});
    if (!sets->is_counted) {
        add_marks(sets, visit, (uint8_t *)record + size);
    } else if (!add_counts(sets, visit, (Count *)(record + size))) {
        page->count--;
        page->value_length -= (uint32_t)record_size;
        memmove(record, record + record_size, (size_t)(page->value + page->value_length - record));
    }
    if (overflows && *splits_of(sets->call, visit->group) < UINT32_MAX)
        split_page(sets, visit->group);
}

static void apply_visits(Sets *sets)
{
    for (Visit *visit = sets->visits; visit < sets->visits + sets->visit_count; visit++) {
        visit->page.hash = hash_bytes(visit->page.key);
        key_map_prefetch(&sets->pages->map, visit->page.hash);
    }
    const Entry *pages[VISITED_TOGETHER];
    for (size_t i = 0; i < sets->visit_count; i++) {
        pages[i] = key_map_guess(&sets->pages->map, sets->visits[i].page.hash);
        prefetch_bytes(pages[i], 2 * CACHE_LINE);
    }
    for (size_t i = 0; i < sets->visit_count; i++)
        if (pages[i] != NULL && (i == 0 || pages[i] != pages[i - 1]))
            prefetch_bytes(pages[i]->value, pages[i]->value_length + CACHE_LINE);
    for (size_t i = 0; i < sets->visit_count; i++)
        apply(sets, &sets->visits[i]);
    sets->visit_count = 0;
    arena_rewind(sets->lane->scratch, sets->mark);
}

static void queue_visit(Sets *sets, Entry *group, const Sighting *sighting)
{
    Visit *visit = &sets->visits[sets->visit_count++];
    visit->group = group;
    visit->sighting = sighting;
    visit->hash = hash_of(sets, value_of(sets, sighting));
    uint64_t number = page_for(visit->hash, *splits_of(sets->call, group));
    visit->page.number = number;
    visit->page.key = page_key(group, number, sets->lane->scratch);
    if (sets->visit_count == VISITED_TOGETHER)
        apply_visits(sets);
}

static void sets_open(Sets *sets, const Aggregate *self, Lane *lane, const CallLayout *call,
                      size_t key_group, bool is_counted)
{
    *sets = (Sets){self,
                   call,
                   lane,
                   state_table_shard(call->values, (int)key_group),
                   set_holds_words(self, call),
                   is_counted,
                   is_counted ? call->sharers.count * sizeof(Count) : sizeof(uint8_t),
                   arena_mark(lane->scratch)};
}

void sets_merge(const Aggregate *self, Lane *lane, const CallLayout *call, size_t key_group,
                const Merging *mergings, size_t count)
{
    Sets sets;
    sets_open(&sets, self, lane, call, key_group, !self->append_only);
    for (size_t i = 0; i < count; i++)
        __builtin_prefetch(((Sightings *)partial_seen(mergings[i].partial, call))->items);
    for (size_t i = 0; i < count; i++)
        list_each (sighting, (Sightings *)partial_seen(mergings[i].partial, call))
            if (self->append_only || sighting->weight != 0)
                queue_visit(&sets, mergings[i].group, sighting);
    apply_visits(&sets);
}

void sets_pour(const Aggregate *self, Lane *lane, const CallLayout *call, size_t key_group,
               const Entry *from, Entry *into, int weight)
{
    Sets sets;
    sets_open(&sets, self, lane, call, key_group, true);
    Sighting sightings[VISITED_TOGETHER];
    for (uint64_t number = 0; number <= *splits_of(call, from); number++) {
        const Entry *page = find_page(sets.pages, name_page(from, number, lane->scratch));
        for (size_t at = 0; page != NULL && at < page->value_length;) {
            const char *record = page->value + at;
            at += value_size(&sets, record);
            Sighting *sighting = &sightings[sets.visit_count];
            *sighting = (Sighting){.text = record, weight, (uint8_t)page->value[at++]};
            if (sets.holds_words)
                memcpy(&sighting->word, record, sizeof sighting->word);
            queue_visit(&sets, into, sighting);
        }
    }
    apply_visits(&sets);
}

void sets_drop(Lane *lane, const CallLayout *call, size_t key_group, const Entry *group)
{
    Shard *pages = state_table_find(call->values, key_group);
    ArenaMark mark = arena_mark(lane->scratch);
    for (uint64_t number = 0; pages != NULL && number <= *splits_of(call, group); number++) {
        Entry *page = find_page(pages, name_page(group, number, lane->scratch));
        arena_rewind(lane->scratch, mark);
        if (page != NULL) {
            shard_touch_entry(pages, page, lane->step_arena);
            page->count = 0;
        }
    }
}
