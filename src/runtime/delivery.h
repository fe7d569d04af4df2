/* A query's output on its way to topics. What a checkpoint holds is appended under the marker
 * (query, checkpoint number), so sending it again after a fault or a crash cannot double it. */
#pragma once

#include "runtime/query.h"

/* The ResultWriter of a query that writes a topic; its context is the query. Thread: worker. */
bool delivery_encode(void *context, const Batch *batch, Arena *scratch, Buffer *out,
                     uint32_t *failed_row, Error *err);
/* After a step: keeps its output for the next checkpoint. */
void delivery_gather_take(Query *query, Buffer *output);
/* After a step: notes the watermark that follows its output. */
void delivery_note_watermark(Query *query);
/* In each round: sends what is durable, and offers a watermark that a reader has come to need. */
void delivery_tend(Query *query);
/* For a client's query, which has no checkpoints. */
void delivery_send_dead_letters_take(Runtime *runtime, Buffer *letters);
