/* What the readers of a KAFKA store share with its two threads.
 *
 * The surveyor asks the brokers where partitions start and end. The fetcher fills each partition's
 * cache ahead of the readers that hold a lease. One lock guards all of this, and nobody holds it
 * while calling librdkafka. */
#pragma once

#include "base/clock.h"
#include "stores/kafka/source/cache.h"
#include "stores/kafka/source/source.h"

#include <stdatomic.h>

/* How long a lease, or a wish for fresh extents, lasts. The stepper renews both every second. */
#define LAPSE_US (3 * US_PER_SECOND)

typedef struct SourceTopic SourceTopic;

typedef struct PartitionState {
    char *name;
    int64_t start, end; /* The end is the last stable offset. */
    bool exists;        /* A topic that was made anew may have fewer partitions. */
    Cache cache;
    Error *fault; /* Why the record at `fault_position` could not be fetched; else NULL. */
    int64_t fault_position, fault_us;
} PartitionState;

typedef struct Seek {
    int64_t timestamp_us;
    int64_t wanted_us, known_us;
    List(int64_t) positions;
} Seek;

typedef struct LeasedPlace {
    Place place;
    bool is_checked;   /* Its last record has been seen to be the same, or to be gone. */
    int64_t frontier;  /* The first position ahead of it that the cache lacks. */
    int64_t served_us; /* When a consumer was last fetching from there. */
} LeasedPlace;

struct Lease {
    SourceTopic *topic;
    List(LeasedPlace) places; /* Empty once it has lapsed. */
    int64_t began_us, renewed_us;
};

/* One for each name, as a consumer can read a partition at only one place. */
struct SourceTopic {
    KafkaSource *source;
    char *name;
    size_t references; /* Those who have it open, and the threads that work on it. */

    List(PartitionState) partitions; /* Empty until the first survey. */
    Error *failure;
    News news;
    int64_t followed_us, wanted_us;
    List(Seek) seeks;
    List(Lease *) leases;
    bool needs_schedule, was_leased;
    bool keeps_headers; /* librdkafka allocates for each record just to say that it has none. */

    /* Any sign that the log may not be the one that was fetched from raises `doubts`. Fetching then
     * waits until the caches have been dropped, and the topic has been surveyed again. */
    uint64_t doubts, doubts_dropped, doubts_surveyed;
};

/* A thread that sleeps until it is woken. */
typedef struct Agent {
    Mailbox *mailbox; /* NULL until the thread has been started. */
    pthread_t thread;
    atomic_bool woken;
} Agent;

typedef struct Announcement {
    char *group;
    rd_kafka_topic_partition_list_t *offsets;
} Announcement;

typedef List(Announcement) AnnouncementList;

struct KafkaSource {
    KafkaStore *store;
    atomic_bool stopping;
    Agent fetcher, surveyor;

    pthread_mutex_t lock;
    List(SourceTopic *) topics;
    size_t allowance; /* Bytes to fetch ahead of a reader in one partition. */
    AnnouncementList announcements;
};

static inline SourceTopic *source_topic_of(const Topic *topic)
{
    return ((const KafkaTopic *)topic)->reading;
}

/* Where the records that a reader needs begin. */
static inline int64_t leased_from(const LeasedPlace *leased)
{
    return leased->is_checked ? leased->place.position : leased->place.last_read.offset;
}

/* source.c */

void agent_wake(Agent *agent);
void agent_sleep(Agent *agent, int64_t deadline_us);
/* Tells the runtime that there is something new. The lock is not held. */
void source_notify(const KafkaSource *source);
/* Under the lock, for these four. */
void source_topic_release(SourceTopic *topic);
void source_topic_doubt(SourceTopic *topic);
void source_topic_reschedule(SourceTopic *topic);
/* NULL if nobody has asked for it. */
Seek *source_topic_find_seek(const SourceTopic *topic, int64_t timestamp_us);

/* leases.c */

bool kafka_lease(Topic *topic, Lease **lease, Place *places, int count, bool with_headers,
                 Error *err);
void kafka_release(Lease *lease);
/* Between rounds, under the lock: ends the leases that have lapsed, and acts on doubts. */
void leases_tend(SourceTopic *topic, int64_t now_us);

/* The threads. Each is given the source, and returns when that is stopping. */
void fetcher_run(void *context);
void surveyor_run(void *context);
