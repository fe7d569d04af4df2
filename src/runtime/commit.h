/* Checkpoints. All queries that are due go into one commit, which a thread of its own makes
 * durable while they go on stepping: first each one's changed state, then one frame in the commit
 * log. One commit is under way at a time, and one that fails is tried again unchanged. */
#pragma once

#include "runtime/checkpoint_record.h"

#define CHECKPOINT_FOLDER "%s/checkpoints" /* In the data folder. */
#define COMMIT_LOG_NAME "commits"

/* Replays the commit log into `recovery`. Thread: any. */
MUST_CHECK Committer *committer_open(Runtime *runtime, Recovery *recovery, Error *err);
/* Accepts NULL. Thread: any. */
void committer_close(Committer *committer);
/* Once every query has been recovered: deletes the files that a crash left behind. */
void commit_sweep(Runtime *runtime);

/* At the end of each round: starts a commit if one is due. */
void commit_tend(Runtime *runtime);
/* While the server stops: whether all that can be committed and delivered has been. */
bool commit_is_settled(const Runtime *runtime);
/* Why commits fail at the moment; else NULL. */
const Error *commit_failure(const Runtime *runtime);

/* For the caller to free. */
char *commit_state_prefix(const Query *query);
