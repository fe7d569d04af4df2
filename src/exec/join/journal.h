/* Bags that mix the rows of all keys, one for each key group and period. Keeping a row then costs
 * no look-up, but finding one costs a pass over the bag. That suits a side of an interval join
 * whose partners come a window at a time. The bags are BAG_APPENDS, without notes. Thread: worker.
 */
#pragma once

#include "exec/join/pairing.h"

/* The arrivals that concern one bag. */
typedef struct JournalFile {
    int64_t period;
    BagName name;
    List(Arrival *) arrivals;
} JournalFile;

/* Sorts one key group's arrivals by period. Start from `(Filing){{.arena = scratch}}`. */
typedef struct Filing {
    KeyMap by_period;
    List(JournalFile *) files;
    JournalFile *latest[2];
} Filing;

/* An arrival may be filed under two periods, which `which` tells apart. */
void journal_file(Filing *filing, int which, int64_t period, Arrival *arrival);
/* Gives whether the bag was empty. */
bool journal_append(Bags *bags, Lane *lane, const JournalFile *file);
/* Proposes each arrival with the bag's rows that have its key, and whose times are from `lower_us`
 * to `upper_us` after its own. */
MUST_CHECK bool journal_probe(const Bags *bags, Pairing *pairing, const JournalFile *file,
                              int64_t lower_us, int64_t upper_us, Error *err);
