/* Which partition a key belongs to. Thread: any. */
#pragma once

#include "base/slice.h"

/* The choice of Kafka's Java client, so that a key has the same partition here and there. */
int partition_of_key(Slice key, int partition_count);
