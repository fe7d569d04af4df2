/* The program's commands. */
#pragma once

#include "cli/flags.h"

typedef struct Command {
    const char *name;
    const char *usage, *notes; /* The help's text before and after the flags. */
    const Flag *flags;
    /* Returns the exit status. The arena lasts until then. */
    int (*run)(const CommandLine *line, Arena *arena);
} Command;

/* Runs the server until SIGTERM or SIGINT. */
extern const Command serve_command;
/* Runs statements from the terminal, from files or from the command line. */
extern const Command shell_command;
