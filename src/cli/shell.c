#include "cli/command.h"
#include "cli/dial.h"
#include "cli/runner.h"
#include "config.h"

#include <ctype.h>
#include <signal.h>
#include <unistd.h>

#define EXIT_INTERRUPTED (128 + SIGINT)

static const Flag shell_flags[] = {
    {"command", 'c', "SQL", "run these statements; may be repeated"},
    {"file", 'f', "FILE", "run a file, or - for standard input; may be repeated"},
    {"format", 0, "FORMAT", "table (default), csv or json"},
    {"data-dir", 0, "DIR", "connect as admin to the server that runs on this folder"},
    {0},
};

static const char *const format_names[] = {
    [OUTPUT_TABLE] = "table", [OUTPUT_CSV] = "csv", [OUTPUT_JSON] = "json", NULL};

static const char commands_help[] =
    "End each statement with a semicolon. Ctrl-C cancels a query or clears the line.\n"
    "  \\?                this help\n"
    "  \\q                quit (also Ctrl-D)\n"
    "  \\timing [on|off]  show how long each statement takes\n";

typedef struct Shell {
    Runner runner;
    Splitter splitter;
    bool quit;
} Shell;

static RunResult run_backslash_command(Shell *shell, const char *line, const Input *input)
{
    char name[32] = "";
    char argument[32] = "";
    char excess;
    int words = sscanf(line, "%31s %31s %c", name, argument, &excess);
    bool on = strcmp(argument, "on") == 0;
    if (strcmp(name, "\\q") == 0 && words == 1) {
        shell->quit = true;
    } else if (strcmp(name, "\\?") == 0 && words == 1) {
        fputs(commands_help, stdout);
    } else if (strcmp(name, "\\timing") == 0 &&
               (words == 1 || (words == 2 && (on || strcmp(argument, "off") == 0)))) {
        shell->runner.timing = words == 1 ? !shell->runner.timing : on;
        if (input->editor != NULL)
            printf("Timing is %s.\n", shell->runner.timing ? "on" : "off");
    } else {
        Error err;
        error_set(&err, SQLSTATE_SYNTAX_ERROR, "invalid command %.*s", (int)strcspn(line, "\r\n"),
                  line);
        if (input->name != NULL)
            error_prefix(&err, "%s:%d", input->name, input->line);
        error_hint(&err, "\\? lists the commands");
        flags_fail(&err, EXIT_FAILURE);
        return RUN_FAILED;
    }
    return RUN_OK;
}

static RunResult run_line(Shell *shell, Slice line, Input *input)
{
    const char *first = line.data + strspn(line.data, " \t");
    if (*first == '\\' && !splitter_is_quoting(&shell->splitter))
        return run_backslash_command(shell, first, input);
    splitter_add_line(&shell->splitter, line, input->line);
    RunResult result = RUN_OK;
    SplitStatement statement;
    while (result == RUN_OK && splitter_next(&shell->splitter, &statement))
        result = runner_run(&shell->runner, &statement, input);
    return result;
}

/* Stops at the first error. Returns the exit status. */
static int run_script(Shell *shell, Input *input)
{
    Error err;
    Slice line;
    RunResult result = RUN_OK;
    InputResult read = INPUT_LINE;
    while (result == RUN_OK && !shell->quit &&
           (read = input_read(input, "", &line, &err)) == INPUT_LINE)
        result = run_line(shell, line, input);
    SplitStatement last;
    if (read == INPUT_END && splitter_finish(&shell->splitter, &last))
        result = runner_run(&shell->runner, &last, input);
    splitter_deinit(&shell->splitter);
    input_close(input);
    if (read == INPUT_FAILED)
        return flags_fail(&err, EXIT_FAILURE);
    if (read == INPUT_INTERRUPTED || result == RUN_INTERRUPTED)
        return EXIT_INTERRUPTED;
    return result == RUN_OK ? EXIT_SUCCESS : EXIT_FAILURE;
}

static InputResult read_at_prompt(Shell *shell, Input *terminal, Slice *line, Error *err)
{
    PGconn *connection = shell->runner.connection;
    PGTransactionStatusType status = PQtransactionStatus(connection);
    char state = splitter_is_idle(&shell->splitter) ? '=' : '-';
    char prompt[128];
    snprintf(prompt, sizeof prompt, "%s%c%s> ", PQdb(connection),
             shell->splitter.quote != 0 ? shell->splitter.quote : state,
             status == PQTRANS_INTRANS   ? "*"
             : status == PQTRANS_INERROR ? "!"
                                         : "");
    return input_read(terminal, prompt, line, err);
}

static void remember(Input *terminal, Buffer *typed)
{
    while (typed->length > 0 && isspace((unsigned char)typed->data[typed->length - 1]))
        typed->length--;
    if (typed->length > 0)
        input_remember(terminal, buffer_text(typed));
    typed->length = 0;
}

static bool stay_connected(PGconn *connection)
{
    if (PQstatus(connection) == CONNECTION_OK)
        return true;
    PQreset(connection);
    bool ok = PQstatus(connection) == CONNECTION_OK;
    fputs(ok ? "The connection was lost. This is a new one, with default settings.\n"
             : "The connection was lost.\n",
          stderr);
    return ok;
}

static int run_interactively(Shell *shell)
{
    puts("Millrace " PACKAGE_VERSION ". Type \\? for help, \\q to quit.");
    Input terminal;
    input_open_terminal(&terminal);
    runner_catch_interrupts();
    Buffer typed = {0};
    int status = EXIT_SUCCESS;
    while (!shell->quit && status == EXIT_SUCCESS) {
        Error err;
        Slice line;
        InputResult read = read_at_prompt(shell, &terminal, &line, &err);
        if (read == INPUT_LINE)
            buffer_append_slice(&typed, line);
        if (read != INPUT_LINE || run_line(shell, line, &terminal) != RUN_OK)
            splitter_deinit(&shell->splitter);
        if (splitter_is_idle(&shell->splitter))
            remember(&terminal, &typed);
        shell->quit |= read == INPUT_END;
        if (read == INPUT_FAILED)
            status = flags_fail(&err, EXIT_FAILURE);
        else if (!stay_connected(shell->runner.connection))
            status = EXIT_FAILURE;
    }
    buffer_deinit(&typed);
    splitter_deinit(&shell->splitter);
    input_close(&terminal);
    return status;
}

static int run_file(Shell *shell, const char *path)
{
    Error err;
    Input input;
    if (!input_open_file(&input, path, &err))
        return flags_fail(&err, EXIT_FAILURE);
    return run_script(shell, &input);
}

static int run_inputs(Shell *shell, const Properties *flags)
{
    if (properties_text(flags, "command", NULL) == NULL &&
        properties_text(flags, "file", NULL) == NULL)
        return isatty(STDIN_FILENO) ? run_interactively(shell) : run_file(shell, "-");
    int status = EXIT_SUCCESS;
    for (size_t i = 0; i < flags->count && status == EXIT_SUCCESS && !shell->quit; i++) {
        const Property *flag = &flags->items[i];
        if (strcmp(flag->name, "file") == 0) {
            status = run_file(shell, flag->value);
        } else if (strcmp(flag->name, "command") == 0) {
            Input input;
            input_open_argument(&input, flag->value);
            status = run_script(shell, &input);
        }
    }
    return status;
}

static bool check_usage(const CommandLine *line, int format, const char *data_dir, Error *err)
{
    if (line->operands.count + (data_dir != NULL) > 1) {
        error_set(err, SQLSTATE_CONFIG_ERROR, "give only one URI, or --data-dir");
        return error_hint(err, "put the text of -c in quotes");
    }
    return format >= 0 ||
           error_set(err, SQLSTATE_CONFIG_ERROR, "--format must be table, csv or json");
}

static int run_shell(const CommandLine *line, Arena *arena)
{
    Properties latest = {0};
    properties_merge(&latest, arena, &line->flags);
    int format = properties_choice(&latest, "format", format_names, OUTPUT_TABLE);
    const char *data_dir = properties_text(&latest, "data-dir", NULL);
    Error err;
    if (!check_usage(line, format, data_dir, &err))
        return flags_fail(&err, EXIT_USAGE);
    const char *target = line->operands.count > 0 ? line->operands.items[0] : NULL;
    PGconn *connection = dial_server(target, data_dir, arena, &err);
    if (connection == NULL)
        return flags_fail(&err, EXIT_USAGE);

    Shell shell = {0};
    runner_init(&shell.runner, connection, (OutputFormat)format);
    int status = run_inputs(&shell, &line->flags);
    runner_deinit(&shell.runner);
    return status;
}

const Subcommand shell_command = {
    .name = "sql",
    .usage = "[URI] [FLAG]...\nRuns SQL on a server, interactively by default.",
    .notes = "What the URI leaves out comes from PGHOST, PGPORT, PGUSER, PGPASSWORD and\n"
             "PGDATABASE, and then from postgresql://admin@localhost:7432/millrace.",
    .flags = shell_flags,
    .run = run_shell,
};
