#include "cli/splitter.h"

#include <ctype.h>
#include <strings.h>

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

static bool is_word(Slice token, const char *word)
{
    return token.length == strlen(word) && strncasecmp(token.data, word, token.length) == 0;
}

static SplitterBlock block_after(Splitter *splitter, Slice token)
{
    if (!splitter->started)
        return is_word(token, "begin") ? BLOCK_AFTER_BEGIN : BLOCK_NONE;
    if (splitter->block == BLOCK_NONE)
        return BLOCK_NONE;
    if (splitter->block == BLOCK_AFTER_BEGIN && (is_word(token, "or") || is_word(token, "replace")))
        return BLOCK_AFTER_BEGIN;
    if (splitter->block == BLOCK_AFTER_BEGIN)
        return is_word(token, "application") ? BLOCK_INSIDE : BLOCK_NONE;
    if (splitter->block == BLOCK_AFTER_END && is_word(token, "application"))
        return BLOCK_NONE;
    if (is_word(token, "end") && splitter->open_cases == 0)
        return BLOCK_AFTER_END;
    splitter->open_cases += is_word(token, "case") - is_word(token, "end");
    return BLOCK_INSIDE;
}

static void mark_start(Splitter *splitter)
{
    if (splitter->started)
        return;
    splitter->start = splitter->inner_start = splitter->scanned;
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
    size_t length = scan_token(splitter, at);
    splitter->block = block_after(splitter, (Slice){at, length});
    splitter->started = true;
    return length;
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
        if (ends && splitter->block >= BLOCK_INSIDE) {
            splitter->block = BLOCK_INSIDE;
            splitter->inner_start = splitter->scanned;
            splitter->open_cases = 0;
        } else if (ends) {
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

Slice splitter_pending(const Splitter *splitter)
{
    if (splitter_is_idle(splitter))
        return slice_of("");
    return (Slice){splitter->text.data + splitter->inner_start,
                   splitter->text.length - splitter->inner_start};
}

void splitter_deinit(Splitter *splitter)
{
    buffer_deinit(&splitter->text);
    *splitter = (Splitter){0};
}
