#include "server/http/body.h"

#include "base/suggest.h"
#include "formats/framing.h"
#include "types/text.h"

const char *body_text(const Token *token, Arena *arena, Error *err)
{
    Slice text = token_text(token);
    if (token_is_string(token) && !json_unquote(token, arena, &text)) {
        error_set(err, SQLSTATE_INVALID_ENCODING, "a string has half of a surrogate pair");
        return NULL;
    }
    return text_check_encoding(text, err) ? arena_text(arena, text) : NULL;
}

static bool set_member(Member *member, const Token *value, Arena *arena, Error *err)
{
    static const char *const nouns[] = {"a string", "an array", "an object"};
    const bool fits[] = {token_is_string(value), token_is_array(value), token_is_object(value)};
    if (value->kind == TOKEN_NULL)
        return true;
    if (member->token.kind != TOKEN_ABSENT)
        return error_set(err, SQLSTATE_PROTOCOL_VIOLATION, "\"%s\" is given twice", member->name);
    if (!fits[member->kind])
        return error_set(err, SQLSTATE_PROTOCOL_VIOLATION, "\"%s\" must be %s", member->name,
                         nouns[member->kind]);
    member->token = *value;
    return member->kind != MEMBER_STRING || (member->text = body_text(value, arena, err)) != NULL ||
           error_prefix(err, "\"%s\"", member->name);
}

static bool read_member(const JsonWalk *walk, Member *const *members, Arena *arena, Error *err)
{
    Suggestion suggestion = {.typed = body_text(&walk->key, arena, err)};
    if (suggestion.typed == NULL)
        return false;
    for (; *members != NULL; members++) {
        if (strcmp((*members)->name, suggestion.typed) == 0)
            return set_member(*members, &walk->value, arena, err);
        suggestion_consider(&suggestion, (*members)->name);
    }
    error_set(err, SQLSTATE_PROTOCOL_VIOLATION, "unknown member \"%s\" in the body",
              suggestion.typed);
    suggestion_hint(&suggestion, err);
    return false;
}

bool body_read(Request *request, size_t max_size, Member *const *members, Error *err)
{
    if (request_body_size(request) > max_size)
        return error_set(err, SQLSTATE_LIMIT_EXCEEDED, "the body is longer than %zu bytes",
                         max_size);
    Slice body = without_byte_order_mark(request_take_body(request));
    Token object;
    if (!text_check_encoding(body, err) || !json_parse(body, &object, err))
        return error_prefix(err, "the body");
    if (!token_is_object(&object))
        return error_set(err, SQLSTATE_PROTOCOL_VIOLATION, "the body must be a JSON object");
    for (JsonWalk walk = json_walk(&object); json_next(&walk);)
        if (!read_member(&walk, members, &request->arena, err))
            return false;
    for (; *members != NULL; members++)
        if ((*members)->is_required && (*members)->token.kind == TOKEN_ABSENT)
            return error_set(err, SQLSTATE_PROTOCOL_VIOLATION, "the body has no \"%s\"",
                             (*members)->name);
    return true;
}
