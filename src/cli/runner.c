#include "cli/runner.h"

#include "base/clock.h"
#include "cli/flags.h"
#include "cli/report.h"
#include "sql/lexer.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>

#define COPY_CHUNK_SIZE (64 * KIB)
/* A cancel request can overtake its statement, so it is repeated until the statement ends. */
#define CANCEL_AGAIN_MS 250

static volatile sig_atomic_t interrupted;

typedef struct Run {
    Runner *runner;
    const SplitStatement *statement;
    Input *input;
    int64_t start_us, cancel_at_us;
    bool is_flush, has_answered, hides_tag;
    int file_errno; /* Why the file of a \copy could not be written. */
    RunResult result;
} Run;

static void on_interrupt(int number UNUSED)
{
    interrupted = true;
}

static void handle_interrupts(int flags, struct sigaction *before)
{
    sigaction(SIGINT, &(struct sigaction){.sa_handler = on_interrupt, .sa_flags = flags}, before);
}

void runner_catch_interrupts(void)
{
    handle_interrupts(0, NULL);
}

static void on_notice(void *context, const PGresult *notice)
{
    Runner *runner = context;
    meter_hide(&runner->meter);
    printer_make_way(&runner->printer);
    report_print(notice, NULL, NULL);
}

void runner_init(Runner *runner, PGconn *connection, OutputFormat format)
{
    *runner = (Runner){.connection = connection, .printer = {format, .redraws = true}};
    meter_init(&runner->meter);
    PQsetNoticeReceiver(connection, on_notice, runner);
}

void runner_deinit(Runner *runner)
{
    PQfinish(runner->connection);
}

static bool output_failed(const Run *run)
{
    return ferror(stdout) || run->file_errno != 0;
}

static void cancel_if_due(Run *run)
{
    if ((!interrupted && !output_failed(run)) || clock_steady_us() < run->cancel_at_us)
        return;
    char ignored[256];
    PGcancel *request = PQgetCancel(run->runner->connection);
    PQcancel(request, ignored, sizeof ignored);
    PQfreeCancel(request);
    run->cancel_at_us = clock_steady_us() + CANCEL_AGAIN_MS * US_PER_MS;
}

static void show_progress(const Run *run)
{
    Runner *runner = run->runner;
    if (run->is_flush)
        meter_show_flush(&runner->meter, runner->connection, run->start_us);
    else if (!run->has_answered)
        meter_show_input(&runner->meter, "Running", run->input);
}

/* Shows what has come so far, and waits for more. Returns false if the connection is lost. */
static bool await_server(Run *run)
{
    PGconn *connection = run->runner->connection;
    int due_ms = printer_flush(&run->runner->printer);
    show_progress(run);
    cancel_if_due(run);
    struct pollfd server = {.fd = PQsocket(connection), .events = POLLIN};
    poll(&server, 1, due_ms < 0 ? CANCEL_AGAIN_MS : due_ms);
    return PQconsumeInput(connection);
}

static void receive_copy_data(Run *run, FILE *file)
{
    char *line;
    for (int length; (length = PQgetCopyData(run->runner->connection, &line, true)) >= 0;) {
        if (length == 0) {
            if (!await_server(run))
                return;
            continue;
        }
        if (run->runner->copy_path == NULL)
            printer_add_text(&run->runner->printer, (Slice){line, (size_t)length});
        else if (run->file_errno == 0 && fwrite(line, (size_t)length, 1, file) != 1)
            run->file_errno = errno;
        PQfreemem(line);
    }
}

/* The file is opened only now, so that a statement that is refused leaves it as it was. */
static void copy_out(Run *run)
{
    const char *path = run->runner->copy_path;
    FILE *file = path == NULL ? NULL : fopen(path, "we");
    if (path != NULL && file == NULL)
        run->file_errno = errno;
    receive_copy_data(run, file);
    if (file != NULL && fclose(file) != 0 && run->file_errno == 0)
        run->file_errno = errno;
    run->hides_tag = path == NULL || run->file_errno != 0;
}

static bool ends_copy_data(Slice line)
{
    return strncmp(line.data, "\\.", 2) == 0 &&
           line.data[2 + strspn(line.data + 2, "\r\n")] == '\0';
}

/* From a source that may go on with something else after the data. */
static InputResult read_copy_line(Input *source, Buffer *out, Error *err)
{
    Slice line;
    InputResult result = input_read(source, ">> ", &line, err);
    if (result != INPUT_LINE)
        return result;
    if (ends_copy_data(line))
        return INPUT_END;
    buffer_append_slice(out, line);
    return INPUT_LINE;
}

/* Returns why the data is incomplete, or NULL if it is whole. */
static const char *send_copy_data(Runner *runner, Input *source, bool is_all_data, Error *err)
{
    Buffer chunk = {0};
    InputResult result = INPUT_LINE;
    while (result == INPUT_LINE) {
        result = interrupted   ? INPUT_INTERRUPTED
                 : is_all_data ? input_read_bytes(source, COPY_CHUNK_SIZE, &chunk, err)
                               : read_copy_line(source, &chunk, err);
        if (chunk.length >= COPY_CHUNK_SIZE || (result == INPUT_END && chunk.length > 0)) {
            if (PQputCopyData(runner->connection, chunk.data, (int)chunk.length) != 1)
                result = INPUT_END; /* The result says why. */
            chunk.length = 0;
            meter_show_input(&runner->meter, "Loading", source);
        }
    }
    buffer_deinit(&chunk);
    return result == INPUT_END ? NULL : result == INPUT_FAILED ? err->message : "interrupted";
}

static void copy_in(Run *run, bool is_binary)
{
    Error err;
    Input standard;
    Input *source = run->runner->copy_source ?: run->input;
    if (source->is_argument && input_open_file(&standard, "-", &err)) {
        source = &standard;
        source->keeps_crlf = true;
    }
    bool is_all_data = source == run->runner->copy_source || (source == &standard && is_binary);
    if (source->editor != NULL)
        puts("Enter the rows, then \\. on a line of its own.");

    struct sigaction before;
    handle_interrupts(0, &before);
    PQputCopyEnd(run->runner->connection, send_copy_data(run->runner, source, is_all_data, &err));
    sigaction(SIGINT, &before, NULL);
    if (source == &standard)
        input_close(&standard);
}

/* A line about the statement, which must stay out of CSV and JSON. */
static FILE *remark_stream(const Runner *runner)
{
    return runner->printer.format == OUTPUT_TABLE ? stdout : stderr;
}

static void handle_error(Run *run, const PGresult *result)
{
    const char *sqlstate = PQresultErrorField(result, PG_DIAG_SQLSTATE);
    bool asked_for = sqlstate != NULL && strcmp(sqlstate, SQLSTATE_CANCELED) == 0;
    if (interrupted && asked_for) {
        fputs("Canceled\n", stderr);
        run->result = RUN_INTERRUPTED;
        return;
    }
    /* After the server's own farewell, libpq adds that the connection closed. */
    if (run->result == RUN_OK && !output_failed(run))
        report_print(result, run->statement, run->input->name);
    run->result = RUN_FAILED;
}

static void handle_result(Run *run, PGresult *result)
{
    Printer *printer = &run->runner->printer;
    run->has_answered = true;
    meter_hide(&run->runner->meter);
    switch (PQresultStatus(result)) {
    case PGRES_SINGLE_TUPLE:
        printer_add(printer, result);
        break;
    case PGRES_TUPLES_OK:
        if (!run->runner->hides_empty)
            printer_add(printer, result);
        printer_finish(printer);
        break;
    case PGRES_COPY_OUT:
        copy_out(run);
        break;
    case PGRES_COPY_IN:
        copy_in(run, PQbinaryTuples(result));
        break;
    case PGRES_COMMAND_OK:
        printer_finish(printer);
        if (!run->hides_tag && (printer->format == OUTPUT_TABLE || run->input->editor != NULL))
            fprintf(remark_stream(run->runner), "%s\n", PQcmdStatus(result));
        break;
    case PGRES_EMPTY_QUERY:
        break;
    default:
        printer_finish(printer);
        handle_error(run, result);
    }
}

static void receive_results(Run *run)
{
    PGconn *connection = run->runner->connection;
    PQsetSingleRowMode(connection);
    for (bool more = true; more;) {
        while (PQisBusy(connection) && await_server(run))
            continue;
        PGresult *result = PQgetResult(connection);
        if (result == NULL)
            return;
        handle_result(run, result);
        /* A connection that is lost in a COPY would stay in it for ever. */
        ExecStatusType status = PQresultStatus(result);
        more = PQstatus(connection) == CONNECTION_OK ||
               (status != PGRES_COPY_OUT && status != PGRES_COPY_IN);
        PQclear(result);
    }
}

static RunResult fail(const char *message)
{
    Error err;
    error_set(&err, SQLSTATE_IO_ERROR, "%.*s", (int)strcspn(message, "\n"), message);
    flags_fail(&err, EXIT_FAILURE);
    return RUN_FAILED;
}

static bool is_flush(Slice sql)
{
    Arena arena = {0};
    bool found = lexer_accept(&(Lexer){.sql = sql, .arena = &arena}, "flush");
    arena_deinit(&arena);
    return found;
}

RunResult runner_run(Runner *runner, const SplitStatement *statement, Input *input)
{
    Run run = {runner, statement, input, clock_steady_us(), .is_flush = is_flush(statement->sql)};
    runner->is_running = true;
    struct sigaction before;
    interrupted = false;
    handle_interrupts(SA_RESTART, &before);
    char *sql = memory_printf("%.*s", SLICE_PRINTF(statement->sql));
    bool sent = PQsendQuery(runner->connection, sql);
    free(sql);
    if (sent)
        receive_results(&run);
    meter_hide(&runner->meter);
    printer_finish(&runner->printer);
    runner->is_running = false;
    sigaction(SIGINT, &before, NULL);

    if (runner->timing)
        fprintf(remark_stream(runner), "Time: %.3f ms\n",
                (double)(clock_steady_us() - run.start_us) / US_PER_MS);
    if (fflush(stdout) != 0 || ferror(stdout))
        return fail("could not write to standard output");
    if (run.file_errno != 0) {
        Error err;
        errno = run.file_errno;
        error_set_errno(&err, "could not write file \"%s\"", runner->copy_path);
        return fail(err.message);
    }
    if (run.result == RUN_OK && (!sent || PQstatus(runner->connection) != CONNECTION_OK))
        return fail(PQerrorMessage(runner->connection));
    return run.result == RUN_OK && interrupted ? RUN_INTERRUPTED : run.result;
}
