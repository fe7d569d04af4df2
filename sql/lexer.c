#include "sql/lexer.h"

#include "base/buffer.h"
#include "sql/parser.h"
#include "types/text.h"

#include <ctype.h>
#include <utf8proc.h>

#define UUID_SHAPE "xxxxxxxx-xxxx-xxxx-xxxx-xxxxxxxxxxxx"

/* A symbol stands before those that begin it; the commonest stand first. */
/* clang-format off */
static const struct {
    const char *text;
    int kind;
} symbols[] = {
    {",", TOKEN_COMMA}, {"(", TOKEN_OPEN}, {")", TOKEN_CLOSE_PAREN}, {";", TOKEN_SEMICOLON},
    {".", TOKEN_DOT}, {"->>", TOKEN_OPERATOR}, {"->", TOKEN_ARROW}, {"-", TOKEN_MINUS},
    {"+", TOKEN_PLUS}, {"*", TOKEN_STAR}, {"/", TOKEN_DIVIDE}, {"%", TOKEN_DIVIDE},
    {"^", TOKEN_CARET}, {"::", TOKEN_TYPECAST}, {":=", TOKEN_ASSIGN}, {":", TOKEN_COLON},
    {"=>", TOKEN_RESERVED}, {"=", TOKEN_EQUALS}, {"<>", TOKEN_COMPARE}, {"!=", TOKEN_COMPARE},
    {"<=", TOKEN_COMPARE}, {">=", TOKEN_COMPARE}, {"<<", TOKEN_OPERATOR}, {">>", TOKEN_OPERATOR},
    {"<@", TOKEN_OPERATOR}, {"<", TOKEN_COMPARE}, {">", TOKEN_COMPARE}, {"||", TOKEN_OPERATOR},
    {"|", TOKEN_BAR}, {"&&", TOKEN_OPERATOR}, {"&", TOKEN_OPERATOR}, {"#>>", TOKEN_OPERATOR},
    {"#>", TOKEN_OPERATOR}, {"#-", TOKEN_OPERATOR}, {"#", TOKEN_OPERATOR},
    {"!~~*", TOKEN_OPERATOR}, {"!~~", TOKEN_OPERATOR}, {"!~*", TOKEN_OPERATOR},
    {"!~", TOKEN_OPERATOR}, {"~~*", TOKEN_OPERATOR},
    {"~~", TOKEN_OPERATOR}, {"~*", TOKEN_OPERATOR}, {"~", TOKEN_TILDE}, {"@>", TOKEN_OPERATOR},
    {"[", TOKEN_OPEN_BRACKET}, {"]", TOKEN_CLOSE_BRACKET}, {"?&", TOKEN_OPERATOR},
    {"?", TOKEN_QUESTION}, {"{", TOKEN_OPEN_BRACE}, {"}", TOKEN_CLOSE_BRACE},
};
/* clang-format on */

/* The text holds no NUL, so 0 means its end. */
static unsigned char ahead(const Lexer *lexer, size_t distance)
{
    size_t at = lexer->at + distance;
    return at < lexer->sql.length ? (unsigned char)lexer->sql.data[at] : 0;
}

static Slice rest(const Lexer *lexer)
{
    return (Slice){lexer->sql.data + lexer->at, lexer->sql.length - lexer->at};
}

static bool looking_at(const Lexer *lexer, const char *text)
{
    return ahead(lexer, 0) == (unsigned char)text[0] &&
           slice_starts_with(rest(lexer), slice_of(text));
}

static bool starts_word(unsigned char byte)
{
    return byte >= 0x80 || isalpha(byte) || byte == '_';
}

static bool continues_word(unsigned char byte)
{
    return starts_word(byte) || isdigit(byte) || byte == '$';
}

/* Stays at the comment's start if it has no end. */
static bool skip_block_comment(Lexer *lexer)
{
    Lexer inside = *lexer;
    size_t depth = 0;
    do {
        if (ahead(&inside, 0) == 0)
            return false;
        bool opens = looking_at(&inside, "/*"), closes = looking_at(&inside, "*/");
        depth = depth + opens - closes;
        inside.at += opens || closes ? 2 : 1;
    } while (depth > 0);
    *lexer = inside;
    return true;
}

static bool skip_blanks(Lexer *lexer)
{
    for (;;) {
        if (isspace(ahead(lexer, 0))) {
            lexer->at++;
        } else if (looking_at(lexer, "--")) {
            while (strchr("\r\n", ahead(lexer, 0)) == NULL)
                lexer->at++;
        } else if (!looking_at(lexer, "/*")) {
            return true;
        } else if (!skip_block_comment(lexer)) {
            return false;
        }
    }
}

/* Takes the next `length` bytes as the token's text, in lower case. */
static bool take_folded(Lexer *lexer, size_t length, int kind, Token *token)
{
    char *text = arena_text(lexer->arena, (Slice){rest(lexer).data, length});
    for (size_t i = 0; i < length; i++)
        if (text[i] >= 'A' && text[i] <= 'Z')
            text[i] += 'a' - 'A';
    token->kind = kind;
    token->text = text;
    lexer->at += length;
    return true;
}

/* Reads up to `most` digits, and returns how many there were. */
static int read_digits(Lexer *lexer, int base, int most, uint32_t *number)
{
    static const char digits[] = "0123456789abcdef";
    int count = 0;
    for (*number = 0; count < most; count++, lexer->at++) {
        const char *digit = memchr(digits, tolower(ahead(lexer, 0)), (size_t)base);
        if (digit == NULL)
            break;
        *number = *number * (uint32_t)base + (uint32_t)(digit - digits);
    }
    return count;
}

static bool read_unicode_escape(Lexer *lexer, int digits, Buffer *out, Error *err)
{
    uint32_t code, low;
    bool whole = read_digits(lexer, 16, digits, &code) == digits;
    if (whole && code >> 10 == 0xD800 >> 10 && looking_at(lexer, "\\u")) {
        lexer->at += 2;
        whole = read_digits(lexer, 16, 4, &low) == 4 && low >> 10 == 0xDC00 >> 10;
        code = 0x10000 + ((code & 0x3FF) << 10) + (low & 0x3FF);
    }
    if (!whole || !utf8proc_codepoint_valid((int32_t)code))
        return error_set(err, SQLSTATE_INVALID_ESCAPE, "invalid Unicode escape");
    out->length += (size_t)utf8proc_encode_char((int32_t)code, (uint8_t *)buffer_reserve(out, 4));
    return true;
}

/* After a backslash that is not the last byte. */
static bool read_escape(Lexer *lexer, Buffer *out, Error *err)
{
    static const char letters[] = "bfnrt", meanings[] = "\b\f\n\r\t";
    uint32_t byte;
    if (read_digits(lexer, 8, 3, &byte) == 0) {
        char letter = lexer->sql.data[lexer->at++];
        if (letter == 'u' || letter == 'U')
            return read_unicode_escape(lexer, letter == 'u' ? 4 : 8, out, err);
        const char *known = strchr(letters, letter);
        if (letter != 'x' || read_digits(lexer, 16, 2, &byte) == 0)
            byte = (unsigned char)(known != NULL ? meanings[known - letters] : letter);
    }
    buffer_append_byte(out, (char)byte);
    return true;
}

/* Strings with only white space and a line break between them are one. */
static bool skip_to_continuation(Lexer *lexer)
{
    size_t gap = 0;
    while (isspace(ahead(lexer, gap)))
        gap++;
    if (ahead(lexer, gap) != '\'' || memchr(rest(lexer).data, '\n', gap) == NULL)
        return false;
    lexer->at += gap + 1;
    return true;
}

static bool read_quoted(Lexer *lexer, bool escapes, Buffer *out, Error *err)
{
    unsigned char quote = (unsigned char)lexer->sql.data[lexer->at++];
    while (ahead(lexer, 0) != 0) {
        unsigned char byte = (unsigned char)lexer->sql.data[lexer->at++];
        if (escapes && byte == '\\' && ahead(lexer, 0) != 0) {
            if (!read_escape(lexer, out, err))
                return false;
            continue;
        }
        if (byte == quote && ahead(lexer, 0) != quote) {
            if (quote == '\'' && skip_to_continuation(lexer))
                continue;
            return !escapes || text_check_encoding(buffer_slice(out), err);
        }
        lexer->at += byte == quote;
        buffer_append_byte(out, (char)byte);
    }
    return error_set(err, SQLSTATE_SYNTAX_ERROR, "unterminated quoted %s",
                     quote == '\'' ? "string" : "identifier");
}

static bool scan_quoted(Lexer *lexer, int kind, bool escapes, Token *token, Error *err)
{
    Buffer text = {0};
    lexer->at += escapes;
    bool ok = read_quoted(lexer, escapes, &text, err);
    token->kind = kind;
    token->quoted = true;
    token->text = arena_strdup(lexer->arena, buffer_text(&text));
    buffer_deinit(&text);
    if (ok && kind == TOKEN_ID && token->text[0] == '\0')
        return error_set(err, SQLSTATE_SYNTAX_ERROR, "zero-length delimited identifier");
    return ok;
}

static size_t skip_digits(const Lexer *lexer, size_t distance)
{
    while (isdigit(ahead(lexer, distance)))
        distance++;
    return distance;
}

static bool scan_number(Lexer *lexer, Token *token, Error *err)
{
    size_t length = skip_digits(lexer, 0);
    if (ahead(lexer, length) == '.')
        length = skip_digits(lexer, length + 1);
    if (tolower(ahead(lexer, length)) == 'e') {
        unsigned char sign = ahead(lexer, length + 1);
        size_t exponent = length + 1 + (sign == '+' || sign == '-');
        if (isdigit(ahead(lexer, exponent)))
            length = skip_digits(lexer, exponent);
    }
    if (starts_word(ahead(lexer, length)))
        return error_set(err, SQLSTATE_SYNTAX_ERROR, "trailing junk after numeric literal");
    return take_folded(lexer, length, TOKEN_NUMBER, token);
}

/* $1, or $tag$text$tag$. */
static bool scan_dollar(Lexer *lexer, Token *token, Error *err)
{
    if (isdigit(ahead(lexer, 1))) {
        lexer->at++;
        return take_folded(lexer, skip_digits(lexer, 0), TOKEN_PARAMETER, token);
    }
    Slice tag = {rest(lexer).data, 1};
    while (ahead(lexer, tag.length) != '$' && continues_word(ahead(lexer, tag.length)))
        tag.length++;
    if (ahead(lexer, tag.length++) != '$')
        return take_folded(lexer, 1, TOKEN_RESERVED, token);
    lexer->at += tag.length;
    Slice body = rest(lexer);
    const char *end = memmem(body.data, body.length, tag.data, tag.length);
    if (end == NULL)
        return error_set(err, SQLSTATE_SYNTAX_ERROR, "unterminated dollar-quoted string");
    body.length = (size_t)(end - body.data);
    lexer->at += body.length + tag.length;
    token->kind = TOKEN_STRING;
    token->quoted = true;
    token->text = arena_text(lexer->arena, body);
    return true;
}

/* A query's id is written bare, and is read as a name. */
static bool at_uuid(const Lexer *lexer)
{
    for (size_t i = 0; i < strlen(UUID_SHAPE); i++)
        if (UUID_SHAPE[i] == '-' ? ahead(lexer, i) != '-' : !isxdigit(ahead(lexer, i)))
            return false;
    return !continues_word(ahead(lexer, strlen(UUID_SHAPE)));
}

static bool scan_symbol(Lexer *lexer, Token *token)
{
    for (size_t i = 0; i < LENGTH_OF(symbols); i++) {
        if (looking_at(lexer, symbols[i].text)) {
            token->kind = symbols[i].kind;
            token->text = looking_at(lexer, "!=") ? "<>" : symbols[i].text;
            lexer->at += strlen(symbols[i].text);
            return true;
        }
    }
    return take_folded(lexer, 1, TOKEN_RESERVED, token);
}

static bool scan(Lexer *lexer, Token *token, Error *err)
{
    unsigned char first = ahead(lexer, 0);
    if (first == 0)
        return true;
    if (first == '\'' || (tolower(first) == 'e' && ahead(lexer, 1) == '\''))
        return scan_quoted(lexer, TOKEN_STRING, first != '\'', token, err);
    if (first == '"' || first == '`')
        return scan_quoted(lexer, TOKEN_ID, false, token, err);
    if (first == '$')
        return scan_dollar(lexer, token, err);
    if (at_uuid(lexer))
        return take_folded(lexer, strlen(UUID_SHAPE), TOKEN_ID, token);
    if (isdigit(first) || (first == '.' && isdigit(ahead(lexer, 1))))
        return scan_number(lexer, token, err);
    if (!starts_word(first))
        return scan_symbol(lexer, token);
    size_t length = 1;
    while (continues_word(ahead(lexer, length)))
        length++;
    return take_folded(lexer, length, TOKEN_ID, token);
}

bool lexer_next(Lexer *lexer, Token *token, Error *err)
{
    bool ok =
        skip_blanks(lexer) || error_set(err, SQLSTATE_SYNTAX_ERROR, "unterminated /* comment");
    size_t start = lexer->at;
    *token = (Token){.kind = TOKEN_END_OF_INPUT, .position = (int)start + 1, .text = ""};
    ok = ok && scan(lexer, token, err);
    token->length = (int)(lexer->at - start);
    if (ok && token->kind == TOKEN_ID && strlen(token->text) > MAX_NAME_LENGTH)
        ok = error_set(err, SQLSTATE_NAME_TOO_LONG, "a name can have at most %d bytes",
                       MAX_NAME_LENGTH);
    return ok || error_at(err, token->position);
}

bool lexer_accept(Lexer *lexer, const char *phrase)
{
    Lexer further = *lexer;
    while (*phrase != '\0') {
        Slice word = {phrase, strcspn(phrase, " ")};
        Token token;
        Error ignored; /* It is met again when the parser gets there. */
        if (!lexer_next(&further, &token, &ignored))
            return false;
        if (!slice_equals(word, slice_of("_")) &&
            (token.quoted || !slice_equals(word, slice_of(token.text))))
            return false;
        phrase += word.length + (phrase[word.length] == ' ');
    }
    *lexer = further;
    return true;
}

char lexer_peek(const Lexer *lexer)
{
    Lexer further = *lexer;
    return skip_blanks(&further) ? (char)ahead(&further, 0) : 0;
}
