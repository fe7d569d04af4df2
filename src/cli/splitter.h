/* Cuts lines of SQL into statements at the semicolons outside quotes, comments and applications.
 * Each byte is scanned once. A zeroed Splitter is empty and ready. */
#pragma once

#include "base/buffer.h"

/* BEGIN APPLICATION ... END APPLICATION holds semicolons. */
typedef enum SplitterBlock {
    BLOCK_NONE,
    BLOCK_AFTER_BEGIN,
    BLOCK_INSIDE,
    BLOCK_AFTER_END,
} SplitterBlock;

typedef struct Splitter {
    Buffer text;
    size_t scanned;
    int line;     /* That `scanned` is in. */
    bool started; /* Whether a statement has begun, and if so where: */
    size_t start;
    int start_line;
    char quote;          /* The open one: ' " ` or $; else 0. */
    bool escapes;        /* In E'...', a backslash protects the next character. */
    size_t tag, tag_end; /* Where the open dollar quote's tag is. */
    int comment_depth;
    SplitterBlock block;
    size_t inner_start; /* Of the statement within the block. */
    int open_cases;     /* In that statement. Each has an END of its own. */
} Splitter;

typedef struct SplitStatement {
    Slice sql; /* From its first word to its semicolon. Valid until the splitter changes. */
    int line;
} SplitStatement;

/* Adds one whole line, once splitter_next() has returned false. */
void splitter_add_line(Splitter *splitter, Slice line, int number);
bool splitter_next(Splitter *splitter, SplitStatement *out);
/* At the end of the input: the statement without a semicolon, if there is one. */
bool splitter_finish(Splitter *splitter, SplitStatement *out);
/* The statement that has been begun; in an application, the one within it. */
Slice splitter_pending(const Splitter *splitter);
/* Drops all that it holds; it is then empty and ready again. */
void splitter_deinit(Splitter *splitter);

static inline bool splitter_is_quoting(const Splitter *splitter)
{
    return splitter->quote != 0 || splitter->comment_depth > 0;
}

static inline bool splitter_is_idle(const Splitter *splitter)
{
    return !splitter->started && !splitter_is_quoting(splitter);
}
