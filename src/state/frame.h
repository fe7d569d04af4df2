/* The container of all checkpoint files: a run of frames, each with the format's version and
 * checksums of its header and its payload. Thread: any but loop. */
#pragma once

#include "base/file.h"

/* Covers all that checkpoints store: frames, shards, rows, keys, accumulators, commit records. */
#define CHECKPOINT_FORMAT_VERSION 2

/* A frame is the whole of a buffer: begin it, append the payload, and seal it. */
void frame_begin(Buffer *frame);
bool frame_is_empty(const Buffer *frame);
void frame_seal(Buffer *frame);

/* Where a frame lies in its file. */
typedef struct FrameSpan {
    int64_t at, end;
    uint64_t payload_checksum;
} FrameSpan;

/* For frames that must be whole, within the first `length` bytes: any fault is
 * SQLSTATE_DATA_CORRUPTED. The second finds the payload among the file's `contents`. */
MUST_CHECK bool frame_find(File *file, int64_t at, int64_t length, FrameSpan *out, Error *err);
MUST_CHECK bool frame_verify(File *file, Slice contents, FrameSpan span, Slice *payload,
                             Error *err);

typedef bool (*FrameConsumer)(void *context, Slice payload, Error *err);

/* Reads the frames in the first `length` bytes, and passes over empty ones. The last may be torn:
 * reading then ends before it, with *last the frame before, or all zeros. */
MUST_CHECK bool frames_read(File *file, int64_t length, FrameSpan *last, FrameConsumer consume,
                            void *context, Error *err);
