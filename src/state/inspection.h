/* What has been found in a data folder that is being verified. An inspection changes no file, and
 * goes on after a fault. Thread: any but loop, while no server runs. */
#pragma once

#include "state/frame.h"

typedef struct Inspection {
    const char *data_dir;
    bool stopped_cleanly; /* Then no write was left unfinished. */
    Arena *arena;
    NameList faults;    /* Each names its file. */
    NameList leftovers; /* Of a crash, for the next start to clear up. */
} Inspection;

void inspection_fault(Inspection *inspection, const Error *err);
/* For bytes after a file's last whole write. */
void inspection_stray_bytes(Inspection *inspection, const char *path, int64_t at);
/* False if the file or folder is missing. That is a fault if it is `needed`. */
bool inspection_finds(Inspection *inspection, const char *path, bool needed);
/* Replays a commit log, and returns whether all of its commits were read. */
bool inspect_commit_log(Inspection *inspection, const char *path, FrameConsumer replay,
                        void *context);
