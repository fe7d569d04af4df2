/* One reader's place in a topic: a position and an event-time clock for each partition. */
#pragma once

#include "exec/dataflow.h"
#include "runtime/open_topic.h"

#include <jansson.h>

typedef struct SourcePartition {
    char *name;
    int64_t incarnation;
    int64_t
        is_vacant; /* Its file has gone with nothing left to read, so another may take the name. */
    int64_t position;
    int64_t limit; /* Where a bounded source ends; else INT64_MAX. */
    int64_t end, pending;
    int64_t ready; /* In a remote store: how far it can read in this round. */
    Landmark last_read;
    int64_t saving, committed; /* The position in the checkpoint being written, and in the last. */

    int64_t highest_us; /* Of the event times, apart from a lone one far in the future. */
    int64_t suspect_us; /* That lone one. */
    int64_t own_us;     /* The highest that no writer's watermark accounts for. */
    int64_t carried_us; /* The last watermark that a writer gave. */
    int64_t pace_us;    /* How far the last chunk moved event time. */
    int64_t quiet_since_us, passed_at_us; /* Steady times; the second is 0 until others pass it. */
} SourcePartition;

typedef List(SourcePartition) SourcePartitionList;

/* Whether the watermarks that writers give speak of the time that this source reads by. */
typedef enum Trust {
    TRUST_UNKNOWN,
    TRUST_WRITERS,
    TRUST_NOBODY,
} Trust;

typedef struct Source {
    SourcePartitionList partitions; /* By the topic's indexes. */
    SourcePartitionList unseen;     /* Saved, but not in the topic's extent so far. By name. */
    int64_t watermark_us;
    int64_t trust;
    /* The commit that it has read a part of, and reads to its end next; else 0. Time stands still
     * meanwhile, so that where steps happen to divide a transaction makes none of its rows late. */
    int64_t open_commit;
    /* In a replay: the source whose past it reads again. Its limits and time end there. */
    const struct Source *replayed;

    SourceOptions options;
    OpenTopic *topic; /* NULL until attached. */
    uint64_t extent_number;

    /* In a remote store. The times are steady. */
    int64_t wanted_us; /* It waits for an extent that knows of this time. */
    Lease *lease;
    int64_t announced_us, announced_sum; /* Of the committed positions. */
} Source;

/* Where the options say to start and end in a topic of this extent. Thread: any but loop. */
MUST_CHECK json_t *source_fix_bounds(Topic *topic, const Extent *extent,
                                     const SourceOptions *options, Error *err);
/* For a remote topic: whether its store now has what that needs, as of a steady time. If not, it is
 * asked. Thread: any. */
bool source_learn_bounds(Topic *topic, const SourceOptions *options, int64_t since_us);
/* From bounds or a checkpoint. */
Source *source_create(const json_t *saved);
/* One that reads from `beginning` to where `saved` is, which it borrows. Neither is attached. */
Source *source_create_replay(const Source *beginning, const Source *saved);
/* Accepts NULL. */
void source_destroy(Source *source);
json_t *source_save(Source *source);
/* The checkpoint of the last source_save() is durable. */
void source_note_commit(Source *source);

void source_attach_take(Source *source, OpenTopic *topic);
void source_detach(Source *source);
/* It is not current until its topic's store has been asked again. */
void source_want_extent(Source *source);
/* Takes in the round's extent. Fails if records that it has yet to read are gone. */
MUST_CHECK bool source_refresh(Source *source, Error *err);

static inline bool source_awaits_extent(const Source *source)
{
    return !open_topic_knows(source->topic, source->wanted_us);
}

/* Whether it knows where its partitions end in this round. */
static inline bool source_is_current(const Source *source)
{
    return source->topic != NULL && !source_awaits_extent(source) &&
           source->extent_number == source->topic->extent_number;
}

/* Whether its topic is in the local store, whose transactions span topics. */
static inline bool source_is_local(const Source *source)
{
    return source->topic != NULL && source->topic->topic->store->class->owns_topics;
}

static inline bool source_is_remote(const Source *source)
{
    return source->topic != NULL && open_topic_remote(source->topic) != NULL;
}

/* How far there are records for it. */
static inline int64_t source_partition_goal(const SourcePartition *partition)
{
    return partition->limit != INT64_MAX ? partition->limit : partition->end;
}

/* How far those can be read without waiting. */
static inline int64_t source_partition_ready(const Source *source, size_t index)
{
    return source_is_remote(source) ? source->partitions.items[index].ready : INT64_MAX;
}

int64_t source_lag(const Source *source);
bool source_has_ended(const Source *source);
bool source_has_replayed(const Source *source);
/* Whether one cut would serve both. */
bool source_is_level_with(const Source *source, const Source *other);
/* For each partition. */
int64_t *source_positions(const Source *source, Arena *arena);
int64_t *source_goals(const Source *source, Arena *arena);
/* Whether it has read as far as these positions, which are for its first `count` partitions. */
bool source_has_reached(const Source *source, const int64_t *positions, size_t count);

/* For source.c and source_follow.c. */

/* One that has read nothing. */
SourcePartition source_partition_create(const Partition *found, int64_t limit);
/* The part of source_refresh() for a store that is not remote. */
MUST_CHECK bool source_follow_partitions(Source *source, Error *err);
