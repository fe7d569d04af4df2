/* Whether a job's inputs are on one cut: that all the views which it reads, and its own scans, have
 * taken in the same records of each topic that they share, and the same local transactions. They
 * are whenever all keep up. While they are not, a reader holds back its changes, and a snapshot
 * waits. */
#pragma once

#include "runtime/input.h"

typedef enum Commonality {
    CUT_IS_COMMON,
    CUT_IS_COMING,
    CUT_IS_BLOCKED, /* A query that has been halted is in the way. */
} Commonality;

/* `starting` is for a client whose scans are about to begin. It will read to this round's cut, and
 * bears with a halted view that shares no topic with the rest. *blocker may be set. */
Commonality inputs_commonality(const Input *inputs, size_t count, bool starting,
                               const Query **blocker);
