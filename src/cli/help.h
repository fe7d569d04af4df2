/* The one table of statements, from which `\h` and tab completion both work. */
#pragma once

#include "base/buffer.h"
#include "sql/ast.h"

/* In a syntax, each form starts a line, and goes on in indented ones. Keywords are in upper case.
 * A word in lower case stands for one name or value; those that completion.c knows stand for an
 * object that exists, or for a whole SELECT, statement or expression. */
typedef struct HelpTopic {
    const char *title;
    StatementKind kind; /* That of the example, or of the first statement within it. */
    const char *summary, *syntax, *example;
    const char *page; /* Of the manual. */
} HelpTopic;

/* Ends with a zeroed row. */
extern const HelpTopic help_topics[];

/* Appends the topics whose titles begin with these words, or with as many of them as any does. With
 * no words it lists all. Returns false if there is none. */
MUST_CHECK bool help_describe(const char *words, Buffer *out);
