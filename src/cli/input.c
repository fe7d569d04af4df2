#include "cli/input.h"

#include "base/memory.h"
#include "base/secrecy.h"

#include <errno.h>
#include <histedit.h>
#include <locale.h>

#define HISTORY_ENTRIES 1000
#define BYTE_ORDER_MARK "\xEF\xBB\xBF"

struct Editor {
    EditLine *line;
    History *history;
    char *history_path; /* NULL without a home folder. */
    const char *prompt;
};

bool input_open_file(Input *input, const char *path, Error *err)
{
    bool standard = strcmp(path, "-") == 0;
    *input = (Input){
        .name = standard ? "<stdin>" : path,
        .file = standard ? stdin : fopen(path, "re"),
    };
    return input->file != NULL || error_set_errno(err, "could not open file \"%s\"", path);
}

void input_open_argument(Input *input, const char *text)
{
    *input = (Input){.is_argument = true, .file = fmemopen((void *)text, strlen(text), "r")};
    INVARIANT(input->file != NULL);
}

static const char *current_prompt(EditLine *line)
{
    Editor *editor;
    el_get(line, EL_CLIENTDATA, &editor);
    return editor->prompt;
}

static char *history_path(void)
{
    const char *chosen = getenv("MILLRACE_HISTORY");
    const char *home = getenv("HOME");
    if (chosen != NULL)
        return memory_strdup(chosen);
    return home == NULL ? NULL : memory_printf("%s/.millrace_history", home);
}

void input_open_terminal(Input *input)
{
    setlocale(LC_CTYPE, "C.UTF-8"); /* libedit drops what the locale cannot spell. */
    Editor *editor = NEW(Editor);
    *editor = (Editor){el_init("millrace", stdin, stdout, stderr), history_init(), history_path()};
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
    el_source(editor->line, NULL);
    *input = (Input){.editor = editor};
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
    input->editor->prompt = prompt;
    int count;
    const char *text = el_gets(input->editor->line, &count);
    if (text != NULL) {
        *out = slice_of(text);
        return INPUT_LINE;
    }
    InputResult result = count < 0 ? read_failure(input, err) : INPUT_END;
    putchar('\n');
    return result;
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
    *out = slice_of(input->text);
    if (out->length != (size_t)length) {
        error_set(err, SQLSTATE_INVALID_ENCODING, "%s:%d: the line holds a zero byte", input->name,
                  input->line);
        error_hint(err, "save the file as UTF-8");
        return INPUT_FAILED;
    }
    if (input->line == 1 && slice_starts_with(*out, slice_of(BYTE_ORDER_MARK)))
        *out = slice_of(input->text + strlen(BYTE_ORDER_MARK));
    return INPUT_LINE;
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
