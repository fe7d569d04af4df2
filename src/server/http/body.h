/* A request's body, as a JSON object with known members. Values stay tokens, so a number keeps all
 * its digits. Thread: loop. */
#pragma once

#include "server/http/request.h"
#include "types/json_value.h"

typedef enum MemberKind {
    MEMBER_STRING,
    MEMBER_ARRAY,
    MEMBER_OBJECT,
} MemberKind;

typedef struct Member {
    const char *name;
    MemberKind kind;
    bool is_required;

    Token token;      /* TOKEN_ABSENT if it is left out or null. */
    const char *text; /* Of a string. */
} Member;

/* `members` ends with NULL. What they are set to lives as long as the request. */
MUST_CHECK bool body_read(Request *request, size_t max_size, Member *const *members, Error *err);
/* A string's contents, or any other value's JSON. NULL if it is not valid text. */
MUST_CHECK const char *body_text(const Token *token, Arena *arena, Error *err);
