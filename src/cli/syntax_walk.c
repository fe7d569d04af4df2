#include "cli/syntax_walk.h"

#include "cli/help.h"
#include "sql/lexer.h"

#include <ctype.h>
#include <strings.h>

#define REPEAT ", ..."
#define WORD_BYTES "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz_"
/* Keeps a long list, or statements within statements, from using up the stack or the patience. */
#define MAX_STEPS 20000

typedef struct Walk {
    const Words *words;
    Arena *arena;
    Expected expected;
    size_t steps;
} Walk;

Words words_read(Slice text, Arena *arena)
{
    Words words = {0};
    Lexer lexer = {.sql = text, .arena = arena};
    Token token;
    while (lexer_next(&lexer, &token, &(Error){0}) && token.kind != TOKEN_END_OF_INPUT) {
        Word word = {NULL, token.text, token.kind == TOKEN_ID, !token.quoted};
        if (word.is_name && words.count > 1 && word_is(&words.items[words.count - 1], ".")) {
            words.count -= 2;
            word.qualifier = words.items[words.count].text;
        }
        list_push_in(arena, &words, word);
    }
    return words;
}

bool word_is(const Word *word, const char *text)
{
    return word->is_bare && word->qualifier == NULL && strcasecmp(word->text, text) == 0;
}

/* The first of these bytes that is outside any further bracket. */
static const char *find_outside(const char *at, const char *wanted)
{
    for (int depth = 0; depth > 0 || strchr(wanted, *at) == NULL; at++)
        depth += (strchr("([{", *at) != NULL) - (strchr(")]}", *at) != NULL);
    return at;
}

static const char *end_of_element(const char *at)
{
    if (strchr("([{", *at) != NULL)
        return find_outside(at + 1, ")]}") + 1;
    if (*at == '\'')
        return strchr(at + 1, '\'') + 1;
    return at + MAX(strspn(at, WORD_BYTES), 1);
}

/* The word after the bracket that closes the one at `next`, or 0 if it is still open. */
static size_t skip_brackets(const Words *words, size_t next)
{
    for (int depth = 0; next < words->count; next++) {
        depth += word_is(&words->items[next], "(") - word_is(&words->items[next], ")");
        if (depth == 0)
            return next + 1;
    }
    return 0;
}

static void follow(Walk *walk, const char *at, size_t next);
static void follow_all(Walk *walk, size_t next);

/* `element` has just matched, and may be repeated after a comma. */
static void follow_after(Walk *walk, const char *element, size_t next)
{
    const char *end = end_of_element(element);
    if (strncmp(end, REPEAT, strlen(REPEAT)) == 0) {
        if (next < walk->words->count && word_is(&walk->words->items[next], ","))
            follow(walk, element, next + 1);
        end += strlen(REPEAT);
    }
    follow(walk, end, next);
}

static void follow_group(Walk *walk, const char *open, size_t next)
{
    for (const char *at = open; *at != ']' && *at != '}'; at = find_outside(at + 1, "|]}"))
        follow(walk, at + 1, next);
    if (*open == '[')
        follow(walk, end_of_element(open), next);
}

/* From the end of one of its choices. */
static void leave_group(Walk *walk, const char *at, size_t next)
{
    for (int depth = 1; depth > 0;
         depth += (strchr("]}", *at) != NULL) - (strchr("[{", *at) != NULL))
        at--;
    follow_after(walk, at, next);
}

static void follow_word(Walk *walk, const char *at, size_t next)
{
    const char *name = arena_text(walk->arena, (Slice){at, (size_t)(end_of_element(at) - at)});
    const Word *word = next < walk->words->count ? &walk->words->items[next] : NULL;
    bool is_placeholder = islower((unsigned char)*at) || *at == '\'';
    if (strcmp(name, "statement") == 0) {
        follow_all(walk, next);
    } else if (strcmp(name, "select") == 0) {
        follow(walk, "{SELECT | WITH} expression", next);
    } else if (strcmp(name, "expression") == 0 || strcmp(name, "condition") == 0) {
        walk->expected.in_expression = true;
    } else if (word != NULL) {
        if (is_placeholder ? !word_is(word, ",") && !word_is(word, "(") : word_is(word, name))
            follow_after(walk, at, next + 1);
    } else if (is_placeholder) {
        list_push_in(walk->arena, &walk->expected.placeholders, name);
    } else if (isupper((unsigned char)*at)) {
        list_push_in(walk->arena, &walk->expected.keywords, name);
    }
}

static void follow_brackets(Walk *walk, const char *open, size_t next)
{
    if (next == walk->words->count || !word_is(&walk->words->items[next], "("))
        return;
    size_t after = skip_brackets(walk->words, next);
    if (after > 0)
        follow_after(walk, open, after);
    else
        walk->expected.in_expression = true;
}

static void follow(Walk *walk, const char *at, size_t next)
{
    while (*at == ' ' || (at[0] == '\n' && at[1] == ' '))
        at++;
    if (*at == '\0' || *at == '\n' || ++walk->steps > MAX_STEPS)
        return;
    if (*at == '[' || *at == '{')
        follow_group(walk, at, next);
    else if (*at == '|' || *at == ']' || *at == '}')
        leave_group(walk, at, next);
    else if (*at == '(')
        follow_brackets(walk, at, next);
    else
        follow_word(walk, at, next);
}

static void follow_all(Walk *walk, size_t next)
{
    for (const HelpTopic *topic = help_topics; topic->title != NULL; topic++)
        for (const char *at = topic->syntax; *at != '\0'; at++)
            if (at == topic->syntax || (at[-1] == '\n' && *at != ' '))
                follow(walk, at, next);
}

Expected syntax_expect(const Words *words, Arena *arena)
{
    Walk walk = {words, arena};
    follow_all(&walk, 0);
    return walk.expected;
}
