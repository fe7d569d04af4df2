/* sys.saved_queries: what the watcher last reported, with each query's state as it is now. */
#pragma once

#include "catalog/saved.h"
#include "commands/session.h"

typedef enum SavedStatus {
    SAVED_PENDING,
    SAVED_APPLIED,
    SAVED_FAILED,
    SAVED_REMOVED,
} SavedStatus;

typedef struct SavedRow {
    const char *file;
    int line; /* 0 if it has none. */
    const char *kind, *name;
    SavedStatus status;
    const char *error, *query_id;
    int64_t applied_us; /* 0 if it never was. */
} SavedRow;

typedef struct SavedReport {
    Arena arena;
    List(SavedRow) rows;
} SavedReport;

/* Copies the row's texts. */
void saved_report_add(SavedReport *report, SavedRow row);
/* Thread: any. */
void saved_report_publish_take(struct SavedQueries *saved, SavedReport *report);
