#include "state/commit_log.h"

#include "base/log.h"

#define SMALL_FRAME_SIZE (64 * KIB)

struct CommitLog {
    char *path;
    File *file;
    int64_t size;
    int64_t allocated; /* Zeros follow the frames up to here, and read as a torn one. */
};

/* An empty frame, which the next write replaces, shows that the last was durable, so that damage to
 * that is not taken for a torn write. It is not synced: losing it loses only this proof. */
static void seal(CommitLog *log)
{
    Buffer empty = {0};
    frame_begin(&empty);
    frame_seal(&empty);
    Error err;
    if (log->size > 0 && !file_write(log->file, log->size, buffer_slice(&empty), &err))
        log_warning("%s", err.message);
    buffer_deinit(&empty);
}

CommitLog *commit_log_open(const char *path, FrameConsumer replay, void *context, Error *err)
{
    CommitLog *log = NEW(CommitLog);
    log->path = memory_strdup(path);
    log->file = file_open(path, FILE_CREATE, err);
    FileInfo info;
    FrameSpan last;
    /* The sync is for a last commit that reached the page cache but not the disk: its output is
     * about to be delivered. */
    if (log->file != NULL && file_info(log->file, &info, err) &&
        frames_read(log->file, info.size, &last, replay, context, err) &&
        file_truncate(log->file, last.end, err) &&
        file_sync_again(log->file, last.at, last.end, err) && file_sync_parent(path, err)) {
        log->size = last.end;
        seal(log);
        return log;
    }
    if (error_is(err, SQLSTATE_DATA_CORRUPTED))
        error_format_hint(err, "restore the data folder from a backup");
    commit_log_close(log);
    return NULL;
}

void commit_log_close(CommitLog *log)
{
    if (log == NULL)
        return;
    file_close(log->file);
    free(log->path);
    free(log);
}

int64_t commit_log_size(const CommitLog *log)
{
    return log->size;
}

static bool replace_with(CommitLog *log, Slice frame, Error *err)
{
    if (!file_replace(log->path, frame, err))
        return false;
    file_close(log->file);
    log->file = file_open(log->path, FILE_WRITE, err);
    log->size = log->allocated = (int64_t)frame.length;
    return log->file != NULL;
}

static bool append(CommitLog *log, Slice frame, Error *err)
{
    if (!file_write_uncached(log->file, log->size, frame, err))
        return false;
    int64_t end = log->size + (int64_t)frame.length;
    if (end > log->allocated && frame.length < SMALL_FRAME_SIZE)
        log->allocated = file_preallocate(log->file, end);
    if (!file_sync(log->file, err))
        return false;
    log->size = end;
    return true;
}

bool commit_log_write(CommitLog *log, Slice frame, bool replace, Error *err)
{
    if (!(replace ? replace_with : append)(log, frame, err))
        return false;
    seal(log);
    return true;
}
