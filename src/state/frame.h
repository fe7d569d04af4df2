/* The container of all checkpoint files: a run of frames, each with the format's version and
 * checksums of its header and its payload. Thread: any but loop. */
#pragma once

#include "base/file.h"

/* Covers all that checkpoints store: frames, shards, rows, keys, accumulators, commit records. */
#define CHECKPOINT_FORMAT_VERSION 1

/* A frame is the whole of a buffer: begin it, append the payload, and seal it. */
void frame_begin(Buffer *frame);
bool frame_is_empty(const Buffer *frame);
void frame_seal(Buffer *frame);

typedef bool (*FrameConsumer)(void *context, Slice payload, Error *err);

/* Reads the frames in the first `length` bytes. Any fault is SQLSTATE_DATA_CORRUPTED, except that
 * with `intact_length` the last frame may be torn: reading then ends before it. */
MUST_CHECK bool frames_read(File *file, int64_t length, int64_t *intact_length,
                            FrameConsumer consume, void *context, Error *err);
