/* The LOCAL store's state in memory, shared by the files of this folder.
 *
 * Once a topic is open, only the store's writer thread changes it. What readers see is changed
 * under the store's lock, after it is durable; the lock is never held over a system call. */
#pragma once

#include "base/file.h"
#include "state/inspection.h"
#include "stores/log/decisions.h"
#include "stores/log/frame.h"

#define LOG_FOLDER "%s/log" /* In the data folder. */
#define RECENT_FRAMES 16

typedef struct LogTopic LogTopic;
typedef struct Piece Piece;
typedef struct Rewrite Rewrite;

/* Stored as it is in the index file of a full segment. */
typedef struct Segment {
    int64_t number;
    uint64_t salt;
    int64_t start, end;                      /* Offsets. */
    int64_t size;                            /* To the end of the last frame. */
    int64_t first_append_us, last_append_us; /* 0 while it has no frame. */
    int64_t start_watermark_us;              /* The last given before the record at `start`. */
    uint64_t compacted_commit;               /* The last that it stands for; 0 unless compacted. */
} Segment;

/* A frame that has records. The first such frame of each segment has an entry. */
typedef struct IndexEntry {
    int64_t offset, position;
    uint64_t sequence;
    int64_t max_timestamp_us; /* From here to the next entry. */
} IndexEntry;

typedef struct FramePlace {
    int64_t offset, position;
} FramePlace;

typedef List(FrameHeader) FrameList;
typedef List(Marker) MarkerList;
typedef List(int64_t) NumberList;

typedef struct LogPartition {
    LogTopic *topic;
    char name[12];
    int64_t start;
    List(Segment) segments; /* Never empty. The last is the tail. */
    List(IndexEntry) index;
    /* A ring of the tail's last frames with records, so that followers read only what is new. */
    FramePlace recent[RECENT_FRAMES];
    size_t recent_count;
    int64_t bytes; /* In all segments. */
    int64_t watermark_us;
    uint64_t watermark_sequence;

    /* The writer's own. */
    File *file;        /* The tail, or NULL. */
    int64_t allocated; /* The tail's length on disk. */
    bool needs_cut;    /* A failed write may have left bytes after the last frame. */
    bool needs_roll;   /* A failed roll may have left the next segment in place. */
    List(Piece) pieces;
    FrameList unpublished;

    /* Those of whoever trims. */
    Rewrite *rewrite;       /* A compaction that is under way, or waits to be put in place. */
    int64_t surveyed_bytes; /* What the last one left, or found not worth rewriting. */
} LogPartition;

struct LogTopic {
    Topic base;
    int64_t id;
    char *folder;
    _Atomic int64_t segment_bytes;
    _Atomic int64_t retention_us, retention_bytes; /* Negative to keep everything. */
    LogPartition *partitions;
    int partition_count;
    atomic_bool closing;
    Inspection *inspection; /* If set, its files are only being verified. */

    /* The writer's own. */
    MarkerList markers;
    MarkerList staged_markers; /* Those of the group being committed. */
    int next_keyless;
    int64_t time_us; /* Of its last commit; 0 until this run has made one. */
};

typedef List(Append *) AppendList;

typedef struct LogStore {
    Store base;
    const StoreEnvironment *environment;
    char *folder;
    Decisions *decisions;
    Mailbox *writer, *compactor;

    pthread_mutex_t publishing; /* Taken before `lock`. */
    uint64_t publications;

    pthread_mutex_t lock;
    AppendList queued;
    List(int64_t) open_ids;

    /* The writer's own. */
    List(LogPartition *) open_tails; /* Oldest first. */
} LogStore;

static inline LogStore *log_store_of(const LogPartition *partition)
{
    return (LogStore *)partition->topic->base.store;
}

static inline Segment *log_tail(const LogPartition *partition)
{
    return &partition->segments.items[partition->segments.count - 1];
}

/* log_store.c. A topic with no segments yet, and its end. */
LogTopic *log_create_topic(LogStore *store, const TopicSpec *spec);
void log_destroy_topic(void *context);

/* partition.c: the bookkeeping that writing and recovery share. */

/* `kind` is "log" or "index". The caller frees the path. */
char *log_segment_path(const LogPartition *partition, int64_t number, const char *kind);
/* Makes a new, empty tail of the segment with this header. */
void log_note_segment(LogPartition *partition, int64_t number, const SegmentHeader *header);
/* Adds `unpublished`, which is whole commits, to the tail. */
void log_publish_frames(LogPartition *partition);
void log_note_marker(MarkerList *markers, const Marker *marker);
bool log_has_marker(const MarkerList *markers, const Marker *marker);
/* How many index entries have a lower offset. */
size_t log_entries_before(const LogPartition *partition, int64_t offset);
/* Removes the files of the segments before this one, oldest first. */
MUST_CHECK bool log_remove_before(const LogPartition *partition, int64_t number, Error *err);
bool log_corrupt(const char *path, int64_t position, Error *err);

/* tail.c: the files being written. Thread: the writer, or catalog for a topic not yet open. */

/* Gives a new segment's header its identity. */
MUST_CHECK bool log_begin_header(const LogPartition *partition, SegmentHeader *header, Error *err);
/* The index file only spares recovery a scan, so failing to write it is no error. */
void log_save_index(const LogPartition *partition, const Segment *segment);
MUST_CHECK bool log_create_segment(LogPartition *partition, int64_t number, int64_t start,
                                   Error *err);
/* Ends the tail and begins the next segment. */
MUST_CHECK bool log_roll(LogPartition *partition, Error *err);
/* Readies `file` for frames, rolling a full tail. */
MUST_CHECK bool log_prepare_tail(LogPartition *partition, Error *err);
/* Makes durable what was written from the end of the published frames up to `end`. */
MUST_CHECK bool log_sync_tail(LogPartition *partition, int64_t end, Error *err);
void log_seal_tail(LogPartition *partition);
/* Durably removes all after the published frames. */
MUST_CHECK bool log_cut_tail(LogPartition *partition, Error *err);
void log_close_tail(LogPartition *partition);

/* recover.c. Loads the topic's partitions, or creates them. Thread: catalog. */
MUST_CHECK bool log_recover(LogTopic *topic, Error *err);
/* Its steps, for an inspection too. The first gives each partition's segment numbers, in order. */
MUST_CHECK NumberList *log_list_segments(const LogTopic *topic, Arena *arena, Error *err);
MUST_CHECK bool log_scan_segment(LogPartition *partition, int64_t number, bool is_tail, Error *err);
/* False if the index file is missing or damaged, in which case a scan gives the same. */
bool log_load_index(LogPartition *partition, int64_t number);
bool log_refuse_gap(const LogPartition *partition, int64_t offset, Error *err);

/* compact.c. Takes a partition's compaction one move further. Thread: whoever trims. */
void log_compact(LogPartition *partition, int64_t needed_from);
/* Gives up one that the compactor has finished with. Thread: any. */
void log_drop_rewrite(LogPartition *partition);

/* The methods of StoreClass, in commit.c, retention.c and read.c. */
void log_append(Store *store, Append *append);
void log_trim(Topic *topic, const int64_t *needed_from, int64_t now_us);
bool log_extent(Topic *topic, Arena *arena, Extent *out, Error *err);
bool log_chunk(Topic *topic, int partition, int64_t from, int64_t until, size_t size, Chunk *out,
               Error *err);
bool log_commit_at(Topic *base, const int64_t *positions, uint64_t *commit, Error *err);
bool log_pass_commit(Topic *base, uint64_t commit, int64_t *positions, Error *err);
bool log_read(Topic *topic, const Chunk *chunk, Arena *arena, ChunkRecords *out, Error *err);
bool log_seek(Topic *topic, int partition, int64_t timestamp_us, int64_t *out, Error *err);
