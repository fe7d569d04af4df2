/* The one hash, for key groups and checksums. Both are stored, so it must never change. */
#pragma once

#include "base/slice.h"

#ifndef __clang_analyzer__ /* It would only wander about in the library's code. */
#define XXH_INLINE_ALL
#endif
#include <xxhash.h>

static inline uint64_t hash_bytes(Slice bytes)
{
    return XXH3_64bits(bytes.data, bytes.length);
}
