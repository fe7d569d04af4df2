/* Command lines and files of `name = value` lines, both read into ordered properties. */
#pragma once

#include "base/file.h"
#include "base/properties.h"

#define EXIT_USAGE 2

/* A table of these ends with a zeroed row. Every command also takes --help. */
typedef struct Flag {
    const char *name;
    char letter;          /* 0 if it has no short form. */
    const char *argument; /* As the help names it. Every flag takes one. */
    const char *summary;
} Flag;

typedef struct CommandLine {
    Properties flags; /* In order, repeats too. */
    NameList operands;
    bool help;
} CommandLine;

/* `arguments` starts with the command's name. */
MUST_CHECK bool flags_parse(const Flag *table, int count, char **arguments, Arena *arena,
                            CommandLine *out, Error *err);
/* Sets each line's flag, replacing any earlier value. Skips blank lines, and comments from a #
 * at the start or after a space. A value may be in single or double quotes. */
MUST_CHECK bool flags_load(const Flag *table, const char *path, Arena *arena, Properties *out,
                           Error *err);
void flags_print(const Flag *table);
/* Prints the error on standard error, and returns `status`. */
int flags_fail(const Error *err, int status);
