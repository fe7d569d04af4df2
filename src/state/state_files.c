#include "state/state_files.h"

#include <inttypes.h>

#define TOLERATED_GARBAGE (4 * MIB)
/* What each checkpoint compacts at least; under load it is more, to outrun the changes. */
#define COMPACTION_STRIDE (16 * MIB)

char *state_files_path(const char *prefix, int64_t generation)
{
    return memory_printf("%s.%" PRId64, prefix, generation);
}

static size_t live_size(const StateTableList *tables)
{
    size_t size = 0;
    for (size_t i = 0; i < tables->count; i++)
        size += state_table_size(tables->items[i]);
    return size;
}

void state_save_begin(StateSave *save, StateFiles files, const StateTableList *tables,
                      int frame_count)
{
    *save = (StateSave){.before = files, .after = files, .frame_count = frame_count};
    save->frames = NEW_ARRAY(Buffer, frame_count);

    size_t live = live_size(tables);
    size_t tolerated = live == 0 ? 0 : 2 * live + TOLERATED_GARBAGE;
    if (files.older_length == 0 && (size_t)files.length > tolerated)
        save->after =
            (StateFiles){.generation = files.generation + 1, .older_length = files.length};
    if (save->after.older_length == 0)
        return;

    size_t stride = MAX(COMPACTION_STRIDE, (size_t)save->after.length / 2);
    size_t groups = 1 + stride / (live / KEY_GROUP_COUNT + 1);
    save->whole_from = (int)save->after.compacted_groups;
    save->whole_to = (int)MIN((size_t)save->whole_from + groups, KEY_GROUP_COUNT);
}

static void save_section(const StateTable *table, int group, bool whole, Buffer *out)
{
    buffer_append_u64(out, table->id);
    buffer_append_byte(out, (char)group);
    buffer_append_u64(out, 0);
    size_t start = out->length;
    shard_save(state_table_peek(table, group), whole, out);
    memcpy(out->data + start - sizeof(uint64_t), &(uint64_t){out->length - start},
           sizeof(uint64_t));
}

void state_save_groups(StateSave *save, const StateTableList *tables, int frame)
{
    Buffer *out = &save->frames[frame];
    frame_begin(out);
    for (int group = frame; group < KEY_GROUP_COUNT; group += save->frame_count) {
        bool whole = group >= save->whole_from && group < save->whole_to;
        for (size_t i = 0; i < tables->count; i++) {
            const Shard *shard = state_table_peek(tables->items[i], group);
            if (shard != NULL && (whole || shard_has_unsaved(shard)))
                save_section(tables->items[i], group, whole, out);
        }
    }
    if (frame_is_empty(out))
        buffer_deinit(out);
}

static int64_t added_length(const StateSave *save)
{
    size_t length = 0;
    for (int i = 0; i < save->frame_count; i++)
        length += save->frames[i].length;
    return (int64_t)length;
}

void state_save_end(StateSave *save)
{
    save->after.length += added_length(save);
    save->after.compacted_groups = save->whole_to;
    if (save->whole_to == KEY_GROUP_COUNT)
        save->after.older_length = save->after.compacted_groups = 0;
}

bool state_save_write(StateSave *save, const char *prefix, Error *err)
{
    int64_t start = save->after.length - added_length(save);
    if (start == save->after.length)
        return true;
    char *path = state_files_path(prefix, save->after.generation);
    File *file = file_open(path, FILE_CREATE, err);
    bool ok = file != NULL;
    int64_t at = start;
    for (int i = 0; ok && i < save->frame_count; i++) {
        Buffer *frame = &save->frames[i];
        if (frame->length == 0)
            continue;
        frame_seal(frame);
        ok = file_write(file, at, buffer_slice(frame), err);
        at += (int64_t)frame->length;
    }
    ok = ok && file_sync(file, err) && (start > 0 || file_sync_parent(path, err));
    file_close(file);
    free(path);
    return ok;
}

bool state_files_need(StateFiles files, int64_t generation)
{
    return (generation == files.generation && files.length > 0) ||
           (generation == files.generation - 1 && files.older_length > 0);
}

bool state_save_tidy(const StateSave *save, const char *prefix, Error *err)
{
    bool ok = true;
    for (int64_t age = 0; ok && age < 2; age++) {
        int64_t generation = save->before.generation - age;
        if (!state_files_need(save->before, generation) ||
            state_files_need(save->after, generation))
            continue;
        char *path = state_files_path(prefix, generation);
        ok = file_remove(path, err);
        free(path);
    }
    return ok;
}

void state_save_deinit(StateSave *save)
{
    for (int i = 0; i < save->frame_count; i++)
        buffer_deinit(&save->frames[i]);
    free(save->frames);
}
