/* The tree that keeps an ordered shard's entries in order. Finding a place in a large one takes a
 * cache miss at each level, one after the other; so those who add many entries first fetch the
 * paths of several, side by side. */
#pragma once

#include "state/table.h"

/* Precedes each entry in memory. */
typedef struct OrderLink {
    RB_ENTRY(OrderLink) link;
} OrderLink;

#define ORDER_PREFETCH_KEYS 16

/* For up to that many keys, or their beginnings. */
void order_prefetch(const Shard *shard, const Slice *keys, size_t count);
