#include "state/inspection.h"

#include <inttypes.h>

void inspection_fault(Inspection *inspection, const Error *err)
{
    Arena *arena = inspection->arena;
    list_push_in(arena, &inspection->faults, arena_strdup(arena, err->message));
}

void inspection_stray_bytes(Inspection *inspection, const char *path, int64_t at)
{
    bool is_fault = inspection->stopped_cleanly;
    NameList *list = is_fault ? &inspection->faults : &inspection->leftovers;
    list_push_in(inspection->arena, list,
                 arena_printf(inspection->arena, "file \"%s\" %s at or after byte %" PRId64, path,
                              is_fault ? "is damaged" : "ends in an unfinished write", at));
}

bool inspection_finds(Inspection *inspection, const char *path, bool needed)
{
    FileInfo info;
    Error err;
    if (!file_info_at(path, &info, &err))
        inspection_fault(inspection, &err);
    else if (!info.exists && needed)
        list_push_in(inspection->arena, &inspection->faults,
                     arena_printf(inspection->arena, "\"%s\" is missing", path));
    return info.exists;
}

static bool inspect_end(Inspection *inspection, File *file, int64_t from, int64_t size, Error *err)
{
    size_t length = (size_t)(size - from);
    if (length == 0)
        return true;
    char *rest = memory_alloc(length);
    bool ok = file_read(file, from, rest, length, err);
    if (ok && (rest[0] != 0 || memcmp(rest, rest + 1, length - 1) != 0))
        inspection_stray_bytes(inspection, file_path(file), from);
    free(rest);
    return ok;
}

bool inspect_commit_log(Inspection *inspection, const char *path, FrameConsumer replay,
                        void *context)
{
    Error err;
    FileInfo info;
    FrameSpan last;
    size_t earlier_faults = inspection->faults.count;
    File *file = file_open(path, FILE_READ, &err);
    if (file == NULL || !file_info(file, &info, &err) ||
        !frames_read(file, info.size, &last, replay, context, &err) ||
        !inspect_end(inspection, file, last.end, info.size, &err))
        inspection_fault(inspection, &err);
    file_close(file);
    return inspection->faults.count == earlier_faults;
}
