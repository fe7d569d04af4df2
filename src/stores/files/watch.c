/* Finds a topic's files and where their whole records end. A poll costs one stat per file; only a
 * folder that has changed is listed, and only a file that has changed is opened. */
#include "stores/files/files.h"

#include "base/clock.h"
#include "base/hash.h"

#include <ctype.h>
#include <search.h>

/* A folder's time may not move for a change this soon after the last. */
#define TIME_GRAIN_US (2 * US_PER_SECOND)
#define MOST_SURVEYS 8

static int by_name(const void *left, const void *right)
{
    return strcmp(((const FilePartition *)left)->seen.name,
                  ((const FilePartition *)right)->seen.name);
}

static bool same_info(const FileInfo *left, const FileInfo *right)
{
    return left->exists == right->exists && left->inode == right->inode &&
           left->size == right->size && left->modified_us == right->modified_us;
}

/* Only regular files become partitions; links among them are checked when they are opened. */
static bool consider_file(FileTopic *topic, const char *path, Error *err)
{
    if (tfind(&(FilePartition){.seen.name = strrchr(path, '/') + 1}, &topic->by_name, by_name))
        return true;
    FileInfo info;
    if (!file_info_at(path, &info, err))
        return false;
    if (info.is_regular) {
        FilePartition *partition = NEW(FilePartition);
        partition->path = memory_strdup(path);
        partition->seen.name = strrchr(partition->path, '/') + 1;
        list_push(&topic->partitions, partition);
        void *node = tsearch(partition, &topic->by_name, by_name);
        INVARIANT(node != NULL);
    }
    return true;
}

static bool find_files(FileTopic *topic, Error *err)
{
    FileInfo info;
    if (!file_info_at(topic->path, &info, err))
        return false;
    if (!info.is_folder)
        return consider_file(topic, topic->path, err);
    if (same_info(&info, &topic->listed))
        return true;

    bool settled = llabs(clock_wall_us() - info.modified_us) > TIME_GRAIN_US;
    Arena arena = {0};
    NameList names = {0};
    char *real_path = files_resolve(files_store_of(topic), topic->path, err);
    bool ok = real_path != NULL && folder_list(real_path, &arena, &names, err);
    for (size_t i = 0; ok && i < names.count; i++)
        if (names.items[i][0] != '.' && names.items[i][0] != '_')
            ok = consider_file(topic, arena_printf(&arena, "%s/%s", topic->path, names.items[i]),
                               err);
    topic->listed = ok && settled ? info : (FileInfo){0};
    free(real_path);
    arena_deinit(&arena);
    return ok;
}

static bool is_closed_object(Slice text)
{
    size_t depth = 0;
    bool closed = false;
    bool in_string = false;
    for (size_t i = 0; i < text.length; i++) {
        char byte = text.data[i];
        if (in_string) {
            i += byte == '\\';
            in_string = byte != '"';
        } else if (depth == 0 && !isspace((unsigned char)byte) && (closed || byte != '{')) {
            return false;
        } else if (byte == '{') {
            depth++;
        } else if (byte == '}') {
            closed = --depth == 0;
        } else {
            in_string = byte == '"';
        }
    }
    return closed;
}

/* Looks back from `size` for the last newline. A tail too long to be a record counts as whole, so
 * that reading it fails with the cause. */
static bool find_end(File *file, int64_t size, int64_t *out, Error *err)
{
    Buffer bytes = {0};
    bool ok = true;
    *out = size;
    for (size_t reach = 4 * KIB; ok && bytes.length <= MAX_RECORD_SIZE; reach *= 8) {
        size_t length = MIN(MIN(reach, MAX_RECORD_SIZE + 1), (size_t)size);
        int64_t from = size - (int64_t)length;
        bytes.length = 0;
        ok = file_read(file, from, buffer_extend(&bytes, length), length, err);
        const char *newline = ok ? memrchr(bytes.data, '\n', length) : NULL;
        if (!ok || (newline == NULL && from > 0))
            continue;
        size_t line = newline == NULL ? 0 : (size_t)(newline + 1 - bytes.data);
        size_t text = MAX(line, byte_order_mark_length(buffer_slice(&bytes), from));
        if (!is_closed_object((Slice){bytes.data + text, length - text}))
            *out = from + (int64_t)line;
        break;
    }
    buffer_deinit(&bytes);
    return ok;
}

/* Hashes the inode and the first line, only as far as growth cannot change it: a line becomes whole
 * at a newline or a closing brace. Leaves *out alone while the file is too short to tell. */
static bool identify(File *file, const FileInfo *info, uint64_t *out, Error *err)
{
    char head[IDENTITY_SIZE];
    size_t size = MIN(sizeof head, (size_t)info->size);
    if (!file_read(file, 0, head, size, err))
        return false;
    size_t length = 0;
    while (length < size && head[length] != '\n' && head[length] != '}')
        length++;
    if (length < size || size == sizeof head)
        *out = hash_bytes((Slice){head, length}) + info->inode;
    return true;
}

static bool measure(const FileTopic *topic, FilePartition *partition, File *file, Error *err)
{
    FileInfo info;
    if (!files_settled_info(files_store_of(topic), file, &info, &partition->unsettled, err))
        return false;
    bool same_file = partition->info.exists && partition->info.inode == info.inode;
    Partition seen = {partition->seen.name, same_file ? partition->seen.incarnation : 0};
    if (topic->framing != NULL ? !frames_measure(topic, partition, file, &info, &seen, err)
                               : !identify(file, &info, &seen.incarnation, err) ||
                                     !find_end(file, info.size, &seen.end, err))
        return false;
    /* More text after a closed object does not take that record back. */
    if (same_file && seen.incarnation == partition->seen.incarnation &&
        info.size >= partition->info.size)
        seen.end = MAX(seen.end, partition->seen.end);
    seen.pending = info.size - seen.end;
    partition->seen = seen;
    partition->info = info;
    return true;
}

/* Whether a topic's only file now lies beside it under a longer name, as a rotated log does. */
static bool was_rotated(const FileTopic *topic, const FilePartition *partition)
{
    if (!partition->info.exists || strcmp(partition->path, topic->path) != 0)
        return false;
    Arena arena = {0};
    NameList names = {0};
    FileInfo info;
    Error ignored;
    const char *name = strrchr(partition->real_path, '/') + 1;
    const char *folder =
        arena_text(&arena, (Slice){partition->real_path, (size_t)(name - partition->real_path)});
    bool listed = folder_list(folder, &arena, &names, &ignored), found = false;
    for (size_t i = 0; listed && !found && i < names.count; i++)
        found =
            strncmp(names.items[i], name, strlen(name)) == 0 &&
            file_info_at(arena_printf(&arena, "%s%s", folder, names.items[i]), &info, &ignored) &&
            info.exists && info.inode == partition->info.inode;
    arena_deinit(&arena);
    return found;
}

/* A deleted file stays, empty at its last end, for the readers that had finished it. A rotated one
 * may go on growing unseen, so it counts as replaced. */
static void note_gone(const FileTopic *topic, FilePartition *partition)
{
    if (was_rotated(topic, partition))
        partition->seen = (Partition){partition->seen.name};
    partition->info = (FileInfo){0};
    partition->seen.start = partition->seen.end;
    partition->seen.pending = 0;
}

/* Sets *changed if a file has left this name, or come to it. */
static bool examine(const FileTopic *topic, FilePartition *partition, bool *changed, Error *err)
{
    FileInfo info;
    if (!file_info_at(partition->path, &info, err))
        return false;
    *changed |= (info.is_regular ? info.inode : 0) != partition->info.inode;
    if (!info.is_regular)
        note_gone(topic, partition);
    if (!info.is_regular || (same_info(&info, &partition->info) && !partition->unsettled))
        return true;
    char *real_path = files_resolve(files_store_of(topic), partition->path, err);
    if (real_path == NULL)
        return false;
    free(partition->real_path);
    partition->real_path = real_path;
    File *file = file_open(real_path, FILE_READ, err);
    bool ok = file != NULL && measure(topic, partition, file, err);
    file_close(file);
    /* If it was deleted or cut short just now, the next poll will show that. */
    return ok || error_is(err, SQLSTATE_UNDEFINED_FILE) || error_is(err, SQLSTATE_DATA_CORRUPTED);
}

/* A file that is renamed during a survey would show under both its names or under neither, and be
 * read again as a new one. So a survey that finds a file gone or come is repeated. */
static bool survey(FileTopic *topic, Error *err)
{
    bool changed = true;
    for (int surveys = 0; changed && surveys < MOST_SURVEYS; surveys++) {
        changed = false;
        if (!find_files(topic, err))
            return false;
        list_each (partition, &topic->partitions)
            if (!examine(topic, *partition, &changed, err))
                return false;
    }
    return true;
}

bool files_extent(Topic *base, Arena *arena, Extent *out, Error *err)
{
    FileTopic *topic = (FileTopic *)base;
    pthread_mutex_lock(&topic->lock);
    bool ok = survey(topic, err);
    size_t count = topic->partitions.count;
    *out = (Extent){ARENA_ARRAY(arena, Partition, count), (int)count, NO_WATERMARK};
    for (size_t i = 0; ok && i < count; i++)
        out->partitions[i] = topic->partitions.items[i]->seen;
    pthread_mutex_unlock(&topic->lock);
    return ok;
}
