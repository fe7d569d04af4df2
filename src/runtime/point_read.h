/* A snapshot of a few rows by their keys. The loop runs its dataflow itself, in one step on one
 * lane, if the view is at rest. Thread: loop. */
#pragma once

#include "runtime/reading.h"

/* Gives the whole result; `rows` is empty on entry. False if the request is not of this kind, would
 * have to wait, or fails: then nothing has happened, and it takes a Reading. */
MUST_CHECK bool point_read_try(Runtime *runtime, const ReadingRequest *request, Buffer *rows,
                               uint64_t *count);
