#include "cli/maintenance/archive.h"

#include "base/cursor.h"
#include "base/hash.h"

#include <inttypes.h>
#include <zstd.h>

#define ARCHIVE_VERSION 1
#define PACKING_LEVEL 1

typedef struct Preamble {
    char tag[12];
    uint32_t version;
} Preamble;

typedef struct RecordHeader {
    uint32_t kind, length;
    uint64_t checksum;
} RecordHeader;

static const Preamble our_preamble = {"MillraceBak", ARCHIVE_VERSION};

static uint64_t advance_checksum(Archive *archive, uint32_t kind, Slice bytes)
{
    uint64_t parts[] = {archive->checksum, kind, hash_bytes(bytes)};
    return archive->checksum = hash_bytes((Slice){(const char *)parts, sizeof parts});
}

static bool put(Archive *archive, const void *data, size_t size)
{
    return size == 0 || fwrite(data, size, 1, archive->stream) == 1;
}

static Slice pack(Archive *archive, Slice bytes)
{
    size_t room = ZSTD_compressBound(bytes.length);
    char *packed = buffer_reserve(&archive->stored, room);
    size_t size = ZSTD_compress(packed, room, bytes.data, bytes.length, PACKING_LEVEL);
    INVARIANT(!ZSTD_isError(size));
    return (Slice){packed, size};
}

static bool write_record(Archive *archive, ArchiveKind kind, Slice bytes)
{
    if (kind == ARCHIVE_BYTES && archive->packs) {
        kind = ARCHIVE_PACKED;
        bytes = pack(archive, bytes);
    }
    RecordHeader header = {kind, (uint32_t)bytes.length, advance_checksum(archive, kind, bytes)};
    return put(archive, &header, sizeof header) && put(archive, bytes.data, bytes.length);
}

bool archive_write(Archive *archive, ArchiveKind kind, Slice bytes, Error *err)
{
    bool ok = archive->has_begun || put(archive, &our_preamble, sizeof our_preamble);
    archive->has_begun = true;
    for (size_t at = 0; ok && (at == 0 || at < bytes.length); at += ARCHIVE_MAX_RECORD)
        ok = write_record(archive, kind,
                          (Slice){bytes.data + at, MIN(bytes.length - at, ARCHIVE_MAX_RECORD)});
    return (ok && (kind < ARCHIVE_FAILURE || fflush(archive->stream) == 0)) ||
           error_set_errno(err, "could not write %s", archive->name);
}

void archive_write_failure(Archive *archive, const Error *failure)
{
    Buffer texts = {0};
    buffer_append_sized(&texts, slice_of(failure->message));
    buffer_append_sized(&texts, slice_of(failure->hint));
    bool sent UNUSED = archive_write(archive, ARCHIVE_FAILURE, buffer_slice(&texts), &(Error){0});
    buffer_deinit(&texts);
}

static bool take_failure(Slice texts, Error *err)
{
    Cursor cursor = {texts};
    Slice message = cursor_sized(&cursor), hint = cursor_sized(&cursor);
    error_set(err, SQLSTATE_IO_ERROR, "%.*s", SLICE_PRINTF(message));
    return error_hint(err, "%.*s", SLICE_PRINTF(hint));
}

static bool get(Archive *archive, void *out, size_t size, Error *err)
{
    if (size == 0 || fread(out, size, 1, archive->stream) == 1)
        return true;
    return ferror(archive->stream)
               ? error_set_errno(err, "could not read %s", archive->name)
               : error_set(err, SQLSTATE_DATA_CORRUPTED, "%s is cut short", archive->name);
}

static bool read_preamble(Archive *archive, Error *err)
{
    Preamble preamble;
    if (!get(archive, &preamble, sizeof preamble, err))
        return false;
    if (memcmp(preamble.tag, our_preamble.tag, sizeof preamble.tag) != 0)
        return error_set(err, SQLSTATE_DATA_CORRUPTED, "%s is not a Millrace backup",
                         archive->name);
    return preamble.version == ARCHIVE_VERSION ||
           error_set(err, SQLSTATE_NOT_SUPPORTED, "%s has format %" PRIu32 ", from a newer release",
                     archive->name, preamble.version);
}

static bool refuse_damaged(const Archive *archive, Error *err)
{
    return error_set(err, SQLSTATE_DATA_CORRUPTED, "%s is damaged", archive->name);
}

static bool read_record(Archive *archive, ArchiveKind *kind, Slice *bytes, Error *err)
{
    RecordHeader header;
    if (!get(archive, &header, sizeof header, err))
        return false;
    if (header.length > ZSTD_compressBound(ARCHIVE_MAX_RECORD) || header.kind < ARCHIVE_FOLDER ||
        header.kind > ARCHIVE_END)
        return refuse_damaged(archive, err);
    char *stored = buffer_reserve(&archive->stored, header.length);
    *bytes = (Slice){stored, header.length};
    if (!get(archive, stored, header.length, err))
        return false;
    if (header.checksum != advance_checksum(archive, header.kind, *bytes))
        return refuse_damaged(archive, err);
    *kind = header.kind;
    if (*kind != ARCHIVE_PACKED)
        return *kind != ARCHIVE_FAILURE || take_failure(*bytes, err);
    char *room = buffer_reserve(&archive->unpacked, ARCHIVE_MAX_RECORD);
    *kind = ARCHIVE_BYTES;
    *bytes = (Slice){room, ZSTD_decompress(room, ARCHIVE_MAX_RECORD, stored, header.length)};
    return !ZSTD_isError(bytes->length) || refuse_damaged(archive, err);
}

bool archive_read(Archive *archive, ArchiveConsumer consume, void *context, Error *err)
{
    bool ok = read_preamble(archive, err);
    Slice bytes;
    for (ArchiveKind kind = 0; ok && kind != ARCHIVE_END;)
        ok = read_record(archive, &kind, &bytes, err) &&
             (consume == NULL || consume(context, kind, bytes, err));
    return ok;
}

void archive_deinit(Archive *archive)
{
    buffer_deinit(&archive->stored);
    buffer_deinit(&archive->unpacked);
}

bool archive_open(Archive *archive, const char *path, Arena *arena, Error *err)
{
    *archive = (Archive){stdin, "standard input"};
    if (strcmp(path, "-") == 0)
        return true;
    archive->name = arena_printf(arena, "file \"%s\"", path);
    archive->stream = fopen(path, "re");
    return archive->stream != NULL || error_set_errno(err, "could not open %s", archive->name);
}

void archive_close(Archive *archive)
{
    if (archive->stream != NULL)
        fclose(archive->stream);
    archive_deinit(archive);
}
