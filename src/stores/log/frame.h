/* The stored form of the log. A segment file is a SegmentHeader, the topic's Markers as they stood
 * when it began, and frames. A frame is a FrameHeader and a payload: packed records, then a Marker
 * if FRAME_MARKED. One commit is a run of frames in each partition that it touches, and never spans
 * segments. After the frames of the last segment come a seal and preallocated zeros.
 * A compacted segment is one commit of FRAME_SPARSE frames. Thread: any. */
#pragma once

#include "base/hash.h"
#include "stores/store.h"

#define SEGMENT_MAGIC UINT32_C(0x474f4c4d) /* "MLOG" */
#define SEGMENT_VERSION 1
/* Frames end at the first record past this size, and the index has an entry about this often. */
#define FRAME_SIZE (64 * KIB)
/* Far above any real offset or file size, and far below where their sums overflow. */
#define LOG_NUMBER_LIMIT (INT64_C(1) << 56)
#define SMALLEST_RECORD_SIZE (sizeof(uint32_t) + sizeof(int64_t))

typedef struct SegmentHeader {
    uint64_t checksum; /* Of the rest, with the markers. */
    uint32_t magic, version;
    uint32_t partition_count, marker_count;
    uint64_t salt;
    int64_t start;
    int64_t watermark_us;
    uint64_t watermark_sequence;
} SegmentHeader;

typedef struct Marker {
    char writer[40];
    uint64_t next_checkpoint; /* The lowest that has not been written. */
} Marker;

enum {
    FRAME_LAST = 1,         /* Ends its commit in this partition. */
    FRAME_SPANNING = 2,     /* Its commit spans partitions, and counts only if decided. */
    FRAME_AFTER_SYNC = 4,   /* All before it was durable, so damage there is no torn write. */
    FRAME_SEAL = 8,         /* Only says FRAME_AFTER_SYNC; the next write replaces it. */
    FRAME_WATERMARKED = 16, /* Its writer gave a watermark. */
    FRAME_MARKED = 32,
    FRAME_SPARSE = 64, /* A Receipt comes before each record. */
};

typedef struct FrameHeader {
    uint64_t checksum; /* Of the rest of the header, and where it is. */
    uint64_t payload_checksum;
    uint64_t sequence; /* Of its commit, in the order of the whole store. */
    int64_t appended_us;
    int64_t watermark_us; /* The partition's, after this frame. */
    int64_t max_timestamp_us;
    int64_t skipped; /* Offsets within it that have no record. */
    uint32_t length; /* Of the payload. */
    uint16_t count, flags;
} FrameHeader;

#define BYTES_OF(object) ((Slice){(const char *)&(object), sizeof(object)})

/* The hash of bytes that begin with their own checksum. */
static inline uint64_t checksum_of_rest(Slice bytes)
{
    return hash_bytes((Slice){bytes.data + sizeof(uint64_t), bytes.length - sizeof(uint64_t)});
}

/* The segment's random salt and the position keep a record's contents, or a misplaced block, from
 * passing for a frame. */
static inline uint64_t frame_checksum(const FrameHeader *header, uint64_t salt, int64_t position)
{
    return checksum_of_rest(BYTES_OF(*header)) ^ (salt + (uint64_t)position);
}

static inline int64_t frame_size(const FrameHeader *header)
{
    return (int64_t)sizeof *header + header->length;
}

static inline int64_t frame_span(const FrameHeader *header)
{
    return header->count + header->skipped;
}

static inline bool is_between(int64_t number, int64_t low, int64_t high)
{
    return number >= low && number <= high;
}

/* A right checksum shows only that somebody wrote the header. This says that its numbers agree, and
 * that it covers at most so many offsets. */
static inline bool frame_is_possible(const FrameHeader *header, int64_t offset_count)
{
    size_t marker_size = header->flags & FRAME_MARKED ? sizeof(Marker) : 0;
    return header->length >= header->count * SMALLEST_RECORD_SIZE + marker_size &&
           is_between(header->skipped, 0, offset_count - header->count) &&
           (header->skipped == 0 || (header->flags & FRAME_SPARSE));
}

/* Completes the header that `frame` begins with, for the payload that follows it there. */
static inline void frame_finish(FrameHeader *header, char *frame, size_t size, uint64_t salt,
                                int64_t position)
{
    header->length = (uint32_t)(size - sizeof *header);
    header->payload_checksum = hash_bytes((Slice){frame + sizeof *header, header->length});
    header->checksum = frame_checksum(header, salt, position);
    memcpy(frame, header, sizeof *header);
}
