/* A query's output on its way to topics. What a checkpoint holds is appended under the marker
 * (query, checkpoint number), so sending it again after a fault or a crash cannot double it. */
#pragma once

#include "runtime/query.h"

/* In each round: sends what is durable, and offers a watermark that a reader has come to need. */
void delivery_tend(Query *query);
/* For a client's query, which has no checkpoints. */
void delivery_send_dead_letters_take(Runtime *runtime, Buffer *letters);
