/* The state that the parts of saved queries share. Private to them. */
#pragma once

#include "commands/saved/table.h"

#include <stdatomic.h>

typedef struct SavedQueries {
    Services *services;
    const char *folder, *role;
    pthread_t thread;
    Mailbox *mailbox; /* Served by that thread, the watcher, whenever it waits. */
    atomic_bool stopping;
    Execution *running; /* May be NULL. Thread: loop. */

    pthread_mutex_t lock; /* Guards the report. */
    SavedReport report;
} SavedQueries;
