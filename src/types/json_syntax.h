/* JSON's grammar (RFC 8259): finds where a value ends, checking it without converting it. Encoding
 * is left to whoever uses the text. The input must be followed by STRING_STRIDE readable bytes,
 * unless the scanner says that it is not.
 * Functions that take a place return the place after what they read, or NULL with the fault in the
 * scanner. */
#pragma once

#include "base/arena.h"
#include "base/error.h"
#include "types/json_kernels.h"

#define JSON_MAX_DEPTH 2048

typedef enum TokenKind {
    TOKEN_ABSENT,
    TOKEN_NULL,
    TOKEN_BOOLEAN,
    TOKEN_INTEGER, /* A number without fraction or exponent. */
    TOKEN_NUMBER,
    TOKEN_NESTED,
    TOKEN_ASCII_STRING, /* Strings come last, from the plainest. */
    TOKEN_RAW_STRING,
    TOKEN_ESCAPED_STRING,
} TokenKind;

/* A value's text, with its quotes if it has any. */
typedef struct Token {
    const char *start;
    uint32_t length;
    uint16_t kind;  /* TokenKind */
    uint16_t match; /* NameMatch: how well its key fits the column that holds it. */
} Token;

typedef struct SyntaxFault {
    const char *cause, *at;
} SyntaxFault;

typedef struct Scanner {
    PlainRun plain_run;
    DigitRun digit_run;
    const char *end;
    SyntaxFault fault;
    bool unpadded;
} Scanner;

static inline bool token_is_string(const Token *token)
{
    return token->kind >= TOKEN_ASCII_STRING;
}

static inline bool token_is_number(const Token *token)
{
    return token->kind == TOKEN_INTEGER || token->kind == TOKEN_NUMBER;
}

static inline bool token_is_object(const Token *token)
{
    return token->kind == TOKEN_NESTED && *token->start == '{';
}

static inline bool token_is_array(const Token *token)
{
    return token->kind == TOKEN_NESTED && *token->start == '[';
}

static inline Slice token_text(const Token *token)
{
    return (Slice){token->start, token->length};
}

static inline Slice token_between_quotes(const Token *token)
{
    return (Slice){token->start + 1, token->length - 2};
}

static inline bool json_is_space(char byte)
{
    return byte == ' ' || byte == '\n' || byte == '\r' || byte == '\t';
}

/* NUL at the end of the input. */
static inline char json_peek(const Scanner *scanner, const char *at)
{
    return at < scanner->end ? *at : (char)0;
}

static inline const char *json_skip_space(const Scanner *scanner, const char *at)
{
    while (json_is_space(json_peek(scanner, at)))
        at++;
    return at;
}

const char *json_fail(Scanner *scanner, const char *at, const char *cause);
const char *json_scan_value(Scanner *scanner, const char *at, TokenKind *kind);
/* Reads a key and its colon, with the spaces around them. At least one byte follows. */
const char *json_scan_key(Scanner *scanner, const char *at, Token *key);
/* The contents of a string, in the input or the arena. False if it escapes half a surrogate pair.
 */
MUST_CHECK bool json_unquote(const Token *string, Arena *arena, Slice *out);

/* The rest needs no padding. */

/* Checks that the text is one value. */
MUST_CHECK bool json_parse(Slice text, Token *out, Error *err);
/* The same for text that is known to be valid, in constant time unless it is a scalar. */
Token json_token(Slice text);

/* Goes through the members of a valid object or the elements of a valid array. */
typedef struct JsonWalk {
    Scanner scanner;
    const char *at;
    bool is_object;
    Token key, value;
} JsonWalk;

/* Anything but an object or an array has no members. */
JsonWalk json_walk(const Token *container);
/* Sets `value`, and for an object `key`. False after the last. */
bool json_next(JsonWalk *walk);
