/* A pool's parcels, in order: which rows go out next, and how many parcels are ready. Parcels
 * become ready in order, whichever process answers first. A zeroed backlog is empty.
 * Thread: a pool's. */
#pragma once

#include "runtime/processors/parcel.h"

typedef List(Portion *) Portions;

typedef struct Backlog {
    bool needs_state;
    Parcel *oldest, *newest; /* Of those with rows to settle. */
    Parcel *uncut;
    Portions stack; /* Cut and waiting. The last goes first. */

    size_t passed, ready;   /* Counts of parcels. */
    int64_t unsettled_rows; /* Waiting, or with a process. */
    int64_t waiting_rows;
} Backlog;

void backlog_deinit(Backlog *backlog);
void backlog_add(Backlog *backlog, Parcel *parcel);
/* The portion that is to go next, or NULL. If one has to be cut, it has at most this many rows. */
Portion *backlog_peek(Backlog *backlog, uint32_t most_rows);
/* Takes the one that was peeked at. */
void backlog_pop(Backlog *backlog);
/* These go next, in this order, and are answered anew. */
void backlog_put_back(Backlog *backlog, const Portions *portions);
/* Its outcome is final. The caller must let go of it. */
void backlog_settle(Backlog *backlog, const Portion *portion);
