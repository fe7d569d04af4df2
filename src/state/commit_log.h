/* The commit point of all queries: one file of frames, each a whole commit. However many queries
 * take part, a commit is one write and one sync. One thread at a time, and never the loop. */
#pragma once

#include "state/frame.h"

typedef struct CommitLog CommitLog;

/* Replays the commits, oldest first, and cuts off a torn one. Creates a log that is missing. */
MUST_CHECK CommitLog *commit_log_open(const char *path, FrameConsumer replay, void *context,
                                      Error *err);
/* Accepts NULL. */
void commit_log_close(CommitLog *log);
int64_t commit_log_size(const CommitLog *log);

/* Durably adds a sealed frame or, with `replace`, makes it the only one. After a failure the frame
 * may or may not be durable, so the next call must repeat it. */
MUST_CHECK bool commit_log_write(CommitLog *log, Slice frame, bool replace, Error *err);
