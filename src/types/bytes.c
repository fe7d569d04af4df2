#include "types/bytes.h"

#include "types/scan.h"

#include <openssl/crypto.h>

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
