#include "cli/input.h"

#include "base/clock.h"
#include "base/secrecy.h"
#include "cli/display.h"
#include "cli/screen.h"
#include "formats/framing.h"
#include "types/utf8.h"

#include <errno.h>
#include <histedit.h>
#include <locale.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

#define HISTORY_ENTRIES 1000
#define MAX_WORDS_LISTED 100

struct Editor {
    EditLine *line;
    History *history;
    char *history_path; /* NULL without a home folder. */
    const char *prompt;
    bool was_interrupted;
    Completer complete;
    void *context;
};

bool input_open_file(Input *input, const char *path, Error *err)
{
    bool standard = strcmp(path, "-") == 0;
    *input = (Input){
        .name = standard ? "<stdin>" : path,
        .file = standard ? stdin : fopen(path, "re"),
        .opened_us = clock_steady_us(),
    };
    struct stat status;
    if (input->file == NULL)
        return error_set_errno(err, "could not open file \"%s\"", path);
    if (fstat(fileno(input->file), &status) == 0 && S_ISREG(status.st_mode))
        input->size = status.st_size;
    input->is_typed = isatty(fileno(input->file));
    return true;
}

void input_open_argument(Input *input, const char *text)
{
    *input = (Input){
        .is_argument = true, .keeps_crlf = true, .file = fmemopen((void *)text, strlen(text), "r")};
    INVARIANT(input->file != NULL);
}

static Editor *editor_of(EditLine *line)
{
    Editor *editor;
    el_get(line, EL_CLIENTDATA, &editor);
    return editor;
}

static const char *current_prompt(EditLine *line)
{
    return editor_of(line)->prompt;
}

static unsigned char on_ctrl_c(EditLine *line, int key UNUSED)
{
    editor_of(line)->was_interrupted = true;
    return CC_EOF;
}

/* The words are in order, so the first and the last differ the soonest. */
static Slice common_start(const Completions *found)
{
    const char *first = found->words.items[0], *last = found->words.items[found->words.count - 1];
    size_t length = 0;
    while (first[length] != '\0' && first[length] == last[length])
        length++;
    while (length > 0 && utf8_is_continuation(first[length]))
        length--;
    return (Slice){first, length};
}

static void list_words(const Completions *found)
{
    size_t count = MIN(found->words.count, MAX_WORDS_LISTED), width = 0;
    for (size_t i = 0; i < count; i++)
        width = MAX(width, display_width(slice_of(found->words.items[i])) + 2);
    size_t across = MAX((screen_size(stdout).columns - 1) / MAX(width, 1), 1);
    Buffer out = {0};
    for (size_t i = 0; i < count; i++) {
        const char *word = found->words.items[i];
        buffer_printf(&out, "%s%s%*s", i % across == 0 ? "\n" : "", word,
                      (int)(width - display_width(slice_of(word))), "");
    }
    if (count < found->words.count)
        buffer_printf(&out, "\n...and %zu more", found->words.count - count);
    buffer_append_byte(&out, '\n');
    display_write(stdout, buffer_slice(&out));
    buffer_deinit(&out);
}

static unsigned char use_completions(EditLine *line, const Completions *found, Arena *arena)
{
    if (found->words.count == 0)
        return CC_ERROR;
    Slice common = common_start(found);
    if (found->words.count > 1 && common.length <= found->replaced) {
        list_words(found);
        return CC_REDISPLAY;
    }
    Slice replaced = {el_line(line)->cursor - found->replaced, found->replaced};
    el_deletestr(line, (int)utf8_length(replaced));
    bool is_whole = found->words.count == 1 && strchr(".(", common.data[common.length - 1]) == NULL;
    el_insertstr(line, arena_printf(arena, "%.*s%s", SLICE_PRINTF(common), is_whole ? " " : ""));
    return CC_REFRESH;
}

/* A tab with more input right behind it was pasted, and must not change the text around it. */
static unsigned char on_tab(EditLine *line, int key UNUSED)
{
    Editor *editor = editor_of(line);
    int waiting = 0;
    ioctl(STDIN_FILENO, FIONREAD, &waiting);
    const LineInfo *typed = el_line(line);
    Slice before = {typed->buffer, (size_t)(typed->cursor - typed->buffer)};
    Slice after = {typed->cursor, (size_t)(typed->lastchar - typed->cursor)};
    Arena arena = {0};
    Completions found = {0};
    unsigned char outcome = CC_REFRESH;
    if (waiting == 0 && editor->complete(editor->context, before, after, &arena, &found))
        outcome = use_completions(line, &found, &arena);
    else
        el_insertstr(line, "\t");
    arena_deinit(&arena);
    return outcome;
}

static char *history_path(void)
{
    const char *chosen = getenv("MILLRACE_HISTORY");
    const char *home = getenv("HOME");
    if (chosen != NULL)
        return memory_strdup(chosen);
    return home == NULL ? NULL : memory_printf("%s/.millrace_history", home);
}

void input_open_terminal(Input *input, Completer complete, void *context)
{
    setlocale(LC_CTYPE, "C.UTF-8"); /* libedit drops what the locale cannot spell. */
    Editor *editor = NEW(Editor);
    *editor = (Editor){el_init("millrace", stdin, stdout, stderr), history_init(), history_path(),
                       .complete = complete, .context = context};
    INVARIANT(editor->line != NULL && editor->history != NULL);
    HistEvent event;
    history(editor->history, &event, H_SETSIZE, HISTORY_ENTRIES);
    history(editor->history, &event, H_SETUNIQUE, 1);
    if (editor->history_path != NULL)
        history(editor->history, &event, H_LOAD, editor->history_path);
    el_set(editor->line, EL_CLIENTDATA, editor);
    el_set(editor->line, EL_PROMPT, current_prompt);
    el_set(editor->line, EL_EDITOR, "emacs");
    el_set(editor->line, EL_SIGNAL, 1);
    el_set(editor->line, EL_HIST, history, editor->history);
    el_set(editor->line, EL_BIND, "^R", "em-inc-search-prev", NULL);
    el_set(editor->line, EL_BIND, "^W", "ed-delete-prev-word", NULL);
    el_set(editor->line, EL_BIND, "\\e[3~", "ed-delete-next-char", NULL);
    /* The narrow form leaks copies of its strings. */
    el_wset(editor->line, EL_ADDFN, L"complete", L"Complete the word", on_tab);
    el_set(editor->line, EL_BIND, "^I", "complete", NULL);
    /* Ctrl-C is read as a key: a signal would be missed if it came just before the read. */
    el_set(editor->line, EL_SETTY, "-d", "-intr", "intr=", NULL);
    el_wset(editor->line, EL_ADDFN, L"interrupt", L"Abandon the statement", on_ctrl_c);
    el_set(editor->line, EL_BIND, "^C", "interrupt", NULL);
    el_source(editor->line, NULL);
    *input = (Input){.is_typed = true, .editor = editor};
}

void input_close(Input *input)
{
    if (input->editor != NULL) {
        el_end(input->editor->line);
        history_end(input->editor->history);
        free(input->editor->history_path);
        free(input->editor);
    } else if (input->file != stdin) {
        fclose(input->file);
    }
    free(input->text);
}

static InputResult read_failure(const Input *input, Error *err)
{
    if (errno == EINTR)
        return INPUT_INTERRUPTED;
    error_set_errno(err, "could not read %s", input->name != NULL ? input->name : "the terminal");
    return INPUT_FAILED;
}

static InputResult read_terminal(Input *input, const char *prompt, Slice *out, Error *err)
{
    Editor *editor = input->editor;
    editor->prompt = prompt;
    editor->was_interrupted = false;
    /* libedit would show the prompt first, and lose a Ctrl-D that was typed at once. */
    el_set(editor->line, EL_PREP_TERM, 1);
    int count;
    const char *text = el_gets(editor->line, &count);
    if (text != NULL) {
        *out = slice_of(text);
        return INPUT_LINE;
    }
    InputResult result = editor->was_interrupted ? INPUT_INTERRUPTED
                         : count < 0             ? read_failure(input, err)
                                                 : INPUT_END;
    putchar('\n');
    return result;
}

/* A string that spans lines must mean the same in a file that Windows saved. In any other file, a
 * CR is data. Returns the line's new length. */
static ssize_t drop_carriage_return(Input *input, ssize_t length)
{
    bool has_crlf = length >= 2 && memcmp(input->text + length - 2, "\r\n", 2) == 0;
    if (input->line == 1)
        input->ends_lines_with_crlf = has_crlf && !input->keeps_crlf;
    if (!has_crlf || !input->ends_lines_with_crlf)
        return length;
    memcpy(input->text + length - 2, "\n", 2);
    return length - 1;
}

InputResult input_read(Input *input, const char *prompt, Slice *out, Error *err)
{
    input->line++;
    if (input->editor != NULL)
        return read_terminal(input, prompt, out, err);
    ssize_t length = getline(&input->text, &input->capacity, input->file);
    if (ferror(input->file))
        return read_failure(input, err);
    if (length < 0)
        return INPUT_END;
    input->bytes_read += length;
    length = drop_carriage_return(input, length);
    *out = slice_of(input->text);
    if (out->length != (size_t)length) {
        error_set(err, SQLSTATE_INVALID_ENCODING, "%s:%d: the line holds a zero byte", input->name,
                  input->line);
        error_hint(err, "save the file as UTF-8");
        return INPUT_FAILED;
    }
    if (input->line == 1)
        *out = without_byte_order_mark(*out);
    return INPUT_LINE;
}

InputResult input_read_bytes(Input *input, size_t size, Buffer *out, Error *err)
{
    char *room = buffer_reserve(out, size);
    char *end = room + fread(room, 1, size, input->file);
    if (ferror(input->file))
        return read_failure(input, err);
    out->length += (size_t)(end - room);
    input->bytes_read += end - room;
    for (char *at = room; (at = memchr(at, '\n', (size_t)(end - at))) != NULL; at++)
        input->line++;
    return feof(input->file) ? INPUT_END : INPUT_LINE;
}

void input_remember(Input *input, const char *entry)
{
    static const char *const marks[] = {"password", "secret", "credential", "token"};
    Editor *editor = input->editor;
    for (size_t i = 0; i < LENGTH_OF(marks); i++)
        if (strcasestr(entry, marks[i]) != NULL)
            return;
    if (sql_may_hold_secret(slice_of(entry)))
        return;
    HistEvent event;
    history(editor->history, &event, H_ENTER, entry);
    if (editor->history_path != NULL) /* libedit makes the file private. */
        history(editor->history, &event, H_SAVE, editor->history_path);
}
