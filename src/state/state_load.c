#include "state/state_load.h"

#include <stdatomic.h>

#define MOST_FRAMES KEY_GROUP_COUNT
/* Enough to keep the workers busy, and little beside a state that needs them. */
#define ENOUGH_BYTES ((int64_t)(64 * MIB))

struct StateLoad {
    StateFiles files;
    const char *prefix;
    const StateTableList *tables;
    int64_t generation;
    File *file;
    int64_t at;

    size_t frame_count;
    FrameSpan spans[MOST_FRAMES];
    Buffer payloads[MOST_FRAMES];
    atomic_bool failed;
    Error error;
};

StateLoad *state_load_begin(StateFiles files, const char *prefix, const StateTableList *tables)
{
    StateLoad *load = NEW(StateLoad);
    *load = (StateLoad){files, prefix, tables, files.generation - 1};
    return load;
}

static void fail(StateLoad *load, const Error *err)
{
    if (!atomic_exchange(&load->failed, true))
        load->error = *err;
}

static bool find_frames(StateLoad *load, Error *err)
{
    if (load->generation < load->files.generation && load->at == load->files.older_length) {
        file_close(load->file);
        load->file = NULL;
        load->at = 0;
        load->generation++;
    }
    int64_t length =
        load->generation < load->files.generation ? load->files.older_length : load->files.length;
    if (load->file == NULL && length > 0) {
        char *path = state_files_path(load->prefix, load->generation);
        load->file = file_open(path, FILE_READ, err);
        free(path);
        if (load->file == NULL)
            return false;
    }
    int64_t enough = MIN(length, load->at + ENOUGH_BYTES);
    while (load->at < enough && load->frame_count < MOST_FRAMES) {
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

void state_load_read(StateLoad *load, size_t frame)
{
    Error err;
    if (!frame_read(load->file, load->spans[frame], &load->payloads[frame], &err))
        fail(load, &err);
}

static bool apply_sections(const StateTableList *tables, Slice payload, int wanted_group)
{
    for (Cursor cursor = {payload}; cursor.rest.length > 0;) {
        uint64_t id = cursor_u64(&cursor);
        int group = cursor_u8(&cursor);
        Cursor section = {cursor_sized(&cursor)};
        for (size_t i = 0; i < tables->count && group == wanted_group; i++)
            if (tables->items[i]->id == id)
                shard_load(state_table_shard(tables->items[i], group), &section);
        if (cursor.overrun || section.overrun || group >= KEY_GROUP_COUNT)
            return false;
    }
    return true;
}

void state_load_apply(StateLoad *load, int group)
{
    for (size_t i = 0; i < load->frame_count && !load->failed; i++) {
        if (!apply_sections(load->tables, buffer_slice(&load->payloads[i]), group)) {
            Error err;
            error_set(&err, SQLSTATE_DATA_CORRUPTED, "a checkpoint holds malformed state");
            fail(load, &err);
        }
    }
}

bool state_load_end(StateLoad *load, Error *err)
{
    bool ok = !load->failed;
    if (!ok)
        *err = load->error;
    for (size_t i = 0; i < MOST_FRAMES; i++)
        buffer_deinit(&load->payloads[i]);
    file_close(load->file);
    free(load);
    return ok;
}
