/* Where the shell's lines come from: a file, the text of -c, or a terminal with line editing and
 * history. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"
#include "base/list.h"

#include <stdio.h>

typedef struct Editor Editor;

typedef struct Completions {
    size_t replaced;          /* Bytes before the cursor. */
    List(const char *) words; /* In order. */
} Completions;

/* Is given the line on each side of the cursor. Returns false where a tab is plain text. */
typedef bool (*Completer)(void *context, Slice before, Slice after, Arena *arena, Completions *out);

typedef struct Input {
    const char *name; /* For errors; NULL for -c and the terminal. */
    int line;         /* The number of the last one read. */
    bool is_argument, is_typed, keeps_crlf;
    bool ends_lines_with_crlf; /* Going by the first. */
    int64_t opened_us, bytes_read;
    int64_t size;   /* 0 if it is not known. */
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
void input_open_terminal(Input *input, Completer complete, void *context);
void input_close(Input *input);

/* *out is terminated, keeps its line ending, and is valid until the next call. */
InputResult input_read(Input *input, const char *prompt, Slice *out, Error *err);
/* Appends up to `size` bytes of a file, as they are. INPUT_END comes with the last of them. */
InputResult input_read_bytes(Input *input, size_t size, Buffer *out, Error *err);
/* Adds what was typed to the terminal's history, unless it may hold a secret. */
void input_remember(Input *input, const char *entry);
