/* How a value of a CALL_DISTINCT is written, by a lane (sightings.c) and in a set (sets.c). One of
 * a type that fits is just a word. Any other is a TextHead, and then the value as a row; or as a
 * key, if equal values can differ. */
#pragma once

#include "exec/aggregate/aggregate.h"

typedef struct TextHead {
    uint32_t hash, length;
} TextHead;

_Static_assert(sizeof(TextHead) == sizeof(uint64_t), "every value begins with a word");

static inline bool set_holds_words(const Aggregate *self, const CallLayout *call)
{
    return type_physical(call_argument_type(self, call)) == PHYSICAL_I64;
}

static inline TextHead text_head(const char *text)
{
    TextHead head;
    memcpy(&head, text, sizeof head);
    return head;
}

/* What follows the head. */
static inline Slice text_body(const char *text)
{
    return (Slice){text + sizeof(TextHead), text_head(text).length};
}
