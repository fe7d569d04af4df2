/* The runtime's own side of topics.h. */
#pragma once

#include "runtime/engine.h"
#include "runtime/stores.h"
#include "runtime/topics.h"
#include "stores/remote.h"

struct OpenTopic {
    int64_t id;
    Topic *topic;
    Runtime *runtime;
    Topics *owner;
    OpenStore *store;
    size_t references; /* Under the registry's lock. */
    atomic_bool dropped;

    /* The stepper's. One extent serves every reader, which puts those that keep up on one cut. */
    Extent extent;
    Arena extent_arena;
    uint64_t extent_number; /* Counts those that were fetched. */
    Error *extent_failure;  /* Why the last try failed; else NULL. */
    int64_t extent_expires_us;
    bool extent_wanted; /* Its readers wait for the next round's, which will be fetched anew. */
    News news;          /* In a remote store, which instead takes its time: as of the extent. */
    int reader_count;
    int64_t *needed_from; /* For the next trim. */
};

Topics *topics_create(Runtime *runtime);
/* Every handle has been released. Thread: any. */
void topics_destroy(Topics *topics);
/* Opens the catalog's new topics, and those that could not be opened before. Thread: catalog. */
void topics_open_new(Topics *topics);
/* Marks the topics that are gone as dropped, and deletes the data of those that nobody holds.
 * Thread: catalog. */
void topics_prune(Topics *topics);
/* Thread: any. */
MUST_CHECK OpenTopic *topics_acquire_id(Topics *topics, int64_t id, Error *err);

static inline bool topics_refuse_dropped(Error *err)
{
    return error_set(err, SQLSTATE_UNDEFINED_TOPIC, "the topic has been dropped");
}

/* Counts a reader, for whom each round then brings the extent up to date. Takes the handle. */
void open_topic_watch_take(OpenTopic *open);
void open_topic_unwatch(OpenTopic *open);
/* Has the store asked for the extent, whether or not it is due. Returns the steady time. */
int64_t open_topic_want_extent(OpenTopic *open);

/* NULL unless its store is remote. */
static inline const RemoteClass *open_topic_remote(const OpenTopic *open)
{
    return open->topic->store->class->remote;
}

/* Whether the extent, or its failure, answers a want of this time. */
static inline bool open_topic_knows(const OpenTopic *open, int64_t wanted_us)
{
    return open_topic_remote(open) != NULL ? open->news.known_us >= wanted_us
                                           : !open->extent_wanted;
}

void open_topic_fetch_extent(OpenTopic *open);
/* At the start of each round. The local topics' extents are all of one instant, and none changes
 * during the round, so all queries that keep up are on one cut. */
void topics_take_cut(Runtime *runtime);

/* Keeps the next topics_tend() from trimming past a position; a partition of -1 means all. */
void open_topic_hold(OpenTopic *open, int partition, int64_t position);
/* About once a second: applies retention, and retries what could not be opened or deleted. */
void topics_tend(Topics *topics);
