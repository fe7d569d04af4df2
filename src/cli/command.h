/* The program's commands. */
#pragma once

#include "cli/flags.h"

typedef struct Subcommand {
    const char *name;
    const char *usage, *notes; /* The help's text before and after the flags. */
    const Flag *flags;
    /* Returns the exit status. The arena lasts until then. */
    int (*run)(const CommandLine *line, Arena *arena);
} Subcommand;

/* Runs the server until SIGTERM or SIGINT. */
extern const Subcommand serve_command;
/* Runs statements from the terminal, from files or from the command line. */
extern const Subcommand shell_command;
