#include "state/table.h"

#include "base/budget.h"
#include "base/hash.h"
#include "state/order.h"
#include "state/saved.h"

#define PREFETCH_DISTANCE 8
/* Entries whose cache misses are taken side by side. */
#define LOADED_TOGETHER 16
/* Windows empty and fill again, so a shard keeps some freed memory for later entries. The memory
 * limit does not count that, so it is only a small part where there is no room for more. */
#define WASTE_FACTOR 3
#define SMALL_WASTE_DIVISOR 8
#define TOLERATED_WASTE (256 * KIB)

static Entry *entry_of(OrderLink *link)
{
    return link == NULL ? NULL : (Entry *)(link + 1);
}

static OrderLink *link_of(Entry *entry)
{
    return (OrderLink *)entry - 1;
}

static int compare_links(OrderLink *left, OrderLink *right)
{
    return slice_compare(entry_key(entry_of(left)), entry_key(entry_of(right)));
}

RB_GENERATE_INTERNAL(OrderTree, OrderLink, link, compare_links, UNUSED static)

static size_t link_size(const Shard *shard)
{
    return shard->ordered ? sizeof(OrderLink) : 0;
}

/* Of the piece that holds the link, the entry, the key and the value's first room. */
static size_t piece_size(const Shard *shard, Slice key, size_t value_room)
{
    /* There is always room for what an entry whose value has moved must note. */
    return link_size(shard) + entry_size(key, MAX(value_room, sizeof(size_t)));
}

static char *first_room(const Entry *entry)
{
    return (char *)entry + entry_size(entry_key(entry), 0);
}

static Entry *make_entry(Shard *shard, Slice key, size_t value_length)
{
    size_t size = slabs_room(piece_size(shard, key, value_length));
    char *piece = slabs_alloc(&shard->memory, size);
    Entry *entry = entry_init(piece + link_size(shard), key, 0);
    entry->value_length = (uint32_t)value_length;
    entry->value_capacity = (uint32_t)(piece + size - entry->value);
    if (shard->ordered)
        RB_INSERT(OrderTree, &shard->order, link_of(entry));
    return entry;
}

/* Leaves the value's bytes unset. */
static Entry *add_entry(Shard *shard, uint64_t hash, Slice key, size_t value_length)
{
    Entry *entry = make_entry(shard, key, value_length);
    key_map_add(&shard->map, hash, entry);
    return entry;
}

/* A value lives behind the key until it outgrows that room, which then holds its own size. */
static void move_value(Shard *shard, Entry *entry, size_t capacity)
{
    capacity = slabs_room(capacity);
    char *moved = memcpy(slabs_alloc(&shard->memory, capacity), entry->value, entry->value_length);
    if (entry->value == first_room(entry))
        *(size_t *)entry->value = entry->value_capacity;
    else
        slabs_free(&shard->memory, entry->value, entry->value_capacity);
    entry->value = moved;
    entry->value_capacity = (uint32_t)capacity;
}

static void free_entry(Shard *shard, Entry *entry)
{
    size_t room = entry->value_capacity;
    if (entry->value != first_room(entry)) {
        slabs_free(&shard->memory, entry->value, room);
        room = *(size_t *)first_room(entry);
    }
    slabs_free(&shard->memory, (char *)entry - link_size(shard),
               piece_size(shard, entry_key(entry), room));
}

static void remove_entry(Shard *shard, Entry *entry)
{
    if (entry->unsaved_at > 0) {
        shard->unsaved_size -=
            MIN(shard->unsaved_size, entry_size(entry_key(entry), entry->value_length));
        Entry *last = shard->unsaved.items[--shard->unsaved.count];
        shard->unsaved.items[entry->unsaved_at - 1] = last;
        last->unsaved_at = entry->unsaved_at;
    }
    if (shard->ordered)
        RB_REMOVE(OrderTree, &shard->order, link_of(entry));
    key_map_remove(&shard->map, hash_bytes(entry_key(entry)), entry);
    free_entry(shard, entry);
}

static void forget_unsaved(Shard *shard)
{
    list_deinit(&shard->unsaved);
    buffer_deinit(&shard->unsaved_removals);
    shard->unsaved_size = 0;
}

static void clear_shard(Shard *shard)
{
    unloaded_destroy(shard->unloaded);
    shard->unloaded = NULL;
    slabs_deinit(&shard->memory);
    key_map_deinit(&shard->map);
    RB_INIT(&shard->order);
    forget_unsaved(shard);
}

StateTable *state_table_create(const char *identity, bool ordered, bool durable)
{
    StateTable *table = NEW(StateTable);
    *table = (StateTable){hash_bytes(slice_of(identity)), ordered, durable};
    return table;
}

void state_table_destroy(StateTable *table)
{
    if (table == NULL)
        return;
    state_table_clear(table);
    for (int group = 0; group < KEY_GROUP_COUNT; group++) {
        if (table->raw_shards[group] != NULL)
            pthread_mutex_destroy(&table->raw_shards[group]->loading);
        free(table->raw_shards[group]);
    }
    free(table);
}

static Shard *make_shard(StateTable *table, int group)
{
    if (table->raw_shards[group] == NULL) {
        table->raw_shards[group] = NEW(Shard);
        *table->raw_shards[group] = (Shard){.ordered = table->ordered, .durable = table->durable};
        pthread_mutex_init(&table->raw_shards[group]->loading, NULL);
    }
    return table->raw_shards[group];
}

Shard *state_table_shard(StateTable *table, int group)
{
    return state_table_find(table, (size_t)group) ?: make_shard(table, group);
}

Unloaded *state_table_unloaded(StateTable *table, int group)
{
    Shard *shard = make_shard(table, group);
    if (shard->unloaded == NULL)
        shard->unloaded = unloaded_create();
    return shard->unloaded;
}

size_t shard_size(const Shard *shard)
{
    const Unloaded *unloaded = shard->unloaded;
    return unloaded != NULL ? unloaded->size
                            : shard->memory.size + shard->map.capacity * sizeof(Slot);
}

static size_t shard_entry_count(const Shard *shard)
{
    const Unloaded *unloaded = shard->unloaded;
    return unloaded != NULL ? unloaded->entry_count : shard->map.count;
}

bool state_table_is_loaded(const StateTable *table)
{
    for (int group = 0; group < KEY_GROUP_COUNT; group++)
        if (table->raw_shards[group] != NULL && table->raw_shards[group]->unloaded != NULL)
            return false;
    return true;
}

size_t state_table_size(const StateTable *table)
{
    size_t size = 0;
    for (int group = 0; group < KEY_GROUP_COUNT; group++)
        size += table->raw_shards[group] == NULL ? 0 : shard_size(table->raw_shards[group]);
    return size;
}

size_t state_table_unsaved_size(const StateTable *table)
{
    size_t size = 0;
    for (int group = 0; group < KEY_GROUP_COUNT; group++)
        size += table->raw_shards[group] == NULL ? 0 : table->raw_shards[group]->unsaved_size;
    return size;
}

size_t state_table_entry_count(const StateTable *table)
{
    size_t count = 0;
    for (int group = 0; group < KEY_GROUP_COUNT; group++)
        count += table->raw_shards[group] == NULL ? 0 : shard_entry_count(table->raw_shards[group]);
    return count;
}

void state_table_clear(StateTable *table)
{
    for (int group = 0; group < KEY_GROUP_COUNT; group++) {
        if (table->raw_shards[group] != NULL) {
            clear_shard(table->raw_shards[group]);
            table->raw_shards[group]->save_whole = true;
        }
    }
}

void state_table_void(StateTable *table)
{
    for (int group = 0; group < KEY_GROUP_COUNT; group++)
        make_shard(table, group);
    state_table_clear(table);
}

void shard_touch_entry(Shard *shard, Entry *entry, Arena *step_arena)
{
    if (entry->touched)
        return;
    entry->touched = true;
    Touch touch = {entry, entry->count};
    if (entry->count != 0)
        touch.value_before =
            (Slice){arena_copy(step_arena, entry->value, entry->value_length), entry->value_length};
    list_push_in(step_arena, &shard->touched, touch);
}

void shard_drop_entry(Shard *shard, Entry *entry, Arena *step_arena)
{
    INVARIANT(!entry->touched);
    entry->touched = true;
    list_push_in(step_arena, &shard->touched, ((Touch){entry, entry->count, entry_value(entry)}));
    entry->count = 0;
}

Entry *shard_touch(Shard *shard, uint64_t hash, Slice key, size_t value_length, Arena *step_arena)
{
    Entry *entry = key_map_find(&shard->map, hash, key);
    if (entry == NULL) {
        entry = add_entry(shard, hash, key, value_length);
        memset(entry->value, 0, value_length);
    }
    shard_touch_entry(shard, entry, step_arena);
    return entry;
}

int64_t state_table_number(const StateTable *table, int64_t if_unset)
{
    const Slice no_key = {"", 0};
    const Shard *shard = state_table_find(table, 0);
    const Entry *entry =
        shard == NULL ? NULL : key_map_find(&shard->map, hash_bytes(no_key), no_key);
    return entry == NULL ? if_unset : *(const int64_t *)entry->value;
}

void state_table_set_number(StateTable *table, int64_t number, Arena *step_arena)
{
    const Slice no_key = {"", 0};
    Entry *entry = shard_touch(state_table_shard(table, 0), hash_bytes(no_key), no_key,
                               sizeof number, step_arena);
    entry->count = 1;
    *(int64_t *)entry->value = number;
}

void shard_set_value(Shard *shard, Entry *entry, Slice value)
{
    if (value.length > entry->value_capacity) {
        entry->value_length = 0;
        move_value(shard, entry, value.length);
    }
    if (value.length > 0)
        memcpy(entry->value, value.data, value.length);
    entry->value_length = (uint32_t)value.length;
}

char *shard_extend_value(Shard *shard, Entry *entry, size_t extra, size_t capacity)
{
    if (entry->value_length + extra > entry->value_capacity)
        move_value(shard, entry, MAX(entry->value_length + extra, capacity));
    entry->value_length += (uint32_t)extra;
    return entry->value + entry->value_length - extra;
}

/* Copies the entries into new memory, which gives back what the removed ones have left behind. */
static void repack(Shard *shard)
{
    Slabs old = shard->memory;
    shard->memory = (Slabs){0};
    RB_INIT(&shard->order);
    for (Slot *slot = shard->map.slots; slot < shard->map.slots + shard->map.capacity; slot++) {
        const Entry *from = slot->entry;
        if (from == NULL)
            continue;
        Entry *to = slot->entry = make_entry(shard, entry_key(from), from->value_length);
        memcpy(to->value, from->value, from->value_length);
        to->count = from->count;
        to->saved = from->saved;
        to->unsaved_at = from->unsaved_at;
        if (to->unsaved_at > 0)
            shard->unsaved.items[to->unsaved_at - 1] = to;
    }
    slabs_deinit(&old);
}

static bool is_wasteful(const Slabs *memory)
{
    size_t tolerated = budget_affords_state_times(1 + WASTE_FACTOR)
                           ? WASTE_FACTOR * memory->size
                           : memory->size / SMALL_WASTE_DIVISOR;
    return memory->free_size > tolerated + TOLERATED_WASTE;
}

void shard_settle(Shard *shard)
{
    for (size_t i = 0; i < shard->touched.count; i++) {
        if (i + PREFETCH_DISTANCE < shard->touched.count)
            __builtin_prefetch(shard->touched.items[i + PREFETCH_DISTANCE].entry);
        Entry *entry = shard->touched.items[i].entry;
        entry->touched = false;
        if (entry->count == 0) {
            if (entry->saved)
                saved_entry_append((SavedEntry){entry_key(entry)}, &shard->unsaved_removals);
            remove_entry(shard, entry);
        } else if (shard->durable && entry->unsaved_at == 0) {
            list_push(&shard->unsaved, entry);
            entry->unsaved_at = (uint32_t)shard->unsaved.count;
            shard->unsaved_size += entry_size(entry_key(entry), entry->value_length);
        }
    }
    memset(&shard->touched, 0, sizeof shard->touched);
    if (is_wasteful(&shard->memory))
        repack(shard);
}

void shard_undo(Shard *shard)
{
    for (size_t i = 0; i < shard->touched.count; i++) {
        const Touch *touch = &shard->touched.items[i];
        touch->entry->touched = false;
        touch->entry->count = touch->count_before;
        if (touch->count_before == 0)
            remove_entry(shard, touch->entry);
        else if (touch->value_before.data != touch->entry->value)
            shard_set_value(shard, touch->entry, touch->value_before);
    }
    memset(&shard->touched, 0, sizeof shard->touched);
}

Entry *shard_seek(Shard *shard, Slice key)
{
    OrderLink *found = NULL;
    for (OrderLink *at = RB_ROOT(&shard->order); at != NULL;) {
        bool below = slice_compare(entry_key(entry_of(at)), key) < 0;
        found = below ? found : at;
        at = below ? RB_RIGHT(at, link) : RB_LEFT(at, link);
    }
    return entry_of(found);
}

Entry *shard_next(Entry *entry)
{
    return entry_of(RB_NEXT(OrderTree, NULL, link_of(entry)));
}

Entry *shard_previous(Shard *shard, Entry *entry)
{
    return entry_of(entry == NULL ? RB_MAX(OrderTree, &shard->order)
                                  : RB_PREV(OrderTree, NULL, link_of(entry)));
}

bool shard_has_unsaved(const Shard *shard)
{
    return shard->save_whole || shard->unsaved.count > 0 || shard->unsaved_removals.length > 0;
}

void shard_save(Shard *shard, bool whole, Buffer *out)
{
    whole = whole || shard->save_whole;
    shard_load(shard);
    section_begin((Section){whole, shard->map.count, shard_size(shard)}, out);
    if (whole) {
        shard->unsaved.count = 0;
        for (size_t i = 0; i < shard->map.capacity; i++)
            if (shard->map.slots[i].entry != NULL)
                list_push(&shard->unsaved, shard->map.slots[i].entry);
    } else {
        buffer_append_slice(out, buffer_slice(&shard->unsaved_removals));
    }

    for (size_t i = 0; i < shard->unsaved.count; i++) {
        if (i + PREFETCH_DISTANCE < shard->unsaved.count)
            __builtin_prefetch(shard->unsaved.items[i + PREFETCH_DISTANCE]);
        Entry *entry = shard->unsaved.items[i];
        saved_entry_append((SavedEntry){entry_key(entry), entry_value(entry), entry->count}, out);
        entry->saved = true;
        entry->unsaved_at = 0;
    }
    forget_unsaved(shard);
    shard->save_whole = false;
}

static void load_entry(Shard *shard, uint64_t hash, const SavedEntry *saved)
{
    Entry *entry = key_map_find(&shard->map, hash, saved->key);
    if (saved->count == 0) {
        if (entry != NULL)
            remove_entry(shard, entry);
        return;
    }
    if (entry == NULL)
        entry = add_entry(shard, hash, saved->key, saved->value.length);
    shard_set_value(shard, entry, saved->value);
    entry->count = saved->count;
    entry->saved = true;
}

static void load_section(Shard *shard, Slice entries)
{
    SavedEntry saved[LOADED_TOGETHER];
    uint64_t hashes[LOADED_TOGETHER];
    for (Cursor cursor = {entries}; cursor.rest.length > 0;) {
        size_t count = 0;
        for (; count < LOADED_TOGETHER && cursor.rest.length > 0; count++) {
            saved[count] = saved_entry_read(&cursor);
            hashes[count] = hash_bytes(saved[count].key);
            key_map_prefetch(&shard->map, hashes[count]);
        }
        for (size_t i = 0; i < count; i++)
            load_entry(shard, hashes[i], &saved[i]);
    }
}

void shard_load(Shard *shard)
{
    pthread_mutex_lock(&shard->loading);
    Unloaded *unloaded = shard->unloaded;
    if (unloaded != NULL) {
        key_map_reserve(&shard->map, unloaded->entry_count);
        list_each (section, &unloaded->sections)
            load_section(shard, section->entries);
        shard->unloaded = NULL;
    }
    pthread_mutex_unlock(&shard->loading);
    unloaded_destroy(unloaded);
}
