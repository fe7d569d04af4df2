#include "stores/partitioner.h"

#include "base/cursor.h"

/* MurmurHash2, with Kafka's seed. */
static uint32_t murmur2(Slice key)
{
    const uint32_t factor = 0x5bd1e995;
    uint32_t hash = 0x9747b28c ^ (uint32_t)key.length;
    Cursor cursor = {key};
    while (cursor.rest.length >= sizeof(uint32_t)) {
        uint32_t word = cursor_u32(&cursor) * factor;
        hash = (hash * factor) ^ ((word ^ (word >> 24)) * factor);
    }
    if (cursor.rest.length > 0) {
        uint32_t word = 0;
        memcpy(&word, cursor.rest.data, cursor.rest.length);
        hash = (hash ^ word) * factor;
    }
    hash = (hash ^ (hash >> 13)) * factor;
    return hash ^ (hash >> 15);
}

int partition_of_key(Slice key, int partition_count)
{
    return (int)(murmur2(key) & INT32_MAX) % partition_count;
}
