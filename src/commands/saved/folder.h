/* Finds the .sql files under a folder, and reads them. It is looked at again and again, rather than
 * watched through inotify, which misses network mounts and links that are swapped. Thread: any but
 * loop. */
#pragma once

#include "base/error.h"
#include "base/list.h"

typedef struct SavedFile {
    const char *name;  /* Under the folder. Valid UTF-8. */
    const char *path;  /* Without links. */
    const char *error; /* Why nothing at or under this name can be used; else NULL. */

    /* For those who parse it, apply it and report on it. */
    bool is_blank;
    bool is_closed; /* Its last statement has a semicolon. */
    bool is_unsettled, is_reported;
} SavedFile;

#define WHOLE_FOLDER "."

typedef struct SavedFolder {
    List(SavedFile) files; /* In the byte order of their names. */
    uint64_t fingerprint;  /* Changes when any of them does. */
    bool is_busy;          /* git is changing the checkout that it is in. */
} SavedFolder;

SavedFolder saved_folder_scan(const char *path, Arena *arena);
/* The entry with that name, or else that of a folder above it which could not be read, or NULL. */
SavedFile *saved_folder_find(const SavedFolder *folder, const char *name, Arena *arena);
/* Without any byte-order mark. */
MUST_CHECK bool saved_file_read(const SavedFile *file, Arena *arena, Slice *out, Error *err);
