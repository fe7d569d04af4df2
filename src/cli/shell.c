#include "cli/command.h"
#include "cli/completion.h"
#include "cli/dial.h"
#include "cli/help.h"
#include "cli/runner.h"
#include "cli/shortcuts.h"
#include "config.h"

#include <ctype.h>
#include <signal.h>
#include <strings.h>
#include <unistd.h>

#define EXIT_INTERRUPTED (128 + SIGINT)
#define MAX_INCLUDE_DEPTH 16

static const Flag shell_flags[] = {
    {"command", 'c', "SQL", "run these statements; may be repeated"},
    {"file", 'f', "FILE", "run a file, or - for standard input; may be repeated"},
    {"format", 0, "FORMAT", "table (default), csv or json"},
    {"data-dir", 0, "DIR", "connect as admin to the server that runs on this folder"},
    {0},
};

static const char *const format_names[] = {
    [OUTPUT_TABLE] = "table", [OUTPUT_CSV] = "csv", [OUTPUT_JSON] = "json", NULL};

typedef struct Shell {
    Runner runner;
    Splitter splitter;
    int include_depth;
    bool quit;
} Shell;

/* One backslash command. Its functions leave `error` empty if a failure has been reported. */
typedef struct Call {
    Shell *shell;
    Input *input;
    const Shortcut *shortcut;
    bool wants_more;
    const char *argument;
    Arena arena;
    Error error;
} Call;

static int run_script(Shell *shell, Input *input);

static RunResult result_of(bool ok)
{
    return ok ? RUN_OK : RUN_FAILED;
}

static RunResult run_sql(Call *call, const char *sql)
{
    SplitStatement statement = {slice_of(sql), call->input->line};
    return runner_run(&call->shell->runner, &statement, call->input);
}

static RunResult list_objects(Call *call)
{
    Buffer sql = {0};
    bool ok =
        shortcut_listing(call->shortcut, call->wants_more, call->argument, &sql, &call->error);
    RunResult result = ok ? run_sql(call, buffer_text(&sql)) : RUN_FAILED;
    buffer_deinit(&sql);
    return result;
}

static RunResult describe_relation(Call *call)
{
    if (*call->argument == '\0' || strpbrk(call->argument, "*?") != NULL)
        return list_objects(call);
    const char *parts[DESCRIPTION_PARTS];
    RunResult result =
        result_of(shortcut_description(call->argument, &call->arena, parts, &call->error));
    call->shell->runner.hides_empty = true;
    for (size_t i = 0; result == RUN_OK && i < LENGTH_OF(parts); i++)
        result = run_sql(call, parts[i]);
    call->shell->runner.hides_empty = false;
    return result;
}

static RunResult show_help(Call *call)
{
    Buffer text = {0};
    bool ok = true;
    if (call->shortcut->action == SHORTCUT_COMMANDS)
        shortcuts_describe(&text);
    else if (!help_describe(call->argument, &text))
        ok = error_set(&call->error, SQLSTATE_SYNTAX_ERROR, "no statement begins with \"%s\"",
                       call->argument) ||
             error_hint(&call->error, "\\h lists the statements");
    fputs(buffer_text(&text), stdout);
    buffer_deinit(&text);
    return result_of(ok);
}

static RunResult switch_option(Call *call, const char *name, bool *option)
{
    bool on = strcasecmp(call->argument, "on") == 0;
    if (!on && *call->argument != '\0' && strcasecmp(call->argument, "off") != 0)
        return result_of(error_set(&call->error, SQLSTATE_SYNTAX_ERROR, "%s takes on or off",
                                   call->shortcut->name));
    *option = *call->argument == '\0' ? !*option : on;
    if (call->input->editor != NULL)
        printf("%s is %s.\n", name, *option ? "on" : "off");
    return RUN_OK;
}

static RunResult include_file(Call *call)
{
    Shell *shell = call->shell;
    Slice name = slice_of(call->argument);
    if (name.length > 1 && name.data[0] == '\'' && name.data[name.length - 1] == '\'')
        name = (Slice){name.data + 1, name.length - 2};
    if (shell->include_depth == MAX_INCLUDE_DEPTH)
        return result_of(error_set(&call->error, SQLSTATE_LIMIT_EXCEEDED,
                                   "files include each other more than %d deep",
                                   MAX_INCLUDE_DEPTH));
    Input file;
    if (!input_open_file(&file, arena_text(&call->arena, name), &call->error))
        return RUN_FAILED;
    Splitter outer = shell->splitter;
    shell->splitter = (Splitter){0};
    shell->include_depth++;
    int status = run_script(shell, &file);
    shell->include_depth--;
    shell->splitter = outer;
    return status == EXIT_INTERRUPTED ? RUN_INTERRUPTED : result_of(status == EXIT_SUCCESS);
}

static RunResult load_file(Call *call, const ClientCopy *copy)
{
    Input file;
    if (!input_open_file(&file, copy->path, &call->error))
        return RUN_FAILED;
    call->shell->runner.copy_source = &file;
    RunResult result = run_sql(call, copy->sql);
    call->shell->runner.copy_source = NULL;
    input_close(&file);
    return result;
}

static RunResult save_file(Call *call, const ClientCopy *copy)
{
    Runner *runner = &call->shell->runner;
    runner->copy_path = copy->path;
    RunResult result = run_sql(call, copy->sql);
    runner->copy_path = NULL;
    return result;
}

static RunResult perform(Call *call)
{
    Runner *runner = &call->shell->runner;
    ClientCopy copy;
    switch (call->shortcut->action) {
    case SHORTCUT_LIST:
        return list_objects(call);
    case SHORTCUT_DESCRIBE:
        return describe_relation(call);
    case SHORTCUT_COMMANDS:
    case SHORTCUT_HELP:
        return show_help(call);
    case SHORTCUT_TIMING:
        return switch_option(call, "Timing", &runner->timing);
    case SHORTCUT_REDRAW:
        return switch_option(call, "Redrawing", &runner->printer.redraws);
    case SHORTCUT_INCLUDE:
        return include_file(call);
    case SHORTCUT_COPY:
        if (!shortcut_copy(call->argument, &call->arena, &copy, &call->error))
            return RUN_FAILED;
        return (copy.loads ? load_file : save_file)(call, &copy);
    case SHORTCUT_QUIT:
        call->shell->quit = true;
    }
    return RUN_OK;
}

static RunResult run_backslash_command(Shell *shell, const char *line, Input *input)
{
    Slice typed = slice_of(line);
    while (strchr(" \t\r\n;", typed.data[typed.length - 1]) != NULL)
        typed.length--;
    Slice name = {line, strcspn(line, " \t\r\n;")};
    Call call = {shell, input, shortcut_find(name), line[name.length - 1] == '+'};
    const char *rest = arena_text(&call.arena, typed) + name.length;
    call.argument = rest + strspn(rest, " \t");

    RunResult result = RUN_FAILED;
    if (call.shortcut != NULL && (*call.argument == '\0' || *call.shortcut->arguments != '\0')) {
        result = perform(&call);
    } else {
        error_set(&call.error, SQLSTATE_SYNTAX_ERROR, "invalid command %.*s", SLICE_PRINTF(typed));
        error_hint(&call.error, "\\? lists the commands");
    }
    if (result == RUN_FAILED && call.error.message[0] != '\0') {
        if (input->name != NULL)
            error_prefix(&call.error, "%s:%d", input->name, input->line);
        flags_fail(&call.error, EXIT_FAILURE);
    }
    arena_deinit(&call.arena);
    return result;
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

/* Tabs are text in the data of a COPY, in quotes and comments, and as indentation. */
static bool complete(void *context, Slice before, Slice after, Arena *arena, Completions *out)
{
    Shell *shell = context;
    const char *line = arena_text(arena, before);
    const char *first = line + strspn(line, " \t");
    if (shell->runner.is_running || (*first == '\0' && !splitter_is_idle(&shell->splitter)))
        return false;
    Splitter trial = {0};
    if (*first != '\\') {
        splitter_add_line(&trial, arena_join(arena, splitter_pending(&shell->splitter), before), 1);
        while (splitter_next(&trial, &(SplitStatement){0}))
            continue;
        before = splitter_pending(&trial);
    }
    bool completes = trial.quote == '"' || !splitter_is_quoting(&trial);
    if (completes)
        completion_find(shell->runner.connection, before, after, arena, out);
    splitter_deinit(&trial);
    return completes;
}

static int run_interactively(Shell *shell)
{
    puts("Millrace " PACKAGE_VERSION ". Type \\? for help, \\q to quit.");
    Input terminal;
    input_open_terminal(&terminal, complete, shell);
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
