/* What the functions on text share. */
#pragma once

#include "functions/kernel.h"
#include "types/blocks.h"

/* Where the needle first stands, or NULL. An empty one stands at the start. */
const char *string_find(Slice haystack, Slice needle);

/* Takes the text up to the next separator off `*rest`, and the separator too. Returns false if
 * there was none, and so the field is the last. An empty separator is never found. */
bool string_split(Slice *rest, Slice separator, Slice *field);

/* For taking many fields in turn: one look finds all the one-byte separators that are near. */
typedef struct Splitter {
    Slice rest, separator;
    const char *window;
    uint64_t places; /* From `window`, of the separators that are still in `rest`. */
} Splitter;

/* As string_split(). */
static ALWAYS_INLINE bool splitter_next(Splitter *self, Slice *field)
{
    if (self->places == 0 && self->separator.length == 1) {
        self->window = self->rest.data;
        self->places = places_of_byte(self->rest, self->separator.data[0]);
    }
    if (self->places == 0) {
        Slice rest = self->rest, last; /* Copies, so that the originals stay in registers. */
        bool more = string_split(&rest, self->separator, &last);
        self->rest = rest;
        *field = last;
        return more;
    }
    const char *found = self->window + __builtin_ctzll(self->places);
    self->places &= self->places - 1;
    *field = (Slice){self->rest.data, (size_t)(found - self->rest.data)};
    self->rest = (Slice){found + 1, self->rest.length - field->length - 1};
    return true;
}

typedef enum LetterCase {
    CASE_LOWER,
    CASE_UPPER,
    CASE_TITLE, /* Upper for the first letter of each word. */
} LetterCase;

void string_append_in_case(Buffer *out, Slice text, LetterCase letter_case);
void string_append_character(Buffer *out, int32_t code);
/* Takes a character off text that is not empty, and returns its code point. */
int32_t string_next_character(Slice *rest);
