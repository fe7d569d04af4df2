/* The hidden file beside a file that we write. It holds the writers' markers, and announces a write
 * while that is under way. Thread: any but loop. */
#pragma once

#include "stores/files/files.h"

typedef struct SidecarMarker {
    char writer[40];
    uint64_t next_checkpoint; /* The lowest that has not been written. */
    int64_t last_made_at_us;  /* Of the one before that. */
} SidecarMarker;

/* Bytes that do not count yet. `to` is 0 if there are none. */
typedef struct Intent {
    uint64_t inode;
    int64_t from, to;
} Intent;

typedef struct Sidecar {
    char *path;
    bool exists;
    Intent intent;
    List(SidecarMarker) markers;
} Sidecar;

/* Finds the sidecar of a file, given by its real path. Call sidecar_deinit() even on failure. */
MUST_CHECK bool sidecar_init(Sidecar *sidecar, const FileStore *store, const char *file_path,
                             Error *err);
void sidecar_deinit(Sidecar *sidecar);
MUST_CHECK bool sidecar_load(Sidecar *sidecar, Error *err);
MUST_CHECK bool sidecar_save(const Sidecar *sidecar, const FileStore *store, Error *err);
/* Adds the writer if it is new. */
SidecarMarker *sidecar_marker(Sidecar *sidecar, const char *writer);
