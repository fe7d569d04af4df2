#pragma once

#include "base/arena.h"

/* As quote_ident(). It may return `name` itself. Thread: any. */
const char *quote_name(const char *name, Arena *arena);
