/* What the regress tests and the manual hold. They are found under $srcdir, or else here. */
#pragma once

#include "tests/fuzz/target.h"

typedef struct SqlFile {
    const char *name; /* "windows_chain" for regress/windows/chain.slt. */
    Parts statements; /* Each may be several. */
} SqlFile;

typedef List(SqlFile) SqlFiles;

SqlFiles scripts_read(Arena *arena);
Parts scripts_lines_starting(const char *start, Arena *arena);
