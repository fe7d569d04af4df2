/* Bags that mix the rows of all keys. Keeping a row then costs no look-up, but finding one costs a
 * pass over the bag. That suits a side of an interval join whose partners come a window at a time.
 * The bags are BAG_APPENDS, without notes. Thread: worker. */
#pragma once

#include "exec/join/pairing.h"

typedef List(Arrival *) Seekers;

/* Gives whether the bag was empty. */
bool journal_append(Bags *bags, Lane *lane, BagName name, const Seekers *arrivals);
/* Proposes each arrival with the bag's rows that have its key, and whose times are from `lower_us`
 * to `upper_us` after its own. */
MUST_CHECK bool journal_probe(const Bags *bags, Pairing *pairing, BagName name,
                              const Seekers *arrivals, int64_t lower_us, int64_t upper_us,
                              Error *err);
