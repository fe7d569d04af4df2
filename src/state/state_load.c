#include "state/state_load.h"

#include "state/saved.h"

#include <stdatomic.h>

#define MOST_FRAMES KEY_GROUP_COUNT

struct StateLoad {
    StateFiles files;
    const char *prefix;
    const StateTableList *tables;
    int64_t generation;
    File *file;
    Mapping *mapping;
    int64_t at;

    size_t frame_count;
    FrameSpan spans[MOST_FRAMES];
    Slice payloads[MOST_FRAMES];
    atomic_bool failed;
    Error error;
};

StateLoad *state_load_begin(StateFiles files, const char *prefix, const StateTableList *tables)
{
    StateLoad *load = NEW(StateLoad);
    *load = (StateLoad){files, prefix, tables, MAX(files.generation, 0) - 1};
    if (files.generation < 0 || files.length < 0 || files.older_length < 0) {
        error_set(&load->error, SQLSTATE_DATA_CORRUPTED,
                  "a checkpoint names impossible state files");
        load->failed = true;
    }
    return load;
}

static void fail(StateLoad *load, const Error *err)
{
    if (!atomic_exchange(&load->failed, true))
        load->error = *err;
}

static void close_file(StateLoad *load)
{
    file_close(load->file);
    mapping_release(load->mapping);
    load->file = NULL;
    load->mapping = NULL;
}

static bool find_frames(StateLoad *load, Error *err)
{
    if (load->generation < load->files.generation && load->at == load->files.older_length) {
        close_file(load);
        load->at = 0;
        load->generation++;
    }
    int64_t length =
        load->generation < load->files.generation ? load->files.older_length : load->files.length;
    if (load->file == NULL && length > 0) {
        char *path = state_files_path(load->prefix, load->generation);
        load->file = file_open(path, FILE_READ, err);
        load->mapping = load->file == NULL ? NULL : mapping_open(path, (size_t)length, err);
        free(path);
        if (load->mapping == NULL)
            return false;
    }
    while (load->at < length && load->frame_count < MOST_FRAMES) {
        FrameSpan *span = &load->spans[load->frame_count++];
        if (!frame_find(load->file, load->at, length, span, err))
            return false;
        load->at = span->end;
    }
    return true;
}

size_t state_load_next(StateLoad *load)
{
    Error err;
    load->frame_count = 0;
    if (!load->failed && !find_frames(load, &err))
        fail(load, &err);
    return load->failed ? 0 : load->frame_count;
}

typedef struct NamedSection {
    uint64_t table_id;
    int group;
    Slice bytes;
} NamedSection;

static NamedSection next_section(Cursor *payload)
{
    NamedSection section = {cursor_u64(payload)};
    section.group = cursor_u8(payload);
    section.bytes = cursor_sized(payload);
    return section;
}

/* Loading a shard cannot fail, so all that could stop it is found here. */
static bool check_sections(Slice payload, Error *err)
{
    for (Cursor cursor = {payload}; cursor.rest.length > 0;) {
        NamedSection section = next_section(&cursor);
        if (section.group >= KEY_GROUP_COUNT || !section_is_well_formed(section.bytes))
            return error_set(err, SQLSTATE_DATA_CORRUPTED, "a checkpoint holds malformed state");
    }
    return true;
}

void state_load_read(StateLoad *load, size_t frame)
{
    Error err;
    Slice *payload = &load->payloads[frame];
    if (!frame_verify(load->file, mapping_bytes(load->mapping), load->spans[frame], payload,
                      &err) ||
        !check_sections(*payload, &err))
        fail(load, &err);
}

void state_load_apply(StateLoad *load, int group)
{
    for (size_t i = 0; i < load->frame_count && !load->failed; i++) {
        for (Cursor cursor = {load->payloads[i]}; cursor.rest.length > 0;) {
            NamedSection section = next_section(&cursor);
            list_each (table, load->tables)
                if (section.group == group && section.table_id == (*table)->id)
                    unloaded_add(state_table_unloaded(*table, group), load->mapping,
                                 section_read(&(Cursor){section.bytes}));
        }
    }
}

bool state_load_end(StateLoad *load, Error *err)
{
    bool ok = !load->failed;
    if (!ok)
        *err = load->error;
    close_file(load);
    free(load);
    return ok;
}
