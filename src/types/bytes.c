#include "types/bytes.h"

#include "types/scan.h"

#include <openssl/crypto.h>
#include <openssl/evp.h>

char *hex_print(char *out, Slice bytes)
{
    static const char digits[] = "0123456789abcdef";
    for (size_t i = 0; i < bytes.length; i++) {
        *out++ = digits[(uint8_t)bytes.data[i] >> 4];
        *out++ = digits[bytes.data[i] & 0xF];
    }
    return out;
}

bool hex_parse(Slice text, Arena *arena, Slice *out)
{
    char *bytes = arena_alloc(arena, text.length / 2);
    size_t length = 0;
    for (scan_spaces(&text); text.length >= 2; scan_spaces(&text)) {
        const char *pair = scan_take(&text, 2).data;
        int high = OPENSSL_hexchar2int(pair[0]), low = OPENSSL_hexchar2int(pair[1]);
        if (high < 0 || low < 0)
            return false;
        bytes[length++] = (char)(high << 4 | low);
    }
    *out = (Slice){bytes, length};
    return text.length == 0;
}

static bool scan_octal_byte(Slice *rest, char *byte)
{
    int value = 0;
    for (int i = 0; i < 3; i++) {
        if (scan_peek(*rest) < '0' || scan_peek(*rest) > '7')
            return false;
        value = value * 8 + (*scan_take(rest, 1).data - '0');
    }
    *byte = (char)value;
    return value <= UINT8_MAX;
}

bool escaped_bytes_parse(Slice text, Arena *arena, Slice *out)
{
    char *bytes = arena_alloc(arena, text.length);
    size_t length = 0;
    for (; text.length > 0; length++) {
        bytes[length] = *scan_take(&text, 1).data;
        if (bytes[length] == '\\' && !scan_char(&text, '\\') &&
            !scan_octal_byte(&text, &bytes[length]))
            return false;
    }
    *out = (Slice){bytes, length};
    return true;
}

static bool parse_base64(Slice text, bool needs_padding, Arena *arena, Slice *out)
{
    uint8_t *digits = arena_alloc(arena, text.length + 3);
    size_t count = 0, padding = 0;
    for (size_t i = 0; i < text.length; i++) {
        char digit = text.data[i];
        if (char_is_space(digit))
            continue;
        if (digit == '-' || (padding > 0 && digit != '=')) /* OpenSSL lets these pass. */
            return false;
        padding += digit == '=';
        digits[count++] = (uint8_t)digit;
    }
    for (; !needs_padding && count % 4 != 0; padding++)
        digits[count++] = '=';
    uint8_t *bytes = arena_alloc(arena, count);
    int size = EVP_DecodeBlock(bytes, digits, (int)count);
    *out = (Slice){(const char *)bytes, size - padding};
    return size >= 0 && padding <= 2;
}

bool base64_parse(Slice text, Arena *arena, Slice *out)
{
    return parse_base64(text, true, arena, out);
}

bool base64_parse_loosely(Slice text, Arena *arena, Slice *out)
{
    return parse_base64(text, false, arena, out);
}
