/* The runtime's own side of topics.h. */
#pragma once

#include "runtime/engine.h"
#include "runtime/topics.h"

typedef struct OpenStore OpenStore;

struct OpenTopic {
    int64_t id;
    Topic *topic;
    Topics *owner;
    OpenStore *store;
    size_t references; /* Under the registry's lock. */
    atomic_bool dropped;

    /* The stepper's. One extent serves every reader, which puts those that keep up on one cut. */
    Extent extent;
    Arena extent_arena;
    uint64_t extent_number; /* Counts those that were fetched. */
    uint64_t extent_appends;
    int64_t extent_expires_us;
    int reader_count;
    int64_t *needed_from; /* For the next trim. */
};

Topics *topics_create(Runtime *runtime);
/* Every handle has been released. Thread: any. */
void topics_destroy(Topics *topics);
/* Opens the catalog's new topics, and marks those that are gone as dropped. Thread: catalog. */
void topics_sync(Topics *topics);
/* Deletes the data of dropped topics that nobody holds. Thread: catalog. */
void topics_prune(Topics *topics);
/* Thread: any. */
MUST_CHECK OpenTopic *topics_acquire_id(Topics *topics, int64_t id, Error *err);

/* Fetches a new `extent` if the topic may have changed, or with `force` in any case. */
MUST_CHECK bool open_topic_refresh(OpenTopic *open, bool force, Error *err);
/* Keeps the next topics_tend() from trimming past a position; a partition of -1 means all. */
void open_topic_hold(OpenTopic *open, int partition, int64_t position);
/* About once a second: applies retention, and retries what could not be opened or deleted. */
void topics_tend(Topics *topics);
