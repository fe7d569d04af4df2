#include "state/key_map.h"

#include "base/memory.h"

#define SMALLEST_CAPACITY 8

static size_t value_offset(Slice key)
{
    return sizeof(Entry) + roundup(key.length, 8);
}

size_t entry_size(Slice key, size_t value_length)
{
    return value_offset(key) + value_length;
}

Entry *entry_init(void *memory, Slice key, size_t value_length)
{
    Entry *entry = memory;
    *entry = (Entry){
        .value = (char *)memory + value_offset(key),
        .key_length = (uint32_t)key.length,
        .value_length = (uint32_t)value_length,
        .value_capacity = (uint32_t)value_length,
    };
    if (key.length > 0)
        memcpy(entry + 1, key.data, key.length);
    memset(entry->value, 0, value_length);
    return entry;
}

void key_map_deinit(KeyMap *map)
{
    if (map->arena == NULL)
        free(map->slots);
    *map = (KeyMap){.arena = map->arena};
}

static void place(KeyMap *map, Slot slot)
{
    size_t mask = map->capacity - 1;
    size_t at = slot.hash & mask;
    while (map->slots[at].entry != NULL)
        at = (at + 1) & mask;
    map->slots[at] = slot;
}

static void resize(KeyMap *map, size_t capacity)
{
    KeyMap old = *map;
    map->capacity = capacity;
    /* Not calloc(): a page that is read before it is written faults twice, and the second fault
     * interrupts every other core. */
    size_t size = capacity * sizeof(Slot);
    map->slots =
        memset(map->arena == NULL ? memory_alloc(size) : arena_alloc(map->arena, size), 0, size);
    for (size_t i = 0; i < old.capacity; i++)
        if (old.slots[i].entry != NULL)
            place(map, old.slots[i]);
    key_map_deinit(&old);
}

void key_map_reserve(KeyMap *map, size_t count)
{
    size_t capacity = map->capacity;
    while (count > capacity / 4 * 3)
        capacity = MAX(capacity * 2, SMALLEST_CAPACITY);
    if (capacity > map->capacity)
        resize(map, capacity);
}

void key_map_add(KeyMap *map, uint64_t hash, Entry *entry)
{
    key_map_reserve(map, map->count + 1);
    place(map, (Slot){hash, entry});
    map->count++;
}

Entry *key_map_add_new(KeyMap *map, uint64_t hash, Slice key, size_t value_length)
{
    Entry *entry =
        entry_init(arena_alloc(map->arena, entry_size(key, value_length)), key, value_length);
    key_map_add(map, hash, entry);
    return entry;
}

void key_map_remove(KeyMap *map, uint64_t hash, const Entry *entry)
{
    size_t mask = map->capacity - 1;
    size_t hole = hash & mask;
    while (map->slots[hole].entry != entry)
        hole = (hole + 1) & mask;

    /* Moves later slots back over the hole, unless that would put one before its home. */
    for (size_t at = (hole + 1) & mask; map->slots[at].entry != NULL; at = (at + 1) & mask) {
        if (((at - map->slots[at].hash) & mask) >= ((at - hole) & mask)) {
            map->slots[hole] = map->slots[at];
            hole = at;
        }
    }
    map->slots[hole].entry = NULL;
    if (--map->count < map->capacity / 16 && map->capacity > SMALLEST_CAPACITY)
        resize(map, map->capacity / 4);
}

size_t key_map_next_entries(const KeyMap *map, size_t *at, const Entry **out)
{
    size_t count = 0, end = MIN(*at + KEY_MAP_HANDFUL, map->capacity);
    for (size_t i = *at; i < end; i++) {
        out[count] = map->slots[i].entry;
        count += map->slots[i].entry != NULL;
    }
    *at = end;
    return count;
}
