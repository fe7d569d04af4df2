/* Hashes, and binary strings written as text. */
#include "base/hash.h"
#include "functions/kernel.h"
#include "functions/tables.h"
#include "types/bytes.h"
#include "types/scan.h"
#include "types/text.h"

#include <openssl/evp.h>
#include <stdio.h>

#define BASE64_LINE_BYTES 57 /* Which make 76 characters. */

static bool return_hex(Row *row, Slice bytes)
{
    char *room = row_allocate(row, 2 * bytes.length);
    if (room != NULL)
        hex_print(room, bytes);
    return room != NULL;
}

static bool digest(Row *row, const EVP_MD *algorithm)
{
    unsigned char hash[EVP_MAX_MD_SIZE];
    unsigned size;
    Slice input = row->args[0].bytes;
    if (!EVP_Digest(input.data, input.length, hash, &size, algorithm, NULL))
        return error_set(row->err, SQLSTATE_NOT_SUPPORTED, "OpenSSL does not provide %s here",
                         EVP_MD_get0_name(algorithm));
    Slice bytes = {(const char *)hash, size};
    return row->call->result.id == TYPE_VARCHAR ? return_hex(row, bytes) : row_copy(row, bytes);
}

/* Defines `<algorithm>_kernel`. */
#define DIGEST_KERNEL(algorithm)               \
    static bool algorithm##_step(Row *row)     \
    {                                          \
        return digest(row, EVP_##algorithm()); \
    }                                          \
    ROW_KERNEL_WITH(algorithm, algorithm##_step, 0)

DIGEST_KERNEL(md5)
DIGEST_KERNEL(sha1)
DIGEST_KERNEL(sha224)
DIGEST_KERNEL(sha256)
DIGEST_KERNEL(sha384)
DIGEST_KERNEL(sha512)

static bool xxhash64(Row *row)
{
    return row_integer(row, (int64_t)XXH64(row->args[0].bytes.data, row->args[0].bytes.length, 0));
}
ROW_KERNEL(xxhash64)

/* Text and bytes, either way. */
static bool convert_utf8(Row *row)
{
    Slice encoding = row->args[1].bytes;
    if (!slice_is_word(encoding, "utf8") && !slice_is_word(encoding, "utf-8"))
        return error_set(row->err, SQLSTATE_NOT_SUPPORTED, "encoding \"%.*s\" is not supported",
                         SLICE_PRINTF(encoding));
    return text_check_encoding(row->args[0].bytes, row->err) && row_identity(row);
}
ROW_KERNEL(convert_utf8)

static bool return_base64(Row *row, Slice rest)
{
    while (rest.length > 0) {
        Slice bytes = scan_take(&rest, MIN(rest.length, BASE64_LINE_BYTES));
        char line[BASE64_LINE_BYTES / 3 * 4 + 1];
        size_t length =
            EVP_EncodeBlock((uint8_t *)line, (const uint8_t *)bytes.data, (int)bytes.length);
        if (bytes.length == BASE64_LINE_BYTES)
            line[length++] = '\n';
        if (!row_append(row, (Slice){line, length}))
            return false;
    }
    return row_text(row);
}

static bool return_escaped(Row *row, Slice bytes)
{
    for (size_t i = 0; i < bytes.length; i++) {
        uint8_t byte = (uint8_t)bytes.data[i];
        char text[sizeof "\\377"] = {(char)byte, byte == '\\' ? '\\' : '\0'};
        if (byte == 0 || byte >= 0x80)
            snprintf(text, sizeof text, "\\%03o", byte);
        if (!row_append(row, slice_of(text)))
            return false;
    }
    return row_text(row);
}

typedef struct Encoding {
    const char *name;
    bool (*encode)(Row *row, Slice bytes);
    bool (*decode)(Slice text, Arena *arena, Slice *out);
} Encoding;

static const Encoding *find_encoding(Row *row)
{
    static const Encoding encodings[] = {
        {"hex", return_hex, hex_parse},
        {"base64", return_base64, base64_parse},
        {"escape", return_escaped, escaped_bytes_parse},
    };
    Slice name = row->args[1].bytes;
    for (size_t i = 0; i < LENGTH_OF(encodings); i++) {
        if (slice_is_word(name, encodings[i].name))
            return &encodings[i];
    }
    error_set(row->err, SQLSTATE_INVALID_PARAMETER_VALUE, "unrecognized encoding: \"%.*s\"",
              SLICE_PRINTF(name));
    error_hint(row->err, "use hex, base64 or escape");
    return NULL;
}

static bool encode(Row *row)
{
    const Encoding *encoding = find_encoding(row);
    return encoding != NULL && encoding->encode(row, row->args[0].bytes);
}
ROW_KERNEL(encode)

static bool decode(Row *row)
{
    const Encoding *encoding = find_encoding(row);
    return encoding != NULL &&
           (encoding->decode(row->args[0].bytes, row->call->arena, &row->result.bytes) ||
            error_set(row->err, SQLSTATE_INVALID_PARAMETER_VALUE, "invalid %s data: \"%.*s\"",
                      encoding->name, SLICE_PRINTF(row->args[0].bytes)));
}
ROW_KERNEL(decode)

/* clang-format off */
const ScalarFunction encoding_functions[] = {
    {"md5", GIVES_TEXT(TYPE_VARCHAR), md5_kernel,
     "The MD5 hash, in hexadecimal.", {"md5('abc')", "900150983cd24fb0d6963f7d28e17f72"}},
    {"md5", GIVES_TEXT(TYPE_VARBINARY), md5_kernel},
    {"sha256", {TYPE_VARBINARY}, TYPE_VARBINARY, FUNCTION_STRICT, sha256_kernel,
     "The SHA-256 hash: binary for a binary string or a literal, hexadecimal for a VARCHAR.",
     {"left(sha256(CAST('abc' AS VARCHAR)), 8)", "ba7816bf"}},
    {"sha256", {TYPE_VARCHAR}, TYPE_VARCHAR, FUNCTION_STRICT | FUNCTION_TYPED_ONLY, sha256_kernel},
    {"sha1", {TYPE_VARBINARY}, TYPE_VARBINARY, FUNCTION_STRICT, sha1_kernel,
     "The same for SHA-1.", {"left(sha1(CAST('abc' AS VARCHAR)), 8)", "a9993e36"}},
    {"sha1", {TYPE_VARCHAR}, TYPE_VARCHAR, FUNCTION_STRICT | FUNCTION_TYPED_ONLY, sha1_kernel},
    {"sha224", {TYPE_VARBINARY}, TYPE_VARBINARY, FUNCTION_STRICT, sha224_kernel,
     "The same for SHA-224.", {"left(sha224(CAST('abc' AS VARCHAR)), 8)", "23097d22"}},
    {"sha224", {TYPE_VARCHAR}, TYPE_VARCHAR, FUNCTION_STRICT | FUNCTION_TYPED_ONLY, sha224_kernel},
    {"sha384", {TYPE_VARBINARY}, TYPE_VARBINARY, FUNCTION_STRICT, sha384_kernel,
     "The same for SHA-384.", {"left(sha384(CAST('abc' AS VARCHAR)), 8)", "cb00753f"}},
    {"sha384", {TYPE_VARCHAR}, TYPE_VARCHAR, FUNCTION_STRICT | FUNCTION_TYPED_ONLY, sha384_kernel},
    {"sha512", {TYPE_VARBINARY}, TYPE_VARBINARY, FUNCTION_STRICT, sha512_kernel,
     "The same for SHA-512.", {"left(sha512(CAST('abc' AS VARCHAR)), 8)", "ddaf35a1"}},
    {"sha512", {TYPE_VARCHAR}, TYPE_VARCHAR, FUNCTION_STRICT | FUNCTION_TYPED_ONLY, sha512_kernel},
    {"xxhash64", {TYPE_VARCHAR}, TYPE_BIGINT, FUNCTION_STRICT, xxhash64_kernel,
     "The XXH64 hash with seed 0, which is fast but not secure.",
     {"to_hex(xxhash64('abc'))", "44bc2cf5ad770999"}},
    {"xxhash64", {TYPE_VARBINARY}, TYPE_BIGINT, FUNCTION_STRICT, xxhash64_kernel},
    {"convert_to", {TYPE_VARCHAR, TYPE_VARCHAR}, TYPE_VARBINARY, FUNCTION_STRICT, convert_utf8_kernel,
     "The bytes of a text. The encoding must be UTF8.", {"convert_to('abc', 'UTF8')", "\\x616263"}},
    {"convert_from", GIVES_TEXT(TYPE_VARBINARY, TYPE_VARCHAR), convert_utf8_kernel,
     "The reverse.", {"convert_from('\\x616263', 'UTF8')", "abc"}},
    {"encode", GIVES_TEXT(TYPE_VARBINARY, TYPE_VARCHAR), encode_kernel,
     "Writes bytes as hex, base64 or escape.", {"encode('abc', 'base64')", "YWJj"}},
    {"decode", {TYPE_VARCHAR, TYPE_VARCHAR}, TYPE_VARBINARY, FUNCTION_STRICT, decode_kernel,
     "Reads what encode writes.", {"decode('YWJj', 'base64')", "\\x616263"}},
    {0},
};
/* clang-format on */
