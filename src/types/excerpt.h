/* Input, made fit to quote in a message. Thread: any. */
#pragma once

#include "base/slice.h"

#define EXCERPT_LENGTH 60

typedef struct Excerpt {
    char text[EXCERPT_LENGTH + 8];
} Excerpt;

/* The start of any bytes as one line of valid UTF-8: control characters and invalid bytes become
 * \xNN, and "..." stands for the rest. */
Excerpt excerpt_of(Slice bytes);
