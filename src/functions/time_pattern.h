/* Patterns for printing and reading times. Java's ("yyyy-MM-dd HH:mm") and PostgreSQL's
 * ("YYYY-MM-DD HH24:MI") compile to the same list of elements. Thread: any. */
#pragma once

#include "base/list.h"
#include "functions/strings.h"

typedef enum ElementKind {
    ELEMENT_LITERAL,
    ELEMENT_NUMBER, /* Of `field`, padded with zeros to `width`. */
    ELEMENT_SHORT_YEAR,
    ELEMENT_HOUR_OF_12,
    ELEMENT_WEEKDAY_NUMBER, /* 1 is Sunday. */
    ELEMENT_FRACTION,       /* The first `width` digits of a second's fraction. */
    /* Names are cut to three letters if `width` is 3, and else padded with spaces to it. */
    ELEMENT_MONTH_NAME,
    ELEMENT_WEEKDAY_NAME,
    ELEMENT_MERIDIEM,
    ELEMENT_OFFSET,        /* +05, +0530 or +05:30 for a `width` of 1, 2 or 3; 0 is the shortest. */
    ELEMENT_OFFSET_OR_Z,   /* The same, with Z for UTC. */
    ELEMENT_OFFSET_MINUTE, /* To go with a `width` of 1 above. */
    ELEMENT_UNSUPPORTED,
} ElementKind;

typedef struct Element {
    ElementKind kind;
    int field; /* The finest of time_field.h that the element shows. */
    int width;
    LetterCase letter_case;
    Slice literal; /* Points into the pattern's text. */
} Element;

typedef enum PatternSyntax {
    SYNTAX_JAVA,
    SYNTAX_POSTGRES,
    SYNTAX_EITHER, /* Java's if it has "yy" and "MM" but neither "HH24" nor "MI". */
} PatternSyntax;

typedef struct TimePattern {
    List(Element) elements;
    int64_t resolution_us; /* Times within one such span print the same. */
} TimePattern;

/* `pattern` is zeroed, or was compiled before in the same arena. */
MUST_CHECK bool time_pattern_compile(TimePattern *pattern, Slice text, PatternSyntax syntax,
                                     Arena *arena, Error *err);
void time_pattern_print(const TimePattern *pattern, int64_t local_us, int64_t offset_us,
                        Buffer *out);
/* Gives the local time written and, with `zone` for a text that has no offset, the instant. */
MUST_CHECK bool time_pattern_read(const TimePattern *pattern, Slice text, const TimeZone *zone,
                                  int64_t *local_us, int64_t *utc_us, Error *err);
