/* The one table of backslash commands, and the SQL that some of them stand for. */
#pragma once

#include "base/arena.h"
#include "base/buffer.h"
#include "base/error.h"

typedef enum ShortcutAction {
    SHORTCUT_LIST, /* Runs shortcut_listing(). */
    SHORTCUT_DESCRIBE,
    SHORTCUT_COMMANDS,
    SHORTCUT_HELP,
    SHORTCUT_QUIT,
    SHORTCUT_TIMING,
    SHORTCUT_REDRAW,
    SHORTCUT_INCLUDE,
    SHORTCUT_COPY,
} ShortcutAction;

typedef struct Shortcut {
    const char *name, *arguments, *summary;
    ShortcutAction action;
    const char *completes; /* What its argument names, as a placeholder of the help; or NULL. */
    /* A listing's parts. Patterns are matched with the columns `name` and `schema_name`. */
    const char *columns, *more_columns, *rows;
    bool in_schemas;
} Shortcut;

/* Ends with a zeroed row. */
extern const Shortcut shortcuts[];

/* A listing's name may end with `+`. Returns NULL if there is none. */
const Shortcut *shortcut_find(Slice name);
void shortcuts_describe(Buffer *out);

/* The SELECT of a listing, for a pattern as psql takes it, which may be empty. */
MUST_CHECK bool shortcut_listing(const Shortcut *shortcut, bool more, const char *pattern,
                                 Buffer *out, Error *err);
#define DESCRIPTION_PARTS 3
/* The statements for `\d name`; each but the first is worth showing only if it gives rows. */
MUST_CHECK bool shortcut_description(const char *name, Arena *arena,
                                     const char *out[DESCRIPTION_PARTS], Error *err);

typedef struct ClientCopy {
    const char *sql, *path;
    bool loads;
} ClientCopy;

/* Turns the arguments of `\copy` into a COPY of standard input or output. */
MUST_CHECK bool shortcut_copy(const char *arguments, Arena *arena, ClientCopy *out, Error *err);
