/* UTF-8 text as a terminal shows it. Data must not be able to steer the terminal. */
#pragma once

#include "base/buffer.h"

#include <stdio.h>

/* In columns. */
size_t display_width(Slice text);
/* The longest start of the text that has at most so many columns. */
Slice display_cut(Slice text, size_t width);
/* Appends the text with its control characters spelled out, except those in `kept`. */
void display_escape(Buffer *out, Slice text, const char *kept);
/* Writes whole lines to standard output or error, escaped if that is a terminal. */
void display_write(FILE *stream, Slice text);
