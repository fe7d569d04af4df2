/* What the functions on text share. */
#pragma once

#include "functions/kernel.h"

/* Where the needle first stands, or NULL. An empty one stands at the start. */
static inline const char *string_find(Slice haystack, Slice needle)
{
    if (needle.length == 0 || haystack.length == 0)
        return needle.length > 0 ? NULL : haystack.data != NULL ? haystack.data : "";
    return memmem(haystack.data, haystack.length, needle.data, needle.length);
}

/* Takes the text up to the next separator off `*rest`, and the separator too. Returns false if
 * there was none, and so the field is the last. An empty separator is never found. */
bool string_split(Slice *rest, Slice separator, Slice *field);

typedef enum LetterCase {
    CASE_LOWER,
    CASE_UPPER,
    CASE_TITLE, /* Upper for the first letter of each word. */
} LetterCase;

void string_append_in_case(Buffer *out, Slice text, LetterCase letter_case);
void string_append_character(Buffer *out, int32_t code);
/* Takes a character off text that is not empty, and returns its code point. */
int32_t string_next_character(Slice *rest);
