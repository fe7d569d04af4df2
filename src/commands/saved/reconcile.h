/* Brings the catalog in line with one reading of the folder. Thread: the watcher. */
#pragma once

#include "commands/saved/definitions.h"
#include "commands/saved/watcher.h"

/* The folder at one instant, and what has become of each definition. Zeroed, it is empty. */
typedef struct Edition {
    Arena arena;
    SavedFolder folder;
    SavedDefinitions definitions; /* Those in force, by identity. */
    SavedDefinitions ordered;     /* All, as they are applied. */
    bool is_vetted;               /* Against the records. */
    uint64_t catalog_version;     /* That it was last compared with. */
    int64_t due_us;               /* When to compare again, even so. */
} Edition;

/* Parses the files that its `folder` lists. What failed in the last, unchanged, keeps its error. */
void edition_read(Edition *edition, const Edition *last, const char *secret);
void edition_deinit(Edition *edition);
/* Applies all that can be, stops what has been removed, and publishes the report. */
void edition_reconcile(Edition *edition, SavedQueries *saved);
