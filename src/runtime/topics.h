/* The open topics, by their ids in the catalog. */
#pragma once

#include "catalog/snapshot.h"
#include "formats/writer.h"
#include "stores/store.h"

typedef struct Runtime Runtime;

/* A counted handle. It stays usable after its topic is dropped, though nobody will read it. */
typedef struct OpenTopic OpenTopic;
typedef List(OpenTopic *) OpenTopicList;

/* Fails if the topic has been dropped, or could not be opened. Thread: any. */
MUST_CHECK OpenTopic *topics_acquire(Runtime *runtime, const TopicEntry *entry, Error *err);
/* Opens a topic apart from the catalog, which need not have it, in a store that does not own its
 * topics. It has an id of its own until the last handle is released. Thread: catalog. */
MUST_CHECK OpenTopic *topics_open_unlisted(Runtime *runtime, TopicEntry entry, Error *err);
/* Accepts NULL. Thread: any, except inside an append's `done`. */
void topics_release(OpenTopic *open);
Topic *topics_topic(const OpenTopic *open);
int64_t topics_id(const OpenTopic *open);
/* Starts to look up rows of a remote table. Thread: any. */
MUST_CHECK bool topics_fetch(Runtime *runtime, const Relation *table, RowFetch *fetch, Error *err);

/* Tries what a CREATE is about to store, and leaves nothing behind. Thread: catalog. */
MUST_CHECK bool topics_check_topic(Runtime *runtime, const StoreEntry *store, const char *name,
                                   const Properties *properties, Error *err);

/* How a relation's records are written. The layout borrows from it, and from the key, which a plan
 * or keys_resolve() gives. `runtime` is needed only to read. Thread: any. */
MUST_CHECK bool topics_layout(Runtime *runtime, const Relation *relation, const RecordKey *key,
                              Arena *arena, RecordLayout *out, Error *err);
