/* The changes to one key group that a plan holds back. Each step adds a block of them to a shard,
 * which costs no look-ups; they are summed when they are taken back. Thread: worker. */
#pragma once

#include "exec/exchange.h"

/* Adds a parcel that has a row to a block that is being made. */
void held_pack(const Parcel *parcel, Buffer *block);
/* False at the end. The parcel points into the cursor's bytes. */
bool held_unpack(Cursor *block, Parcel *out);

void held_add(Shard *held, Slice block, Arena *step_arena);
/* Removes a block, and gives its bytes. Take all of them, in the order of their numbers, from 0
 * until `data` is NULL. Accepts a NULL shard. A copy lasts as long as the arena; otherwise the
 * bytes last until the step is settled, and it must add no block. */
Slice held_take(Shard *held, uint64_t number, bool copies, Arena *step_arena);
/* Whether it is time to sum the blocks into one, so that they stay within a few times that size. */
bool held_is_bloated(const Shard *held);
