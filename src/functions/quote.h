#pragma once

#include "base/arena.h"

/* The words that PostgreSQL does not take for a name everywhere, each with a space on both sides.
 */
extern const char reserved_words[];

/* As quote_ident(). It may return `name` itself. Thread: any. */
const char *quote_name(const char *name, Arena *arena);
/* As quote_literal(). Thread: any. */
const char *quote_text(const char *text, Arena *arena);
