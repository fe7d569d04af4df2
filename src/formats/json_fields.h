/* What a decoder has learned of its records: each field's prefix, and which fields follow it.
 *
 * A prefix is all the text between two values, such as `, "price": `, or `{"id":` at the start.
 * Once it has been parsed and matched to a column, meeting it again takes one comparison. What is
 * learned is bounded, and affects only speed. One thread at a time. */
#pragma once

#include "formats/format.h"
#include "types/json_kernels.h"
#include "types/json_syntax.h"

/* From the worst. */
typedef enum NameMatch {
    MATCH_NONE,
    MATCH_IGNORING_CASE,
    MATCH_EXACT,
} NameMatch;

typedef struct Field Field;

struct Field {
    Field *followers[2]; /* The last two seen, newest first. Never NULL. */
    Field *next_in_bucket;
    const char *prefix; /* Padded to a multiple of PREFIX_STRIDE. */
    uint32_t length;
    uint16_t column; /* One past the last if there is no match. */
    uint16_t match;
};

#define FIELD_BUCKETS 1024
#define GUESS_BITS 8

typedef struct FieldTable {
    const Layout *layout;
    Field start;   /* Followed by the first field of a record. */
    Field never;   /* Matches no input. */
    Field passing; /* Stands for a field that is not kept. */
    Field *buckets[FIELD_BUCKETS];
    /* The field last seen with a name like this, at the start of a record and later. Never NULL. */
    Field *guesses[2][1 << GUESS_BITS];
    size_t count;
    Arena arena;
    /* Chains of columns by the hash of their folded names. Zero ends one; n is column n - 1. */
    uint16_t name_buckets[FIELD_BUCKETS], next_name[MAX_COLUMNS];
} FieldTable;

/* The table must not move afterwards. */
void field_table_init(FieldTable *table, const Layout *layout);
void field_table_deinit(FieldTable *table);
/* Forgets everything if the table is full, so that it follows input that changes. Call it only
 * between records. */
void field_table_make_room(FieldTable *table);
/* Parses the prefix at `at`, and notes that its field followed `previous`. Returns NULL at the
 * record's end, and then sets the scanner's fault if that is malformed. */
Field *field_table_read(FieldTable *table, Field *previous, Scanner *scanner, const char *at);

/* Where the field at `at` is likeliest to be noted, whichever came before. Any input will do. */
static ALWAYS_INLINE Field **field_table_guess(FieldTable *table, const Field *previous,
                                               const char *at, const char *end, PlainRun plain_run)
{
    const char *name = MIN(at + 2 + (at[1] == ' '), end);
    size_t length = plain_run(name, false);
    uint64_t start = length == 0 ? 0 : load_word(name) << (64 - 8 * MIN(length, 8));
    uint64_t finish = length == 0 ? 0 : (uint8_t)name[length - 1];
    uint64_t hash = ((start ^ start >> 29) + (length << 8) + finish) * UINT64_C(0x9e3779b97f4a7c15);
    return &table->guesses[previous != &table->start][hash >> (64 - GUESS_BITS)];
}

/* Whether the input continues with this field's prefix, and then no more spaces. */
static ALWAYS_INLINE bool field_is_at(const Field *field, const char *at, const char *end,
                                      EqualRun equal_run)
{
    size_t length = field->length;
    if (UNLIKELY(length >= (size_t)(end - at)))
        return false;
    if (UNLIKELY(equal_run(at, field->prefix) < length)) {
        if (length <= PREFIX_STRIDE)
            return false;
        for (size_t done = 0; done < length; done += PREFIX_STRIDE)
            if (equal_run(at + done, field->prefix + done) < MIN(length - done, PREFIX_STRIDE))
                return false;
    }
    return LIKELY(at[length] > ' ');
}
