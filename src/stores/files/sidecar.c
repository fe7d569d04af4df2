#include "stores/files/sidecar.h"

#include "base/hash.h"

#include <stdio.h>

#define FORMAT_TAG UINT64_C(0x0100434449534c4d) /* "MLSIDC", then version 1. */

bool sidecar_init(Sidecar *sidecar, const FileStore *store, const char *file_path, Error *err)
{
    const char *name = strrchr(file_path, '/') + 1;
    char *path = memory_printf("%.*s.%s.millrace", (int)(name - file_path), file_path, name);
    *sidecar = (Sidecar){.path = files_resolve(store, path, err)};
    free(path);
    FileInfo info;
    if (sidecar->path == NULL || !file_info_at(sidecar->path, &info, err))
        return false;
    sidecar->exists = info.exists;
    return true;
}

void sidecar_deinit(Sidecar *sidecar)
{
    free(sidecar->path);
    list_deinit(&sidecar->markers);
}

static bool decode(Sidecar *sidecar, Slice bytes)
{
    Cursor cursor = {bytes};
    uint64_t checksum = cursor_u64(&cursor);
    if (checksum != hash_bytes(cursor.rest) || cursor_u64(&cursor) != FORMAT_TAG)
        return false;
    cursor_read(&cursor, &sidecar->intent, sizeof sidecar->intent);
    while (cursor.rest.length > 0) {
        SidecarMarker marker;
        cursor_read(&cursor, &marker, sizeof marker);
        list_push(&sidecar->markers, marker);
    }
    return !cursor.overrun;
}

bool sidecar_load(Sidecar *sidecar, Error *err)
{
    Buffer bytes = {0};
    bool ok = !sidecar->exists || file_load(sidecar->path, &bytes, err);
    if (ok && sidecar->exists && !decode(sidecar, buffer_slice(&bytes)))
        ok = error_set(err, SQLSTATE_WRONG_STATE, "file \"%s\" is corrupt, or of an unknown format",
                       sidecar->path) ||
             error_hint(err, "delete it to go on; a query's last output may then be repeated");
    buffer_deinit(&bytes);
    return ok;
}

bool sidecar_save(const Sidecar *sidecar, const FileStore *store, Error *err)
{
    Buffer bytes = {0};
    buffer_append_u64(&bytes, 0);
    buffer_append_u64(&bytes, FORMAT_TAG);
    buffer_append(&bytes, &sidecar->intent, sizeof sidecar->intent);
    buffer_append(&bytes, sidecar->markers.items, sidecar->markers.count * sizeof(SidecarMarker));
    uint64_t checksum =
        hash_bytes((Slice){bytes.data + sizeof checksum, bytes.length - sizeof checksum});
    memcpy(bytes.data, &checksum, sizeof checksum);

    /* file_replace() writes this draft, and would follow a link by that name. */
    char *draft = memory_printf("%s.new", sidecar->path);
    char *real_draft = files_resolve(store, draft, err);
    bool ok = real_draft != NULL && file_replace(sidecar->path, buffer_slice(&bytes), err);
    free(real_draft);
    free(draft);
    buffer_deinit(&bytes);
    return ok;
}

SidecarMarker *sidecar_marker(Sidecar *sidecar, const char *writer)
{
    for (size_t i = 0; i < sidecar->markers.count; i++)
        if (strncmp(sidecar->markers.items[i].writer, writer, WRITER_ID_SIZE) == 0)
            return &sidecar->markers.items[i];
    SidecarMarker marker = {0};
    snprintf(marker.writer, sizeof marker.writer, "%s", writer);
    list_push(&sidecar->markers, marker);
    return &sidecar->markers.items[sidecar->markers.count - 1];
}
