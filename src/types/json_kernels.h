/* The three wide steps of scanning JSON, for each instruction set. Each reads up to STRING_STRIDE
 * bytes from `at` without regard to the record's end: the caller bounds the result. */
#pragma once

#include "types/blocks.h"

#define STRING_STRIDE 64
#define DIGIT_STRIDE 32
#define PREFIX_STRIDE 32

/* How many of STRING_STRIDE bytes come before a quote, a backslash, a control character or, if
 * `ascii_only`, a byte above ASCII. */
typedef size_t (*PlainRun)(const char *at, bool ascii_only);
/* How many of DIGIT_STRIDE bytes come before one that is not a digit. */
typedef size_t (*DigitRun)(const char *at);
/* How many of PREFIX_STRIDE bytes come before the first difference. */
typedef size_t (*EqualRun)(const char *at, const char *expected);

static inline size_t plain_run_portable(const char *at, bool ascii_only)
{
    for (size_t i = 0; i < STRING_STRIDE; i += sizeof(Block)) {
        Block bytes = load_block(at + i);
        BlockFlags low = ascii_only ? (BlockFlags)bytes < ' ' : (BlockFlags)(bytes < ' ');
        uint64_t stops = block_bits((Block)low | (Block)((bytes == '"') | (bytes == '\\')));
        if (stops != 0)
            return i + (size_t)__builtin_ctzll(stops);
    }
    return STRING_STRIDE;
}

static inline size_t digit_run_portable(const char *at)
{
    for (size_t i = 0; i < DIGIT_STRIDE; i += 8) {
        uint64_t values = load_word(at + i) ^ EACH_BYTE('0');
        uint64_t stops = ((values + EACH_BYTE(0x80 - 10)) | values) & EACH_BYTE(0x80);
        if (stops != 0)
            return i + first_set_byte(stops);
    }
    return DIGIT_STRIDE;
}

static inline size_t equal_run_portable(const char *at, const char *expected)
{
    for (size_t i = 0; i < PREFIX_STRIDE; i += 8) {
        uint64_t difference = load_word(at + i) ^ load_word(expected + i);
        if (difference != 0)
            return i + first_set_byte(difference);
    }
    return PREFIX_STRIDE;
}

#ifdef __x86_64__
#include <immintrin.h>

#define TARGET_AVX2 __attribute__((target("avx2,bmi,bmi2")))

TARGET_AVX2 static inline __m256i load_avx2(const char *at)
{
    return _mm256_loadu_si256((const __m256i *)at);
}

TARGET_AVX2 static inline uint64_t string_stops_avx2(const char *at, bool ascii_only)
{
    __m256i bytes = load_avx2(at);
    /* Flipping this bit puts the quote just above the control characters, so one comparison finds
     * both; a signed one also finds the bytes above ASCII. */
    __m256i flipped = _mm256_xor_si256(bytes, _mm256_set1_epi8('"' ^ ' '));
    __m256i low = ascii_only
                      ? _mm256_cmpgt_epi8(_mm256_set1_epi8(' ' + 1), flipped)
                      : _mm256_cmpeq_epi8(_mm256_min_epu8(flipped, _mm256_set1_epi8(' ')), flipped);
    __m256i backslashes = _mm256_cmpeq_epi8(bytes, _mm256_set1_epi8('\\'));
    return (uint32_t)_mm256_movemask_epi8(_mm256_or_si256(low, backslashes));
}

TARGET_AVX2 static inline size_t plain_run_avx2(const char *at, bool ascii_only)
{
    return _tzcnt_u64(string_stops_avx2(at, ascii_only) | string_stops_avx2(at + 32, ascii_only)
                                                              << 32);
}

TARGET_AVX2 static inline size_t digit_run_avx2(const char *at)
{
    /* Moves the digits to the bottom of the signed range. */
    __m256i moved = _mm256_add_epi8(load_avx2(at), _mm256_set1_epi8(0x80 - '0'));
    __m256i others = _mm256_cmpgt_epi8(moved, _mm256_set1_epi8(INT8_MIN + 9));
    return _tzcnt_u32((uint32_t)_mm256_movemask_epi8(others));
}

TARGET_AVX2 static inline size_t equal_run_avx2(const char *at, const char *expected)
{
    __m256i equal = _mm256_cmpeq_epi8(load_avx2(at), load_avx2(expected));
    return _tzcnt_u32(~(uint32_t)_mm256_movemask_epi8(equal));
}
#endif
