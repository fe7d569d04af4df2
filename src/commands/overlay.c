#include "commands/overlay.h"

#include "base/cursor.h"
#include "base/hash.h"
#include "base/memory.h"

void overlay_journal_add(Buffer *journal, Slice key, Slice row)
{
    buffer_append_sized(journal, key);
    buffer_append_sized(journal, row);
}

static void put(Overlay *overlay, uint64_t hash, Slice key, Slice row)
{
    Entry *entry =
        key_map_find(&overlay->rows, hash, key) ?: key_map_add_new(&overlay->rows, hash, key, 0);
    entry->value = (char *)arena_slice(&overlay->arena, row).data;
    entry->value_length = (uint32_t)row.length;
    entry->count = row.length > 0;
}

static Overlay *copy_of(const Overlay *original)
{
    Overlay *copy = NEW(Overlay);
    copy->references = 1;
    copy->rows.arena = &copy->arena;
    for (size_t i = 0; original != NULL && i < original->rows.capacity; i++) {
        const Slot *slot = &original->rows.slots[i];
        if (slot->entry != NULL)
            put(copy, slot->hash, entry_key(slot->entry), entry_value(slot->entry));
    }
    return copy;
}

Overlay *overlay_apply_take(Overlay *overlay, Slice journal)
{
    if (overlay == NULL || overlay->references > 1) {
        Overlay *shared = overlay;
        overlay = copy_of(shared);
        overlay_release(shared);
    }
    for (Cursor cursor = {journal}; cursor.rest.length > 0;) {
        Slice key = cursor_sized(&cursor);
        put(overlay, hash_bytes(key), key, cursor_sized(&cursor));
    }
    return overlay;
}

void overlay_release(Overlay *overlay)
{
    if (overlay == NULL || --overlay->references > 0)
        return;
    arena_deinit(&overlay->arena);
    free(overlay);
}
