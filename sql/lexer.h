/* Text to tokens. A lexer is a plain value, so a copy of it looks ahead. Thread: any. */
#pragma once

#include "base/arena.h"
#include "base/error.h"
#include "sql/grammar.h"

#define TOKEN_END_OF_INPUT 0

typedef struct Token {
    int kind;
    int position, length; /* As written. */
    bool quoted;
    const char *text; /* Without quotes or escapes; a bare word is in lower case. */
} Token;

static inline bool token_is(Token token, const char *text)
{
    return strcmp(token.text, text) == 0;
}

typedef struct Lexer {
    Slice sql;
    size_t at;
    Arena *arena;
} Lexer;

/* Every word comes as TOKEN_ID; keywords.h tells them apart. */
MUST_CHECK bool lexer_next(Lexer *lexer, Token *token, Error *err);
/* Steps over the phrase if it comes next: bare words and symbols with one space between them, where
 * "_" is any token. */
bool lexer_accept(Lexer *lexer, const char *phrase);
/* The first byte of the next token, or 0. */
char lexer_peek(const Lexer *lexer);
