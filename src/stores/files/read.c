/* Cuts files into chunks of whole lines or frames, and reads those. No descriptor outlives a call.
 */
#include "stores/files/files.h"

#include "base/hash.h"

#include <ctype.h>
#include <inttypes.h>

#define TYPICAL_LINE_SIZE 128
/* A reader remembers at most this many of the bytes before its position. */
#define LANDMARK_SIZE 256

/* A partition's file, open for one call. */
typedef struct Source {
    const char *name;
    File *file;
    int64_t modified_us;
    Buffer header; /* These two are as in FilePartition. */
    int64_t framed_end;
} Source;

static bool refuse_changed(const char *name, Error *err)
{
    return error_set(err, SQLSTATE_IO_ERROR, "file \"%s\" changed while it was being read", name);
}

/* Insists on the very file that was examined, so a link put in its place leads nowhere. */
static bool source_open(Topic *base, int number, Source *out, Error *err)
{
    FileTopic *topic = (FileTopic *)base;
    pthread_mutex_lock(&topic->lock);
    const FilePartition *partition = topic->partitions.items[number];
    FileInfo examined = partition->info;
    char *path = examined.exists ? memory_strdup(partition->real_path) : NULL;
    *out = (Source){partition->seen.name, NULL, examined.modified_us,
                    .framed_end = partition->framed_end};
    buffer_append_slice(&out->header, buffer_slice(&partition->header));
    pthread_mutex_unlock(&topic->lock);
    if (path == NULL)
        return error_set(err, SQLSTATE_WRONG_STATE,
                         "file \"%s\" was deleted before it had been read to its end", out->name);
    out->file = file_open(path, FILE_READ, err);
    free(path);
    FileInfo info;
    return out->file != NULL && file_info(out->file, &info, err) &&
           (info.inode == examined.inode || refuse_changed(out->name, err));
}

static void source_close(Source *source)
{
    file_close(source->file);
    buffer_deinit(&source->header);
}

static bool source_read(const Source *source, int64_t at, char *out, size_t size, Error *err)
{
    return file_read(source->file, at, out, size, err) ||
           (error_is(err, SQLSTATE_DATA_CORRUPTED) && refuse_changed(source->name, err));
}

static bool refuse_long_line(const Source *source, int64_t position, Error *err)
{
    return error_set(err, SQLSTATE_LIMIT_EXCEEDED,
                     "file \"%s\" has a line longer than %zu MiB at byte %" PRId64, source->name,
                     MAX_RECORD_SIZE / MIB, position);
}

/* Where the line that holds byte `at` ends, or `until`. */
static bool find_line_end(const Source *source, int64_t at, int64_t until, int64_t *out, Error *err)
{
    char bytes[16 * KIB];
    size_t reach = KIB;
    for (*out = at; *out < until; reach = sizeof bytes) {
        if (*out - at > (int64_t)MAX_RECORD_SIZE + 1)
            return refuse_long_line(source, at, err);
        size_t length = MIN(reach, (size_t)(until - *out));
        if (!source_read(source, *out, bytes, length, err))
            return false;
        const char *newline = memchr(bytes, '\n', length);
        *out += newline == NULL ? (int64_t)length : newline + 1 - bytes;
        if (newline != NULL)
            break;
    }
    return true;
}

/* Only a damaged file, or one whose first frame is unfinished, has its header read again here. */
static bool load_header(const FileTopic *topic, Source *source, int64_t until, Error *err)
{
    if (source->framed_end > 0)
        return true;
    if (!frames_read_header(topic, source->file, until, &source->header, err))
        return error_prefix(err, "file \"%s\"", source->name);
    if (source->header.data != NULL)
        return true;
    if (!topic->framing->is_text)
        return error_set(err, SQLSTATE_DATA_EXCEPTION, "file \"%s\" ends within its header",
                         source->name);
    return source_read(source, 0, buffer_extend(&source->header, (size_t)until), (size_t)until,
                       err);
}

static bool find_frame_end(const FileTopic *topic, Source *source, int64_t from, int64_t until,
                           size_t size, int64_t *out, Error *err)
{
    if (!load_header(topic, source, until, err))
        return false;
    from = MAX(from, (int64_t)source->header.length);
    if (!frames_find_end(topic, source->file, buffer_slice(&source->header), from, until, size, out,
                         err))
        return error_prefix(err, "file \"%s\"", source->name);
    *out = *out > from ? *out : until;
    return true;
}

bool files_chunk(Topic *topic, int partition, int64_t from, int64_t until, size_t size, Chunk *out,
                 Error *err)
{
    int64_t to = until;
    const FileTopic *files = (FileTopic *)topic;
    Source source = {0};
    bool ok =
        (size_t)(until - from) <= size ||
        (source_open(topic, partition, &source, err) &&
         (files->framing != NULL ? find_frame_end(files, &source, from, until, size, &to, err)
                                 : find_line_end(&source, from + (int64_t)size, until, &to, err)));
    source_close(&source);
    *out = (Chunk){partition, from, to, (size_t)(to - from)};
    return ok;
}

static bool is_blank(Slice line)
{
    for (size_t i = 0; i < line.length; i++)
        if ((unsigned char)line.data[i] > ' ' || !isspace((unsigned char)line.data[i]))
            return false;
    return true;
}

static bool split_lines(const Source *source, Slice bytes, int64_t position, Arena *arena,
                        ChunkRecords *out, Error *err)
{
    List(Record) records = {.capacity = bytes.length / TYPICAL_LINE_SIZE + 1};
    records.items = arena_alloc(arena, records.capacity * sizeof(Record));
    for (size_t at = byte_order_mark_length(bytes, position); at < bytes.length;) {
        const char *start = bytes.data + at;
        const char *newline = memchr(start, '\n', bytes.length - at);
        Slice line = {start, newline == NULL ? bytes.length - at : (size_t)(newline - start)};
        int64_t offset = position + (int64_t)at;
        at += line.length + 1;
        if (UNLIKELY(is_blank(line)))
            continue;
        line.length -= line.data[line.length - 1] == '\r';
        if (UNLIKELY(line.length > MAX_RECORD_SIZE))
            return refuse_long_line(source, offset, err);
        list_push_in(
            arena, &records,
            ((Record){.value = line, .timestamp_us = source->modified_us, .offset = offset}));
    }
    *out = (ChunkRecords){records.items, records.count, NO_WATERMARK, false};
    return true;
}

static bool check_whole(const Framing *framing, const FramedFile *file, Slice frames, Error *err)
{
    size_t whole;
    return framing->measure(file, frames, &whole, err) &&
           (whole == frames.length ||
            error_set(err, SQLSTATE_DATA_EXCEPTION, "it ends in the middle of a record"));
}

static bool split_frames(const FileTopic *topic, Source *source, Slice bytes, const Chunk *chunk,
                         Arena *arena, ChunkRecords *out, Error *err)
{
    if (!load_header(topic, source, chunk->to, err))
        return false;
    const Framing *framing = topic->framing;
    FramedFile file = {topic->options, arena_slice(arena, buffer_slice(&source->header))};
    int64_t from = MIN(MAX(chunk->from, (int64_t)file.header.length), chunk->to);
    Slice frames = {bytes.data + (from - chunk->from), (size_t)(chunk->to - from)};
    RecordList records = {.capacity = frames.length / TYPICAL_LINE_SIZE + 1};
    records.items = arena_alloc(arena, records.capacity * sizeof(Record));
    bool may_be_cut = !framing->is_text && chunk->to > source->framed_end;
    if ((may_be_cut && !check_whole(framing, &file, frames, err)) ||
        !framing->split(&file, frames, arena, &records, err))
        return error_prefix(err, "file \"%s\", after byte %" PRId64, source->name, from);
    list_each (record, &records) {
        record->offset += from;
        record->timestamp_us = source->modified_us;
        if (UNLIKELY(record->value.length > MAX_RECORD_SIZE))
            return refuse_long_line(source, record->offset, err);
    }
    *out = (ChunkRecords){records.items, records.count, NO_WATERMARK, false, file.header};
    return true;
}

static Landmark landmark_before(int64_t position, Slice bytes)
{
    size_t length = MIN(bytes.length, LANDMARK_SIZE);
    uint64_t digest = hash_bytes((Slice){bytes.data + bytes.length - length, length});
    return (Landmark){position - (int64_t)length, (int64_t)(digest | 1)};
}

bool files_read(Topic *topic, const Chunk *chunk, Arena *arena, ChunkRecords *out, Error *err)
{
    size_t size = (size_t)(chunk->to - chunk->from);
    /* A short chunk alone, such as a blank line, would not tell this file from another. */
    size_t lead = MIN((size_t)chunk->from, LANDMARK_SIZE - MIN(size, LANDMARK_SIZE));
    char *start = arena_alloc(arena, lead + size + RECORD_PADDING), *bytes = start + lead;
    memset(bytes + size, 0, RECORD_PADDING);
    const FileTopic *files = (FileTopic *)topic;
    Source source;
    bool ok = source_open(topic, chunk->partition, &source, err) &&
              source_read(&source, chunk->from - (int64_t)lead, start, lead + size, err);
    Landmark last = ok ? landmark_before(chunk->to, (Slice){start, lead + size}) : (Landmark){0};
    ok = ok && (files->framing != NULL
                    ? split_frames(files, &source, (Slice){bytes, size}, chunk, arena, out, err)
                    : split_lines(&source, (Slice){bytes, size}, chunk->from, arena, out, err));
    source_close(&source);
    out->last = last;
    return ok;
}

bool files_still_holds(Topic *topic, int partition, Landmark last_read, int64_t position)
{
    char bytes[LANDMARK_SIZE];
    size_t length = (size_t)(position - last_read.offset);
    if (last_read.digest == 0 || length > sizeof bytes)
        return true;
    Source source;
    Error ignored; /* Reading reports it. */
    bool differs = source_open(topic, partition, &source, &ignored) &&
                   source_read(&source, last_read.offset, bytes, length, &ignored) &&
                   landmark_before(position, (Slice){bytes, length}).digest != last_read.digest;
    source_close(&source);
    return !differs;
}

bool files_seek(Topic *base, int number, int64_t timestamp_us, int64_t *out, Error *err UNUSED)
{
    FileTopic *topic = (FileTopic *)base;
    pthread_mutex_lock(&topic->lock);
    const FilePartition *partition = topic->partitions.items[number];
    *out =
        partition->info.modified_us >= timestamp_us ? partition->seen.start : partition->seen.end;
    pthread_mutex_unlock(&topic->lock);
    return true;
}

const char *files_locate(Topic *topic, int partition, int64_t offset, Arena *arena)
{
    Source source;
    Error ignored;
    const Framing *framing = ((FileTopic *)topic)->framing;
    bool ok =
        source_open(topic, partition, &source, &ignored) && (framing == NULL || framing->is_text);
    char bytes[64 * KIB];
    int64_t line = 1;
    for (int64_t at = 0; ok && at < offset; at += (int64_t)sizeof bytes) {
        size_t length = MIN(sizeof bytes, (size_t)(offset - at));
        ok = source_read(&source, at, bytes, length, &ignored);
        for (size_t i = 0; ok && i < length; i++)
            line += bytes[i] == '\n';
    }
    source_close(&source);
    return arena_printf(arena, "file \"%s\", %s %" PRId64, source.name, ok ? "line" : "byte",
                        ok ? line : offset);
}
