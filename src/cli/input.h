/* Where the shell's lines come from: a file, the text of -c, or a terminal with line editing and
 * history. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"

#include <stdio.h>

typedef struct Editor Editor;

typedef struct Input {
    const char *name; /* For errors; NULL for -c and the terminal. */
    int line;         /* The number of the last one read. */
    bool is_argument;
    Editor *editor; /* On the terminal... */
    FILE *file;     /* ...or else. */
    char *text;
    size_t capacity;
} Input;

typedef enum InputResult {
    INPUT_LINE,
    INPUT_END,
    INPUT_INTERRUPTED, /* By a signal that has a handler. */
    INPUT_FAILED,
} InputResult;

/* "-" is standard input. */
MUST_CHECK bool input_open_file(Input *input, const char *path, Error *err);
void input_open_argument(Input *input, const char *text);
void input_open_terminal(Input *input);
void input_close(Input *input);

/* *out is terminated, keeps its line ending, and is valid until the next call. */
InputResult input_read(Input *input, const char *prompt, Slice *out, Error *err);
/* Adds what was typed to the terminal's history, unless it may hold a secret. */
void input_remember(Input *input, const char *entry);
