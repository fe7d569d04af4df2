/* How checkpoints store a shard's entries, and the list of what they hold of a shard that is not in
 * memory yet. Thread: any but loop. */
#pragma once

#include "base/buffer.h"
#include "base/cursor.h"
#include "base/list.h"
#include "base/mapping.h"

/* A count of 0 removes the key. */
typedef struct SavedEntry {
    Slice key, value;
    int64_t count;
} SavedEntry;

static inline void saved_entry_append(SavedEntry entry, Buffer *out)
{
    buffer_append_u32(out, (uint32_t)entry.key.length);
    buffer_append_u32(out, (uint32_t)entry.value.length);
    buffer_append_u64(out, (uint64_t)entry.count);
    buffer_append_slice(out, entry.key);
    buffer_append_slice(out, entry.value);
}

static inline SavedEntry saved_entry_read(Cursor *cursor)
{
    uint32_t key_length = cursor_u32(cursor);
    uint32_t value_length = cursor_u32(cursor);
    SavedEntry entry = {.count = (int64_t)cursor_u64(cursor)};
    entry.key = cursor_slice(cursor, key_length);
    entry.value = cursor_slice(cursor, value_length);
    return entry;
}

/* What one checkpoint holds of one shard. */
typedef struct Section {
    bool whole;               /* Earlier sections are void. */
    size_t entry_count, size; /* Of the whole shard, as it then was in memory. */
    Slice entries;
} Section;

/* The entries follow. */
void section_begin(Section section, Buffer *out);
/* Takes all the rest. */
Section section_read(Cursor *cursor);
bool section_is_well_formed(Slice bytes);

typedef struct MappedEntries {
    Mapping *file;
    Slice entries;
} MappedEntries;

typedef struct Unloaded {
    size_t entry_count, size;
    size_t saved_size;            /* Of the sections' entries. */
    List(MappedEntries) sections; /* Oldest first. */
} Unloaded;

Unloaded *unloaded_create(void);
/* Accepts NULL. */
void unloaded_destroy(Unloaded *unloaded);
/* The section is well formed, and lies in the file. */
void unloaded_add(Unloaded *unloaded, Mapping *file, Section section);
/* Whether the process has any. */
bool unloaded_any(void);
