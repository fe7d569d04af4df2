#include "commands/dump/stored_text.h"

#include "commands/queries.h"
#include "sql/lexer.h"
#include "types/scan.h"

typedef struct Reviser {
    Script *script;
    Revision *revision;
    Lexer lexer;
    Buffer out;
    size_t copied; /* Of the text, so far. */
} Reviser;

static void replace(Reviser *self, size_t from, size_t to, const char *text)
{
    buffer_append(&self->out, self->lexer.sql.data + self->copied, from - self->copied);
    buffer_append_text(&self->out, text);
    self->copied = to;
}

/* "name [= value]", up to the comma or bracket. */
static bool read_item(Lexer *lexer, Property *out, Error *err)
{
    Token token;
    if (!lexer_next(lexer, &token, err))
        return false;
    *out = (Property){token.text, "true"};
    if (lexer_accept(lexer, "="))
        out->value = "";
    while (strchr(",)", lexer_peek(lexer)) == NULL) { /* A number's sign is a token too. */
        if (!lexer_next(lexer, &token, err))
            return false;
        out->value = arena_printf(lexer->arena, "%s%s", out->value, token.text);
    }
    return true;
}

static bool add_unstated(Reviser *self, Properties *list)
{
    size_t before = list->count;
    list_each (property, &self->revision->added)
        if (properties_text(list, property->name, NULL) == NULL)
            list_push_in(self->script->arena, list, *property);
    return list->count > before;
}

static const char *with_clause(Reviser *self, const char *words, const Properties *list)
{
    Arena *arena = self->script->arena;
    properties_merge(&self->revision->stated, arena, list);
    return list->count == 0
               ? ""
               : arena_printf(arena, "%s %s", words, script_properties(self->script, list));
}

/* The lexer is past the bracket, and the list's `words` began at `from`. */
static bool revise_list(Reviser *self, size_t from, const char *words, bool is_own, Error *err)
{
    Properties list = {0};
    bool differs = false;
    do {
        Property item;
        if (!read_item(&self->lexer, &item, err))
            return false;
        const char *stated = item.value;
        if (is_own)
            item.value = properties_text(&self->revision->changed, item.name, stated);
        bool stays = !query_resumes(&(Properties){&item, 1});
        if (stays)
            list_push_in(self->script->arena, &list, item);
        differs |= !stays || strcmp(item.value, stated) != 0;
    } while (lexer_accept(&self->lexer, ","));
    lexer_accept(&self->lexer, ")");
    differs |= is_own && add_unstated(self, &list);
    const char *clause = with_clause(self, words, &list);
    if (differs)
        replace(self, from, self->lexer.at, clause);
    return true;
}

static void insert_own_list(Reviser *self, size_t at, bool is_last)
{
    const char *clause = with_clause(self, is_last ? " WITH" : "WITH", &self->revision->added);
    if (*clause != '\0')
        replace(self, at, at,
                arena_printf(self->script->arena, "%s%s", clause, is_last ? "" : " "));
}

static bool revise(Reviser *self, Error *err)
{
    Lexer *lexer = &self->lexer;
    bool awaits_own_list = true; /* It comes before the first AS outside brackets. */
    for (int depth = 0;;) {
        Token token;
        if (!lexer_next(lexer, &token, err))
            return false;
        if (token.kind == TOKEN_END_OF_INPUT)
            break;
        size_t from = lexer->at - (size_t)token.length;
        bool is_word = token.kind == TOKEN_ID && !token.quoted;
        bool is_own_place = awaits_own_list && depth == 0;
        depth += (token.kind == TOKEN_OPEN) - (token.kind == TOKEN_CLOSE_PAREN);
        if (is_word && token_is(token, "query") && lexer_accept(lexer, "with (")) {
            if (!revise_list(self, from, "QUERY WITH", false, err))
                return false;
        } else if (is_word && token_is(token, "with") && lexer_accept(lexer, "(")) {
            if (!revise_list(self, from, "WITH", is_own_place, err))
                return false;
            awaits_own_list &= !is_own_place;
        } else if (is_word && token_is(token, "as") && is_own_place) {
            insert_own_list(self, from, false);
            awaits_own_list = false;
        }
    }
    if (awaits_own_list)
        insert_own_list(self, lexer->sql.length, true);
    replace(self, lexer->sql.length, lexer->sql.length, "");
    return true;
}

const char *stored_text_revise(Script *script, const char *sql, Revision *revision, Error *err)
{
    Reviser self = {script, revision, {slice_of(sql), .arena = script->arena}};
    const char *text =
        revise(&self, err) ? arena_text(script->arena, slice_trim(buffer_slice(&self.out))) : NULL;
    buffer_deinit(&self.out);
    return text;
}
