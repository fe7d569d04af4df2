/* The form of a backup, in a file and on its way from the server: a tag, a version, and records.
 * Each record's checksum covers those before it, and the last says that it is the last, so no
 * change, loss or cut passes unseen. One thread at a time. */
#pragma once

#include "base/arena.h"
#include "base/buffer.h"
#include "base/error.h"

#include <stdio.h>

#define ARCHIVE_MAX_RECORD MIB

typedef enum ArchiveKind {
    ARCHIVE_FOLDER = 1,  /* Its name, from the data folder. */
    ARCHIVE_FILE = 2,    /* The same. */
    ARCHIVE_BYTES = 3,   /* The next of the last file's. */
    ARCHIVE_PACKED = 4,  /* The same, as zstd; a reader gets ARCHIVE_BYTES. */
    ARCHIVE_FAILURE = 5, /* The server's error, which a reader gets as its own. */
    ARCHIVE_END = 6,
} ArchiveKind;

/* Set the first three; it is then for writing or for reading. */
typedef struct Archive {
    FILE *stream;
    const char *name; /* For messages. */
    bool packs;
    bool has_begun;
    uint64_t checksum;
    Buffer stored, unpacked;
} Archive;

/* Bytes may be of any length. The end is flushed. */
MUST_CHECK bool archive_write(Archive *archive, ArchiveKind kind, Slice bytes, Error *err);
void archive_write_failure(Archive *archive, const Error *failure);

typedef bool (*ArchiveConsumer)(void *context, ArchiveKind kind, Slice bytes, Error *err);

/* Hands over each record, the end too. `consume` may be NULL. */
MUST_CHECK bool archive_read(Archive *archive, ArchiveConsumer consume, void *context, Error *err);
/* For reading a file, or with "-" standard input. Close it even if this fails. */
MUST_CHECK bool archive_open(Archive *archive, const char *path, Arena *arena, Error *err);
void archive_close(Archive *archive);
/* Leaves the stream open. */
void archive_deinit(Archive *archive);
