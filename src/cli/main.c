#include "cli/command.h"
#include "cli/maintenance/maintenance.h"
#include "config.h"

#include <stdio.h>

static const Subcommand *const commands[] = {
    &serve_command, &shell_command, &backup_command,        &restore_command,
    &check_command, &dump_command,  &reset_password_command};

static void print_command_help(const Subcommand *command)
{
    printf("Usage: millrace %s %s\n\n", command->name, command->usage);
    flags_print(command->flags);
    printf("\n%s\n", command->notes);
}

static void print_help(void)
{
    puts("Millrace is a streaming SQL database that speaks the Postgres protocol.\n");
    for (size_t i = 0; i < LENGTH_OF(commands); i++) {
        print_command_help(commands[i]);
        putchar('\n');
    }
    puts("millrace --version prints the version.");
}

static int run_command(const Subcommand *command, int count, char **arguments)
{
    Arena arena = {0};
    Error err;
    CommandLine line;
    int status = EXIT_SUCCESS;
    if (!flags_parse(command->flags, count, arguments, &arena, &line, &err))
        status = flags_fail(&err, EXIT_USAGE);
    else if (line.help)
        print_command_help(command);
    else
        status = command->run(&line, &arena);
    arena_deinit(&arena);
    return status;
}

int main(int count, char **arguments)
{
    const char *word = count > 1 ? arguments[1] : "";
    for (size_t i = 0; i < LENGTH_OF(commands); i++)
        if (strcmp(word, commands[i]->name) == 0)
            return run_command(commands[i], count - 1, arguments + 1);
    if (strcmp(word, "--version") == 0) {
        puts("millrace " PACKAGE_VERSION);
        return EXIT_SUCCESS;
    }
    if (strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0 || strcmp(word, "help") == 0) {
        print_help();
        return EXIT_SUCCESS;
    }
    Error err;
    if (count > 1)
        error_set(&err, SQLSTATE_CONFIG_ERROR, "unknown command \"%s\"", word);
    else
        error_set(&err, SQLSTATE_CONFIG_ERROR, "no command was given");
    error_hint(&err, "use millrace serve, millrace sql or millrace --help");
    return flags_fail(&err, EXIT_USAGE);
}
