/* Reading from a store across a network, for which the stepper and the workers never wait.
 *
 * Such a store answers `extent`, `seek`, `chunk` and `read` from memory, which its own threads
 * fill. These calls say what is wanted there, and `on_append` runs when more of it has come. All
 * times are steady. Its partitions are named by their indexes, and its offsets may have gaps. */
#pragma once

#include "stores/store.h"

#define NO_SEEK INT64_MIN

typedef struct News {
    uint64_t number; /* Changes whenever the answer of `extent` does. */
    int64_t
        known_us; /* That answer holds all that was written before this time, or is a failure. */
} News;

/* Where a reader stands in one partition. */
typedef struct Place {
    int64_t position;
    int64_t limit; /* Where it will stop; else INT64_MAX. */
    Landmark last_read;

    /* Set by the store. */
    int64_t ready;    /* How far it can read now. */
    bool is_replaced; /* Another record stands where it last read. */
} Place;

/* Keeps what lies ahead of one reader coming. It lapses if it is not renewed for some seconds. */
typedef struct Lease Lease;

struct RemoteClass {
    /* Keeps the extent fresh for some seconds, and voids what leases have granted. Call it before
     * each round. Thread: the stepper. */
    News (*follow)(Topic *topic);
    /* Whether `extent`, and `seek` for this timestamp, know of all that was written before
     * `since_us`, or have a failure to tell. If not, they will in a few seconds. Thread: any. */
    bool (*learn)(Topic *topic, int64_t since_us, int64_t timestamp_us);
    /* Makes or renews a lease, and grants a range of each partition to `chunk` and `read`. Fails
     * if the reader's next record cannot be had. Records may lack their headers unless they are
     * asked for. Thread: the stepper. */
    bool (*lease)(Topic *topic, Lease **lease, Place *places, int count, bool with_headers,
                  Error *err);
    void (*release)(Lease *lease);
    /* Shows a reader's positions to outside monitors, if it can. Thread: any. */
    void (*announce)(Topic *topic, const char *reader, const int64_t *positions, int count);
};
