/* Looking at bytes of text, mostly 8 or 16 at once, on any little-endian processor. */
#pragma once

#include "base/slice.h"

#ifdef __SSE2__
#include <emmintrin.h>
#endif

#define EACH_BYTE(byte) (UINT64_C(0x0101010101010101) * (byte))

static inline uint64_t load_word(const char *at)
{
    uint64_t word;
    memcpy(&word, at, sizeof word);
    return word;
}

static inline size_t first_set_byte(uint64_t word)
{
    return (size_t)__builtin_ctzll(word) / 8;
}

typedef uint8_t Block __attribute__((vector_size(16)));

static inline Block load_block(const char *at)
{
    Block block;
    memcpy(&block, at, sizeof block);
    return block;
}

/* The block's size if it is all zeros. */
static inline size_t block_first_set(Block block)
{
    uint64_t low = load_word((const char *)&block), high = load_word((const char *)&block + 8);
    if ((low | high) == 0)
        return sizeof block;
    return low != 0 ? first_set_byte(low) : 8 + first_set_byte(high);
}

/* Of a block whose bytes are 0 or 0xFF: a bit for each, from the lowest. */
static inline uint64_t block_bits(Block block)
{
#ifdef __SSE2__
    return (uint16_t)_mm_movemask_epi8((__m128i)block);
#else
    const uint64_t weights = UINT64_C(0x8040201008040201);
    uint64_t low = load_word((const char *)&block), high = load_word((const char *)&block + 8);
    return (low & weights) * EACH_BYTE(1) >> 56 | (high & weights) * EACH_BYTE(1) >> 56 << 8;
#endif
}

#define PLACES_STRIDE 64

/* A bit for each of the text's first PLACES_STRIDE bytes that is this one. Reads only the text. */
static ALWAYS_INLINE uint64_t places_of_byte(Slice text, char byte)
{
    uint64_t places = 0;
    if (text.length < sizeof(Block)) {
        for (size_t i = 0; i < text.length; i++)
            places |= (uint64_t)(text.data[i] == byte) << i;
        return places;
    }
#pragma GCC unroll 4
    for (size_t done = 0; done < PLACES_STRIDE; done += sizeof(Block)) {
        size_t at = MIN(done, text.length - sizeof(Block));
        places |= block_bits((Block)(load_block(text.data + at) == (uint8_t)byte)) << at;
    }
    return places;
}

/* Four quarters, which may overlap, cover any text of 4 to 16 bytes without a branch. */
#define QUARTER (sizeof(Block) / 4)

static ALWAYS_INLINE size_t quarter_start(size_t length, size_t quarter)
{
    return MIN(quarter * QUARTER, length - QUARTER);
}

static ALWAYS_INLINE Block load_quarters(Slice text)
{
    typedef uint32_t Quarters __attribute__((vector_size(sizeof(Block))));
    uint32_t parts[4];
#pragma GCC unroll 4
    for (size_t i = 0; i < 4; i++)
        memcpy(&parts[i], text.data + quarter_start(text.length, i), QUARTER);
    return (Block)(Quarters){parts[0], parts[1], parts[2], parts[3]};
}

static ALWAYS_INLINE void store_quarters(char *out, size_t length, Block block)
{
#pragma GCC unroll 4
    for (size_t i = 0; i < 4; i++)
        memcpy(out + quarter_start(length, i), (const char *)&block + i * QUARTER, QUARTER);
}

/* The first of any of four bytes, or `end`. Reads up to a block past `end`. */
static inline const char *find_any(const char *at, const char *end, char first, char second,
                                   char third, char fourth)
{
    for (; at < end; at += sizeof(Block)) {
        Block block = load_block(at);
        size_t place =
            block_first_set((Block)((block == (uint8_t)first) | (block == (uint8_t)second) |
                                    (block == (uint8_t)third) | (block == (uint8_t)fourth)));
        if (place < sizeof(Block))
            return MIN(at + place, end);
    }
    return end;
}

typedef int8_t BlockFlags __attribute__((vector_size(sizeof(Block))));

static ALWAYS_INLINE BlockFlags ascii_bytes(const char *at)
{
    return (BlockFlags)load_block(at) > 0;
}

/* Whether it is ASCII without NUL. Blocks overlap at the end, so that texts of like length take the
 * same path. Reads a whole block, however short the text. */
static ALWAYS_INLINE bool is_plain_ascii(Slice text)
{
    static const BlockFlags places = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    const size_t block = sizeof(Block);
    BlockFlags good = ascii_bytes(text.data);
    if (text.length <= block) {
        good |= places >= (int8_t)text.length;
    } else {
        size_t last = text.length - block;
        for (size_t done = block; done < text.length; done += 3 * block)
            good &= ascii_bytes(text.data + MIN(done, last)) &
                    ascii_bytes(text.data + MIN(done + block, last)) &
                    ascii_bytes(text.data + MIN(done + 2 * block, last));
    }
    return block_first_set((Block)~good) == block;
}

/* Negative if it is not a hexadecimal digit. */
static inline int hex_digit_value(char byte)
{
    unsigned digit = (unsigned)(byte - '0'), letter = (unsigned)((byte | 0x20) - 'a');
    return digit <= 9 ? (int)digit : letter <= 5 ? (int)letter + 10 : -1;
}
