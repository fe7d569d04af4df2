/* The one seam for files. These calls block, and their errors name the path. Created files and
 * folders are private to the user unless FILE_SHARED is given. Thread: any but loop. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"
#include "base/list.h"

typedef struct File File;

enum {
    FILE_READ = 0,
    FILE_WRITE = 1,  /* And read. */
    FILE_CREATE = 3, /* And write. The name is durable only after file_sync_parent(). */
    FILE_SHARED = 4, /* Create it as the umask allows, for other programs to read. */
};

typedef struct FileInfo {
    bool exists, is_folder, is_regular;
    int64_t size;
    int64_t modified_us;
    uint64_t inode;
} FileInfo;

typedef List(const char *) NameList;

MUST_CHECK File *file_open(const char *path, int flags, Error *err);
/* Accepts NULL. */
void file_close(File *file);
const char *file_path(const File *file);

/* Reads exactly `size` bytes; a shorter file is SQLSTATE_DATA_CORRUPTED. */
MUST_CHECK bool file_read(File *file, int64_t at, void *out, size_t size, Error *err);
MUST_CHECK bool file_write(File *file, int64_t at, Slice bytes, Error *err);
/* For bytes that will not be read soon: large runs go past the page cache, which is cheaper. */
MUST_CHECK bool file_write_uncached(File *file, int64_t at, Slice bytes, Error *err);
/* Writes zeros after a file of this length, and returns its new one; failing only leaves less room.
 * Syncing bytes that replace written zeros needs no update of the file system's journal, which
 * makes a small commit much faster. The room grows with the file, so idle ones stay small. */
int64_t file_preallocate(File *file, int64_t length);
MUST_CHECK bool file_truncate(File *file, int64_t size, Error *err);
MUST_CHECK bool file_sync(File *file, Error *err);
/* For bytes that an earlier process wrote. If its sync failed, they may be only
 * in the kernel's cache, where no later sync looks for them; so they are written again first. */
MUST_CHECK bool file_sync_again(File *file, int64_t at, int64_t end, Error *err);
MUST_CHECK bool file_info(File *file, FileInfo *out, Error *err);
/* Takes a lock that ends with the file or the process; SQLSTATE_OBJECT_IN_USE if it is held. */
MUST_CHECK bool file_lock(File *file, Error *err);

/* A missing path is no error: `exists` is false. */
MUST_CHECK bool file_info_at(const char *path, FileInfo *out, Error *err);
MUST_CHECK bool file_load(const char *path, Buffer *out, Error *err);
/* Durably gives `path` these contents; a crash leaves the old or the new. */
MUST_CHECK bool file_replace(const char *path, Slice contents, Error *err);
/* Replaces any file at `to`. It is durable only after file_sync_parent(). */
MUST_CHECK bool file_rename(const char *from, const char *to, Error *err);
/* Removes a file, or a folder with all in it. A missing path is no error. */
MUST_CHECK bool file_remove(const char *path, Error *err);
/* Makes the creation or removal of `path` durable. */
MUST_CHECK bool file_sync_parent(const char *path, Error *err);

/* Durably creates a folder and its missing parents. `flags` is 0 or FILE_SHARED. */
MUST_CHECK bool folder_create(const char *path, int flags, Error *err);
/* Appends the names in a folder, in byte order. */
MUST_CHECK bool folder_list(const char *path, Arena *arena, NameList *out, Error *err);
