/* One query's state on disk: files named <prefix>.<generation>, to which each checkpoint appends
 * the entries that changed. The commit record says how much of them counts.
 *
 * Compaction needs no pause and reads nothing. Once the files are twice the size of the state, a
 * new generation begins, and each checkpoint also saves a few key groups whole. When all have been,
 * the older generation is deleted.
 *
 * Call order: state_save_begin, state_save_groups for each frame (they may run side by side),
 * state_save_end; then, on another thread, state_save_write, and after the commit state_save_tidy.
 */
#pragma once

#include "state/frame.h"
#include "state/table.h"

typedef struct StateFiles {
    int64_t generation, length;
    int64_t older_length; /* Of the generation before; 0 unless a compaction is under way. */
    int64_t compacted_groups;
} StateFiles;

typedef struct StateSave {
    StateFiles before, after;
    int whole_from, whole_to; /* The key groups to save whole. */
    Buffer *frames;
    int frame_count;
} StateSave;

/* Thread: worker. */
void state_save_begin(StateSave *save, StateFiles files, const StateTableList *tables,
                      int frame_count);
void state_save_groups(StateSave *save, const StateTableList *tables, int frame);
void state_save_end(StateSave *save);
/* Thread: any but loop. A failed write may be repeated. */
MUST_CHECK bool state_save_write(StateSave *save, const char *prefix, Error *err);
MUST_CHECK bool state_save_tidy(const StateSave *save, const char *prefix, Error *err);
void state_save_deinit(StateSave *save);

/* For the caller to free. */
char *state_files_path(const char *prefix, int64_t generation);
/* Whether the file with this generation holds any of the state. */
bool state_files_need(StateFiles files, int64_t generation);
