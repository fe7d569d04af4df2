#include "cli/splitter.h"

#include <ctype.h>

static bool is_word_byte(char byte)
{
    return isalnum((unsigned char)byte) || byte == '_' || (byte & 0x80) != 0;
}

/* The scan_ functions return how many bytes they passed, at least one. `at` is terminated. */
static size_t scan_comment(Splitter *splitter, const char *at)
{
    int change = (at[0] == '/' && at[1] == '*') - (at[0] == '*' && at[1] == '/');
    splitter->comment_depth += change;
    return change != 0 ? 2 : 1;
}

static size_t scan_quoted(Splitter *splitter, const char *at)
{
    if (splitter->quote == '$') {
        size_t length = splitter->tag_end - splitter->tag;
        if (strncmp(at, splitter->text.data + splitter->tag, length) != 0)
            return 1;
        splitter->quote = 0;
        return length;
    }
    if ((splitter->escapes && at[0] == '\\' && at[1] != '\0') ||
        (at[0] == splitter->quote && at[1] == at[0]))
        return 2;
    if (at[0] == splitter->quote)
        splitter->quote = 0;
    return 1;
}

static size_t scan_dollar(Splitter *splitter, const char *at)
{
    size_t length = 1;
    while (is_word_byte(at[length]))
        length++;
    if (at[length] != '$' || isdigit((unsigned char)at[1]))
        return length;
    splitter->quote = '$';
    splitter->tag = splitter->scanned;
    splitter->tag_end = splitter->scanned + length + 1;
    return length + 1;
}

static size_t scan_token(Splitter *splitter, const char *at)
{
    splitter->escapes = (at[0] == 'E' || at[0] == 'e') && at[1] == '\'';
    if (splitter->escapes || at[0] == '\'' || at[0] == '"' || at[0] == '`') {
        splitter->quote = at[splitter->escapes];
        return 1 + splitter->escapes;
    }
    if (at[0] == '$')
        return scan_dollar(splitter, at);
    size_t length = 1;
    while (is_word_byte(at[0]) && (is_word_byte(at[length]) || at[length] == '$'))
        length++;
    return length;
}

static void mark_start(Splitter *splitter)
{
    if (splitter->started)
        return;
    splitter->start = splitter->scanned;
    splitter->start_line = splitter->line;
}

static size_t scan(Splitter *splitter, const char *at)
{
    if (splitter->comment_depth > 0)
        return scan_comment(splitter, at);
    if (splitter->quote != 0)
        return scan_quoted(splitter, at);
    if (at[0] == '-' && at[1] == '-')
        return strcspn(at, "\r\n");
    if (isspace((unsigned char)at[0]) || at[0] == ';')
        return 1;
    mark_start(splitter);
    if (at[0] == '/' && at[1] == '*')
        return scan_comment(splitter, at);
    splitter->started = true;
    return scan_token(splitter, at);
}

static void cut(Splitter *splitter, SplitStatement *out)
{
    *out = (SplitStatement){
        {splitter->text.data + splitter->start, splitter->scanned - splitter->start},
        splitter->start_line,
    };
    splitter->started = false;
}

void splitter_add_line(Splitter *splitter, Slice line, int number)
{
    if (splitter_is_idle(splitter)) {
        splitter->text.length = 0;
        splitter->scanned = 0;
    }
    buffer_append_slice(&splitter->text, line);
    splitter->line = number;
}

bool splitter_next(Splitter *splitter, SplitStatement *out)
{
    const char *text = buffer_text(&splitter->text);
    while (splitter->scanned < splitter->text.length) {
        const char *at = text + splitter->scanned;
        bool ends = *at == ';' && splitter->started && !splitter_is_quoting(splitter);
        splitter->scanned += scan(splitter, at);
        if (ends) {
            cut(splitter, out);
            return true;
        }
    }
    return false;
}

bool splitter_finish(Splitter *splitter, SplitStatement *out)
{
    if (splitter_is_idle(splitter))
        return false;
    cut(splitter, out); /* An open quote or comment goes too, for the server to name. */
    while (isspace((unsigned char)out->sql.data[out->sql.length - 1]))
        out->sql.length--;
    return true;
}

void splitter_deinit(Splitter *splitter)
{
    buffer_deinit(&splitter->text);
    *splitter = (Splitter){0};
}
