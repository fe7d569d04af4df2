#include "base/file.h"

#include "base/clock.h"
#include "base/folder_image.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <libgen.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#define DIRECT_ALIGNMENT ((size_t)4096)
#define DIRECT_WRITE_SIZE (2 * MIB)
/* A longer write makes the kernel cache it in huge pages, which a virtual machine has often given
 * back to its host. Fetching them again costs several times the write. */
#define CACHED_WRITE_SIZE (256 * KIB)
#define EARLY_WRITEBACK_SIZE MIB
#define MAX_PREALLOCATION ((int64_t)MIB)

/* Every system call that changes a file or a folder is made through one of these, so that an image
 * of the folder can be taken between them. The second is for a file's bytes. */
#define CHANGE(call) (folder_change_begin(), end_change(call))
#define CHANGE_BYTES(file, from, to, call) \
    (folder_change_begin_bytes((file)->descriptor, from, to), end_change(call))

struct File {
    int descriptor;
    char *path;
};

static int end_change(ssize_t result)
{
    folder_change_end();
    return (int)result; /* Linux writes less than 2 GB at a time. */
}

static ssize_t write_some(File *file, int64_t at, const char *bytes, size_t size)
{
    return CHANGE_BYTES(file, at, at + (int64_t)size, pwrite(file->descriptor, bytes, size, at));
}

File *file_open(const char *path, int flags, Error *err)
{
    /* O_NONBLOCK changes nothing for files, and keeps a stray FIFO from hanging the caller. */
    int mode = O_CLOEXEC | O_NONBLOCK | (flags & FILE_WRITE ? O_RDWR : O_RDONLY);
    int descriptor = (flags & FILE_CREATE) == FILE_CREATE
                         ? CHANGE(open(path, mode | O_CREAT, flags & FILE_SHARED ? 0666 : 0600))
                         : open(path, mode);
    if (descriptor < 0) {
        error_set_errno(err, "could not open file \"%s\"", path);
        return NULL;
    }
    File *file = NEW(File);
    *file = (File){descriptor, memory_strdup(path)};
    return file;
}

void file_close(File *file)
{
    if (file == NULL)
        return;
    close(file->descriptor);
    free(file->path);
    free(file);
}

const char *file_path(const File *file)
{
    return file->path;
}

bool file_read(File *file, int64_t at, void *out, size_t size, Error *err)
{
    for (size_t done = 0; done < size;) {
        ssize_t count = pread(file->descriptor, (char *)out + done, size - done, at + (off_t)done);
        if (count == 0)
            return error_set(err, SQLSTATE_DATA_CORRUPTED, "file \"%s\" is shorter than expected",
                             file->path);
        if (count < 0 && errno != EINTR)
            return error_set_errno(err, "could not read file \"%s\"", file->path);
        done += (size_t)MAX(count, 0);
    }
    return true;
}

bool file_write(File *file, int64_t at, Slice bytes, Error *err)
{
    for (size_t done = 0; done < bytes.length;) {
        ssize_t count = write_some(file, at + (int64_t)done, bytes.data + done,
                                   MIN(bytes.length - done, CACHED_WRITE_SIZE));
        if (count < 0 && errno != EINTR)
            return error_set_errno(err, "could not write file \"%s\"", file->path);
        done += (size_t)MAX(count, 0);
    }
    /* The disk can work while the caller makes more. Any failure is the next sync's to report. */
    if (bytes.length >= EARLY_WRITEBACK_SIZE)
        sync_file_range(file->descriptor, at, (off_t)bytes.length, SYNC_FILE_RANGE_WRITE);
    return true;
}

/* Returns how much it wrote. What is left, for whatever reason, is for an ordinary write. */
static size_t write_directly(File *file, int64_t at, Slice bytes)
{
    int flags = fcntl(file->descriptor, F_GETFL);
    if (flags < 0 || fcntl(file->descriptor, F_SETFL, flags | O_DIRECT) != 0)
        return 0;
    char *aligned = aligned_alloc(DIRECT_ALIGNMENT, DIRECT_WRITE_SIZE);
    size_t done = 0, whole = bytes.length - bytes.length % DIRECT_ALIGNMENT;
    while (aligned != NULL && done < whole) {
        size_t size = MIN(whole - done, DIRECT_WRITE_SIZE);
        memcpy(aligned, bytes.data + done, size);
        if (write_some(file, at + (int64_t)done, aligned, size) != (ssize_t)size)
            break;
        done += size;
    }
    free(aligned);
    INVARIANT(fcntl(file->descriptor, F_SETFL, flags) == 0);
    return done;
}

bool file_write_uncached(File *file, int64_t at, Slice bytes, Error *err)
{
    size_t done = 0;
    if (bytes.length >= DIRECT_WRITE_SIZE) {
        done = -(size_t)at % DIRECT_ALIGNMENT;
        if (!file_write(file, at, (Slice){bytes.data, done}, err))
            return false;
        done += write_directly(file, at + (int64_t)done,
                               (Slice){bytes.data + done, bytes.length - done});
    }
    return file_write(file, at + (int64_t)done, (Slice){bytes.data + done, bytes.length - done},
                      err);
}

int64_t file_preallocate(File *file, int64_t length)
{
    static const char zeros[4 * KIB];
    for (int64_t goal = length + MIN(length, MAX_PREALLOCATION); length < goal;) {
        size_t size = sizeof zeros - (size_t)length % sizeof zeros;
        Error ignored;
        if (!file_write(file, length, (Slice){zeros, size}, &ignored))
            break;
        length += (int64_t)size;
    }
    return length;
}

bool file_truncate(File *file, int64_t size, Error *err)
{
    return CHANGE_BYTES(file, size, INT64_MAX, ftruncate(file->descriptor, size)) == 0 ||
           error_set_errno(err, "could not truncate file \"%s\"", file->path);
}

bool file_sync(File *file, Error *err)
{
    return fdatasync(file->descriptor) == 0 ||
           error_set_errno(err, "could not sync file \"%s\"", file->path);
}

bool file_sync_again(File *file, int64_t at, int64_t end, Error *err)
{
    char bytes[64 * KIB];
    for (; at < end; at += (int64_t)sizeof bytes) {
        size_t size = MIN(sizeof bytes, (size_t)(end - at));
        if (!file_read(file, at, bytes, size, err) ||
            !file_write(file, at, (Slice){bytes, size}, err))
            return false;
    }
    return file_sync(file, err);
}

static FileInfo info_of(const struct stat *status)
{
    return (FileInfo){
        .exists = true,
        .is_folder = S_ISDIR(status->st_mode),
        .is_regular = S_ISREG(status->st_mode),
        .size = status->st_size,
        .modified_us = status->st_mtim.tv_sec * US_PER_SECOND + status->st_mtim.tv_nsec / 1000,
        .inode = status->st_ino,
    };
}

bool file_info(File *file, FileInfo *out, Error *err)
{
    struct stat status;
    if (fstat(file->descriptor, &status) != 0)
        return error_set_errno(err, "could not examine file \"%s\"", file->path);
    *out = info_of(&status);
    return true;
}

bool file_lock(File *file, Error *err)
{
    if (flock(file->descriptor, LOCK_EX | LOCK_NB) == 0)
        return true;
    if (errno == EWOULDBLOCK)
        return error_set(err, SQLSTATE_OBJECT_IN_USE, "file \"%s\" is locked", file->path);
    return error_set_errno(err, "could not lock file \"%s\"", file->path);
}

bool file_info_at(const char *path, FileInfo *out, Error *err)
{
    struct stat status;
    *out = (FileInfo){0};
    if (stat(path, &status) == 0)
        *out = info_of(&status);
    else if (errno != ENOENT)
        return error_set_errno(err, "could not examine \"%s\"", path);
    return true;
}

bool file_load(const char *path, Buffer *out, Error *err)
{
    File *file = file_open(path, FILE_READ, err);
    FileInfo info;
    bool ok = file != NULL && file_info(file, &info, err) &&
              file_read(file, 0, buffer_extend(out, (size_t)info.size), (size_t)info.size, err);
    file_close(file);
    return ok;
}

bool file_rename(const char *from, const char *to, Error *err)
{
    return CHANGE(rename(from, to)) == 0 ||
           error_set_errno(err, "could not rename file \"%s\"", from);
}

bool file_replace(const char *path, Slice contents, Error *err)
{
    char *draft_path = memory_printf("%s.new", path);
    File *draft = file_open(draft_path, FILE_CREATE, err);
    bool ok = draft != NULL && file_truncate(draft, 0, err) &&
              file_write_uncached(draft, 0, contents, err) && file_sync(draft, err) &&
              file_rename(draft_path, path, err);
    if (!ok)
        CHANGE(unlink(draft_path));
    file_close(draft);
    free(draft_path);
    return ok && file_sync_parent(path, err);
}

static int remove_entry(const char *path, const struct stat *status UNUSED, int kind UNUSED,
                        struct FTW *walk UNUSED)
{
    return CHANGE(remove(path));
}

bool file_remove(const char *path, Error *err)
{
    return nftw(path, remove_entry, 8, FTW_DEPTH | FTW_PHYS) == 0 || errno == ENOENT ||
           error_set_errno(err, "could not remove \"%s\"", path);
}

bool file_sync_parent(const char *path, Error *err)
{
    char *copy = memory_strdup(path);
    File *parent = file_open(dirname(copy), FILE_READ, err);
    bool ok =
        parent != NULL && (fsync(parent->descriptor) == 0 ||
                           error_set_errno(err, "could not sync folder \"%s\"", parent->path));
    file_close(parent);
    free(copy);
    return ok;
}

bool folder_create(const char *path, int flags, Error *err)
{
    FileInfo info;
    if (!file_info_at(path, &info, err))
        return false;
    if (info.is_folder)
        return true;
    char *copy = memory_strdup(path);
    bool has_parent = folder_create(dirname(copy), flags, err);
    free(copy);
    if (!has_parent)
        return false;
    if (CHANGE(mkdir(path, flags & FILE_SHARED ? 0777 : 0700)) != 0) {
        error_set_errno(err, "could not create folder \"%s\"", path);
        /* Another thread may have come first. */
        return file_info_at(path, &info, &(Error){0}) && info.is_folder &&
               file_sync_parent(path, err);
    }
    if (file_sync_parent(path, err))
        return true;
    CHANGE(rmdir(path)); /* Or the next try would take its name for durable. */
    return false;
}

static int by_name(const struct dirent **left, const struct dirent **right)
{
    return strcmp((*left)->d_name, (*right)->d_name);
}

bool folder_list(const char *path, Arena *arena, NameList *out, Error *err)
{
    struct dirent **entries;
    int count = scandir(path, &entries, NULL, by_name);
    if (count < 0)
        return error_set_errno(err, "could not list folder \"%s\"", path);
    for (int i = 0; i < count; i++) {
        const char *name = entries[i]->d_name;
        if (strcmp(name, ".") != 0 && strcmp(name, "..") != 0)
            list_push_in(arena, out, arena_strdup(arena, name));
        free(entries[i]);
    }
    free(entries);
    return true;
}
