/* The one interface to everything that holds topics of partitioned records.
 *
 * A position is a place between records in a partition, and only grows. The record after it has
 * that offset or a higher one. The runtime keeps all positions; a store keeps none for readers.
 * It asks where the partitions end, cuts the range it has not read into chunks, and has the
 * workers read those side by side. */
#pragma once

#include "base/error.h"
#include "base/mailbox.h"
#include "base/properties.h"
#include "formats/record.h"
#include "state/row_fetch.h"

#include <stdatomic.h>

#define GUARANTEE_PROPERTY "delivery.guarantee"
#define NO_WATERMARK INT64_MIN
#define WRITER_ID_SIZE 37 /* A query's id as text. */

typedef struct RemoteClass RemoteClass;
typedef struct StoreClass StoreClass;

/* Each kind of store and topic begins with these. */
typedef struct Store {
    const StoreClass *class;
} Store;

/* Which records a store may drop: those that a later one of the same key has replaced. */
typedef enum Compaction {
    COMPACT_NOTHING,
    COMPACT_VERSIONS,
    COMPACT_DELETES, /* And then the tombstones. */
} Compaction;

typedef struct Topic {
    Store *store;
    char *name;
    /* In a store with transactions: what `freeze` gives from the last commit to this topic on. Set
     * before that commit is acknowledged. */
    _Atomic uint64_t frozen_number;
    _Atomic Compaction compaction; /* The runtime's to set. */
} Topic;

/* Lives longer than every store. */
typedef struct StoreEnvironment {
    const char *data_dir;
    const char *files_dir; /* NULL if the operator named none. */
    const char
        *folder_id;     /* A UUID that the data folder got at its first start; copies share it. */
    Callback on_append; /* Run, on any thread, after records have become readable. */
    const atomic_bool *stopping; /* The server is, so waits are to be cut short. May be NULL. */
} StoreEnvironment;

typedef struct StoreSpec {
    int64_t id; /* Never used again for another store; 0 if it is only being tried. */
    const char *name;
    const Properties *properties; /* With secrets in the clear. */
} StoreSpec;

typedef struct TopicSpec {
    int64_t id; /* Never used again for another topic. */
    const char *name;
    const Properties *properties;
    int64_t created_us;
} TopicSpec;

typedef struct Partition {
    const char *name;     /* The same after a restart, which its index need not be. */
    uint64_t incarnation; /* Changes if the partition is replaced, which voids its positions. */
    int64_t start, end;
    /* Beyond `end`, a file's last record that may be unfinished. Bounded reads take it. */
    int64_t pending;
    int64_t compacted_end; /* The records before it are a state of the topic only all together. */
} Partition;

/* A topic at one instant. The ends split no transaction. While the topic is open, partitions keep
 * their index, and new ones come last. */
typedef struct Extent {
    Partition *partitions;
    int count;
    int64_t watermark_us;      /* The last that a writer gave, or NO_WATERMARK. */
    uint64_t compacted_commit; /* The state at any earlier commit is gone. */
} Extent;

typedef struct Chunk {
    int partition;
    int64_t from, to;
    size_t size; /* Roughly, in bytes. */
} Chunk;

/* Enough of a record to know it again. A digest of 0 is none. */
typedef struct Landmark {
    int64_t offset, digest;
} Landmark;

/* When a store took the records from an offset on. */
typedef struct Receipt {
    int64_t offset, at_us;
} Receipt;

typedef List(Receipt) Receipts;

typedef struct ChunkRecords {
    Record *records;
    size_t count;
    /* The last watermark that a writer gave with no record past this chunk, or NO_WATERMARK. */
    int64_t watermark_us;
    bool all_watermarked;  /* Every record came from a writer that gave a watermark. */
    Slice file_header;     /* What their file begins with (formats/framing.h), or empty. */
    bool stamped_by_store; /* Their timestamps are of when it took them, not the writer's. */
    Landmark last;         /* Only a remote store or a file gives it. */
    Receipts receipts;     /* In order. Only the local log gives any. */
} ChunkRecords;

typedef struct AppendPart {
    Topic *topic;
    Slice records; /* Packed. May be empty, to pass on a watermark. */
} AppendPart;

/* What a writer asks of a store that offers a choice. The stronger is the greater. */
typedef enum Guarantee {
    GUARANTEE_AT_LEAST_ONCE = -1, /* Neither atomic nor marked. */
    GUARANTEE_UNSTATED,
    GUARANTEE_EXACTLY_ONCE,
} Guarantee;

/* One atomic write to topics of one store. The store borrows it, and the topics, until `done`. */
typedef struct Append {
    const AppendPart *parts; /* Each to another topic. */
    int part_count;
    /* The marker, for exactly-once output; `writer` is empty for a client's write. A part whose
     * topic already has this writer's checkpoint, or a later one, succeeds without effect. */
    char writer[WRITER_ID_SIZE];
    uint64_t checkpoint;
    int64_t watermark_us; /* Holds after these records; or NO_WATERMARK. */
    /* Runs once, on any thread, when the records are durable and readable or the write has
     * failed (`err` is not NULL). Then it had no effect, unless it is a writer's, which may be sent
     * again, or the error is SQLSTATE_OUTCOME_UNKNOWN. */
    void (*done)(struct Append *append, const Error *err);
    void *context;
    Guarantee guarantee;
    /* A copy of the data folder makes checkpoints of the same numbers, and these tell them apart:
     * when this one was made, and the last one before it that had records for these topics. */
    int64_t checkpoint_at_us;
    uint64_t previous_checkpoint;
} Append;

/* A topic as its store has it, whether or not a relation reads it. */
typedef struct Entity {
    const char *name;
    bool is_leaf;
    int partitions, replicas;
    Properties settings;
} Entity;

typedef List(Entity) EntityList;

/* For a store whose topics exist apart from the catalog. These may wait for the network, though
 * never for long. A missing topic is SQLSTATE_UNDEFINED_TOPIC. The properties are those of
 * `topic_properties`. Any may be NULL. Thread: any but loop, catalog and worker. */
typedef struct EntityClass {
    /* Reaches the store, and logs in. */
    bool (*check)(Store *store, Error *err);
    /* Fills in only names and `is_leaf`. `parent` may be NULL. */
    bool (*list)(Store *store, const char *parent, Arena *arena, EntityList *out, Error *err);
    bool (*describe)(Store *store, const char *name, Arena *arena, Entity *out, Error *err);
    /* With `may_exist`, a topic that is there must only agree with the properties. */
    bool (*create)(Store *store, const char *name, const Properties *properties, bool may_exist,
                   Error *err);
    bool (*update)(Store *store, const char *name, const Properties *properties, Error *err);
    bool (*drop)(Store *store, const char *name, Error *err);
} EntityClass;

typedef struct TableShape {
    const Column *columns;
    int column_count;
    bool keyed; /* With no key columns, it has at most one row. */
    const int *key_columns;
    int key_count;
} TableShape;

typedef struct TableRequest {
    const char *name;
    const char *database; /* What the store's must be called. May be NULL. */
    TableShape shape;
    bool is_for_query; /* One is about to write to it. */
} TableRequest;

/* For a database, whose topics are tables. They take the records of formats/table_rows.h, and are
 * looked up rather than read. */
typedef struct TableClass {
    /* These two wait, and fail, as an EntityClass does. Thread: any but loop, catalog and worker.
     */
    bool (*describe)(Store *store, const char *name, Arena *arena, TableShape *out, Error *err);
    /* Creates the table, or checks that the one which is there has the columns. */
    bool (*ensure)(Store *store, const TableRequest *request, bool *created, Error *err);
    /* Never blocks. It holds the fetch until it is done, and not the topic. Thread: any. */
    void (*fetch)(Topic *topic, RowFetch *fetch);
} TableClass;

struct StoreClass {
    const char *name; /* As in 'type' = ..., in upper case. */
    const PropertySpec *store_properties, *topic_properties;
    const PropertySpec *writing_properties; /* Of a relation, or a query into one. May be NULL. */
    bool owns_topics;      /* Its topics live in the data folder, and outlast their relations. */
    bool keeps_tombstones; /* It can take a result that deletes. */
    bool discards;         /* A writer need not encode, or even keep, its records. */
    bool holds_files;      /* A topic's FRAMING_PROPERTY says how its records lie in them. */
    bool is_remote;        /* It is across a network, which only its own threads wait for. */
    const RemoteClass *remote;   /* How such a store is read: see remote.h. */
    const EntityClass *entities; /* NULL if the catalog knows all its topics. */
    const TableClass *tables;    /* NULL unless it is a database. */
    /* How often followers call `extent`, if records can appear without `on_append`; else 0. */
    int64_t poll_interval_us;

    /* Checks the properties' meaning, and leaves no trace but for recovery.
     * Thread: catalog; for one that is only being tried, any but loop. */
    Store *(*open)(const StoreEnvironment *environment, const StoreSpec *spec, Error *err);
    /* Whether it would connect by TLS; secrets may be masked. NULL unless remote. Thread: any. */
    bool (*uses_tls)(const Properties *properties);
    /* Takes new properties while its topics stay open. May be NULL. Thread: catalog. */
    bool (*update)(Store *store, const Properties *properties, Error *err);
    /* Its topics are closed, and so no append is under way. Thread: any. */
    void (*close)(Store *store);
    /* Recovers the topic. An owned one that is missing is created. Thread: catalog. */
    Topic *(*open_topic)(Store *store, const TopicSpec *spec, Error *err);
    /* Takes what UPDATE ENTITY may have changed. May be NULL. Thread: catalog. */
    void (*update_topic)(Topic *topic, const Properties *properties);
    /* Nothing is using the topic. Thread: any, except inside `done`. */
    void (*close_topic)(Topic *topic);
    /* If owns_topics: deletes the data of every topic that is neither listed nor open.
     * Thread: catalog. */
    bool (*prune)(Store *store, const int64_t *kept_ids, size_t count, Error *err);

    /* Reading; all NULL for a store that cannot be read. Thread: any but loop. */
    bool (*extent)(Topic *topic, Arena *arena, Extent *out, Error *err);
    /* A chunk of about `size` bytes that starts at `from` and ends after it, at most at `until`. */
    bool (*chunk)(Topic *topic, int partition, int64_t from, int64_t until, size_t size, Chunk *out,
                  Error *err);
    /* Transactions; all NULL for a store without. Commits are numbered across its topics, and
     * `positions` has one for each partition. Raises *commit to the last that a position has begun.
     */
    bool (*commit_at)(Topic *topic, const int64_t *positions, uint64_t *commit, Error *err);
    /* Moves positions forward, past the records of this commit and of all before it. */
    bool (*pass_commit)(Topic *topic, uint64_t commit, int64_t *positions, Error *err);
    /* Between these two no commit becomes readable, so the extents taken are of one instant. The
     * number changes whenever any of them does. */
    uint64_t (*freeze)(Store *store);
    void (*thaw)(Store *store);
    /* The records live in the arena. */
    bool (*read)(Topic *topic, const Chunk *chunk, Arena *arena, ChunkRecords *out, Error *err);
    /* False if other bytes than a reader last read now lie before its position. May be NULL. */
    bool (*still_holds)(Topic *topic, int partition, Landmark last_read, int64_t position);
    /* The position of the first record stamped at or after the time, else the end. */
    bool (*seek)(Topic *topic, int partition, int64_t timestamp_us, int64_t *out, Error *err);
    /* Says where a record is in words that help, such as a file's line. May be slow, or NULL. */
    const char *(*locate)(Topic *topic, int partition, int64_t offset, Arena *arena);

    /* Never blocks. Records with a key go to the partition that Kafka's Java client would choose;
     * the others of one append stay together. NULL if the store cannot be written. Thread: any. */
    void (*append)(Store *store, Append *append);
    /* Lets retention or compaction drop what lies before these positions, one per partition; NULL
     * if no query holds any. Called about once a second; NULL without retention. Thread: any but
     * loop. */
    void (*trim)(Topic *topic, const int64_t *needed_from, int64_t now_us);
};

extern const StoreClass *const store_classes[]; /* Ends with NULL. */

/* Ignores case. Types that exist elsewhere but not here are "not supported". Thread: any. */
MUST_CHECK const StoreClass *store_class_find(const char *name, Error *err);

extern const char *const guarantee_names[];

/* From checked properties. Thread: any. */
Guarantee guarantee_of(const Properties *properties, Guarantee fallback);
