#include "types/json_syntax.h"

const char *json_fail(Scanner *scanner, const char *at, const char *cause)
{
    scanner->fault = at < scanner->end
                         ? (SyntaxFault){cause, at}
                         : (SyntaxFault){scanner->unpadded ? "the text ends too soon"
                                                           : "the record ends too soon",
                                         scanner->end};
    return NULL;
}

/* What a backslash and this letter stand for; zero if nothing. */
static const char simple_escapes[256] = {
    ['"'] = '"',  ['\\'] = '\\', ['/'] = '/',  ['b'] = '\b',
    ['f'] = '\f', ['n'] = '\n',  ['r'] = '\r', ['t'] = '\t',
};

/* Four hexadecimal digits; negative if they are not. */
static int read_code_unit(const char *at)
{
    int unit = 0;
    for (int i = 0; i < 4; i++) {
        int digit = hex_digit_value(at[i]);
        if (digit < 0)
            return -1;
        unit = unit << 4 | digit;
    }
    return unit;
}

static const char *scan_escape(Scanner *scanner, const char *at)
{
    char letter = json_peek(scanner, at + 1);
    if (simple_escapes[(uint8_t)letter] != 0)
        return at + 2;
    if (letter == 'u' && scanner->end - at >= 6 && read_code_unit(at + 2) >= 0)
        return at + 6;
    return json_fail(scanner, at, "invalid escape in a string");
}

/* Copies the end of unpadded input, so that a stride may be read from it. */
static const char *padded(const Scanner *scanner, const char *at, char room[STRING_STRIDE])
{
    if (LIKELY(!scanner->unpadded) || scanner->end - at >= STRING_STRIDE)
        return at;
    memset(room, 0, STRING_STRIDE);
    return memcpy(room, at, (size_t)(scanner->end - at));
}

static const char *scan_string(Scanner *scanner, const char *at, TokenKind *kind)
{
    *kind = TOKEN_ASCII_STRING;
    for (at++; at != NULL;) {
        char room[STRING_STRIDE];
        size_t run = scanner->plain_run(padded(scanner, at, room), *kind == TOKEN_ASCII_STRING);
        at += run;
        if (at >= scanner->end)
            return json_fail(scanner, at, NULL);
        if (run == STRING_STRIDE)
            continue;
        if (*at == '"')
            return at + 1;
        if ((uint8_t)*at < ' ')
            return json_fail(scanner, at, "control character in a string");
        *kind = *at == '\\' ? TOKEN_ESCAPED_STRING : TOKEN_RAW_STRING;
        while (at != NULL && json_peek(scanner, at) == '\\')
            at = scan_escape(scanner, at);
    }
    return NULL;
}

static const char *scan_digits(Scanner *scanner, const char *start)
{
    const char *at = start;
    size_t run;
    do {
        char room[STRING_STRIDE];
        run = scanner->digit_run(padded(scanner, at, room));
        at += run;
    } while (run == DIGIT_STRIDE && at < scanner->end);
    at = MIN(at, scanner->end);
    return at > start ? at : json_fail(scanner, at, "expected a digit");
}

static const char *scan_number(Scanner *scanner, const char *at, TokenKind *kind)
{
    *kind = TOKEN_INTEGER;
    const char *digits = at + (*at == '-');
    at = scan_digits(scanner, digits);
    if (at != NULL && *digits == '0' && at - digits > 1)
        return json_fail(scanner, digits, "leading zero in a number");
    if (at != NULL && json_peek(scanner, at) == '.') {
        *kind = TOKEN_NUMBER;
        at = scan_digits(scanner, at + 1);
    }
    if (at != NULL && (json_peek(scanner, at) | 0x20) == 'e') {
        *kind = TOKEN_NUMBER;
        char sign = json_peek(scanner, ++at);
        at = scan_digits(scanner, at + (sign == '+' || sign == '-'));
    }
    return at;
}

static ALWAYS_INLINE const char *scan_word(Scanner *scanner, const char *at, const char *word)
{
    if (slice_starts_with((Slice){at, (size_t)(scanner->end - at)}, slice_of(word)))
        return at + strlen(word);
    return json_fail(scanner, at, "expected a value");
}

const char *json_scan_key(Scanner *scanner, const char *at, Token *key)
{
    const char *start = json_skip_space(scanner, at);
    if (json_peek(scanner, start) != '"')
        return json_fail(scanner, start, "expected a field name in double quotes");
    TokenKind kind;
    at = scan_string(scanner, start, &kind);
    if (at == NULL)
        return NULL;
    *key = (Token){start, (uint32_t)(at - start), (uint16_t)kind};
    at = json_skip_space(scanner, at);
    if (json_peek(scanner, at) != ':')
        return json_fail(scanner, at, "expected \":\"");
    at = json_skip_space(scanner, at + 1);
    return at < scanner->end ? at : json_fail(scanner, at, NULL);
}

static const char *scan_value(Scanner *scanner, const char *at, int depth, TokenKind *kind);

static const char *scan_nested(Scanner *scanner, const char *at, int depth)
{
    if (depth > JSON_MAX_DEPTH)
        return json_fail(scanner, at, "values are nested too deeply");
    bool is_object = *at == '{';
    char closer = is_object ? '}' : ']';
    at = json_skip_space(scanner, at + 1);
    if (json_peek(scanner, at) == closer)
        return at + 1;
    for (;; at++) {
        Token key;
        TokenKind kind;
        at = is_object ? json_scan_key(scanner, at, &key) : json_skip_space(scanner, at);
        if (at == NULL || (at = scan_value(scanner, at, depth, &kind)) == NULL)
            return NULL;
        at = json_skip_space(scanner, at);
        if (json_peek(scanner, at) == closer)
            return at + 1;
        if (json_peek(scanner, at) != ',')
            return json_fail(scanner, at,
                             is_object ? "expected \",\" or \"}\"" : "expected \",\" or \"]\"");
    }
}

static const char *scan_value(Scanner *scanner, const char *at, int depth, TokenKind *kind)
{
    switch (json_peek(scanner, at)) {
    case '"':
        return scan_string(scanner, at, kind);
    case '-':
    case '0' ... '9':
        return scan_number(scanner, at, kind);
    case '{':
    case '[':
        *kind = TOKEN_NESTED;
        return scan_nested(scanner, at, depth + 1);
    case 't':
        *kind = TOKEN_BOOLEAN;
        return scan_word(scanner, at, "true");
    case 'f':
        *kind = TOKEN_BOOLEAN;
        return scan_word(scanner, at, "false");
    default:
        *kind = TOKEN_NULL;
        return scan_word(scanner, at, "null");
    }
}

const char *json_scan_value(Scanner *scanner, const char *at, TokenKind *kind)
{
    return scan_value(scanner, at, 0, kind);
}

static char *put_utf8(char *out, int point)
{
    static const uint8_t leads[] = {0x00, 0xc0, 0xe0, 0xf0};
    int followers = (point >= 0x80) + (point >= 0x800) + (point >= 0x10000);
    *out++ = (char)(leads[followers] | point >> (6 * followers));
    while (followers-- > 0)
        *out++ = (char)(0x80 | (point >> (6 * followers) & 0x3f));
    return out;
}

/* Reads \uXXXX, or a surrogate pair of them. Negative for half a pair. */
static int read_code_point(const char **at)
{
    int high = read_code_unit(*at + 2);
    *at += 6;
    if ((high & 0xf800) != 0xd800)
        return high;
    if (high >= 0xdc00 || (*at)[0] != '\\' || (*at)[1] != 'u')
        return -1;
    int low = read_code_unit(*at + 2);
    *at += 6;
    return (low & 0xfc00) == 0xdc00 ? 0x10000 + ((high & 0x3ff) << 10 | (low & 0x3ff)) : -1;
}

bool json_unquote(const Token *string, Arena *arena, Slice *out)
{
    *out = token_between_quotes(string);
    if (string->kind != TOKEN_ESCAPED_STRING)
        return true;
    const char *at = out->data, *end = at + out->length;
    char *start = arena_alloc(arena, out->length), *next = start;
    while (at < end) {
        if (*at != '\\') {
            const char *escape = memchr(at, '\\', (size_t)(end - at));
            size_t length = (size_t)((escape != NULL ? escape : end) - at);
            next = mempcpy(next, at, length);
            at += length;
        } else if (at[1] != 'u') {
            *next++ = simple_escapes[(uint8_t)at[1]];
            at += 2;
        } else {
            int point = read_code_point(&at);
            if (point < 0)
                return false;
            next = put_utf8(next, point);
        }
    }
    *out = (Slice){start, (size_t)(next - start)};
    return true;
}

static Scanner unpadded_scanner(const char *end)
{
    return (Scanner){plain_run_portable, digit_run_portable, end, .unpadded = true};
}

static const char *scan_token(Scanner *scanner, const char *at, Token *out)
{
    TokenKind kind;
    const char *start = json_skip_space(scanner, at), *end = scan_value(scanner, start, 0, &kind);
    if (end == NULL)
        return NULL;
    *out = (Token){start, (uint32_t)(end - start), (uint16_t)kind};
    return json_skip_space(scanner, end);
}

bool json_parse(Slice text, Token *out, Error *err)
{
    const char *start = text.length > 0 ? text.data : "";
    Scanner scanner = unpadded_scanner(start + text.length);
    const char *end = scan_token(&scanner, start, out);
    if (end == scanner.end)
        return true;
    if (end != NULL)
        json_fail(&scanner, end, "expected the end of the text");
    error_set(err, SQLSTATE_INVALID_TEXT, "invalid input syntax for type json");
    return error_detail(err, "%s at byte %td", scanner.fault.cause, scanner.fault.at - start + 1);
}

Token json_token(Slice text)
{
    Scanner scanner = unpadded_scanner(text.data + text.length);
    const char *start = json_skip_space(&scanner, text.data);
    while (json_is_space(scanner.end[-1]))
        scanner.end--;
    Token token = {start, (uint32_t)(scanner.end - start), TOKEN_NESTED};
    if (*start != '{' && *start != '[')
        scan_token(&scanner, start, &token);
    return token;
}

JsonWalk json_walk(const Token *container)
{
    if (container->kind != TOKEN_NESTED)
        return (JsonWalk){0};
    /* The closing bracket is left out, so that the last member ends the input. */
    JsonWalk walk = {unpadded_scanner(container->start + container->length - 1),
                     .is_object = token_is_object(container)};
    walk.at = json_skip_space(&walk.scanner, container->start + 1);
    return walk;
}

bool json_next(JsonWalk *walk)
{
    Scanner *scanner = &walk->scanner;
    if (walk->at == NULL || walk->at == scanner->end)
        return false;
    const char *at = walk->at + (*walk->at == ',');
    if (walk->is_object)
        at = json_scan_key(scanner, at, &walk->key);
    walk->at = at == NULL ? NULL : scan_token(scanner, at, &walk->value);
    return walk->at != NULL;
}
