#include "state/saved.h"

#include <stdatomic.h>

#define SAVED_ENTRY_HEAD_SIZE (2 * sizeof(uint32_t) + sizeof(uint64_t))

static atomic_size_t unloaded_count;

void section_begin(Section section, Buffer *out)
{
    buffer_append_byte(out, (char)section.whole);
    buffer_append_u64(out, section.entry_count);
    buffer_append_u64(out, section.size);
}

Section section_read(Cursor *cursor)
{
    Section section = {.whole = cursor_u8(cursor) != 0};
    section.entry_count = cursor_u64(cursor);
    section.size = cursor_u64(cursor);
    section.entries = cursor_slice(cursor, cursor->rest.length);
    return section;
}

bool section_is_well_formed(Slice bytes)
{
    Cursor header = {bytes};
    Cursor entries = {section_read(&header).entries};
    while (entries.rest.length > 0)
        saved_entry_read(&entries);
    return !header.overrun && !entries.overrun;
}

Unloaded *unloaded_create(void)
{
    unloaded_count++;
    return NEW(Unloaded);
}

static void drop_sections(Unloaded *unloaded)
{
    list_each (section, &unloaded->sections)
        mapping_release(section->file);
    list_deinit(&unloaded->sections);
    unloaded->saved_size = 0;
}

void unloaded_destroy(Unloaded *unloaded)
{
    if (unloaded == NULL)
        return;
    drop_sections(unloaded);
    free(unloaded);
    unloaded_count--;
}

void unloaded_add(Unloaded *unloaded, Mapping *file, Section section)
{
    if (section.whole || section.entry_count == 0)
        drop_sections(unloaded);
    unloaded->saved_size += section.entries.length;
    /* Loading makes room for this many, so it is held to what the bytes can bear out. */
    unloaded->entry_count = MIN(section.entry_count, unloaded->saved_size / SAVED_ENTRY_HEAD_SIZE);
    unloaded->size = section.size;
    if (section.entry_count > 0)
        list_push(&unloaded->sections, ((MappedEntries){mapping_retain(file), section.entries}));
}

bool unloaded_any(void)
{
    return unloaded_count > 0;
}
