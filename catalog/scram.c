#include "catalog/scram.h"

#include "base/memory.h"

#include <openssl/crypto.h>
#include <openssl/evp.h>
#include <openssl/hmac.h>
#include <openssl/rand.h>
#include <openssl/sha.h>
#include <stdio.h>
#include <unicode/usprep.h>
#include <unicode/ustring.h>

#define ITERATIONS 4096
/* Users may store a verifier of their own, and other logins wait while one is checked. */
#define MAX_CHECKED_ITERATIONS 1000000
#define PASSWORD_LENGTH 24
#define SALT_SIZE 16
#define NONCE_SIZE 18
#define KEY_TEXT_LENGTH 44    /* In base 64. */
#define MAX_NFKC_EXPANSION 18 /* In UTF-16 units. */

static const char *to_base64(const void *data, size_t size, Arena *arena)
{
    unsigned char *text = arena_alloc(arena, (size + 2) / 3 * 4 + 1);
    EVP_EncodeBlock(text, data, (int)size);
    return (const char *)text;
}

static bool key_from_base64(const char *text, uint8_t *key)
{
    unsigned char padded[SCRAM_KEY_SIZE + 1];
    if (strlen(text) != KEY_TEXT_LENGTH ||
        EVP_DecodeBlock(padded, (const unsigned char *)text, KEY_TEXT_LENGTH) != sizeof padded)
        return false;
    memcpy(key, padded, SCRAM_KEY_SIZE);
    return true;
}

static void sign(const uint8_t *key, const char *text, uint8_t *signature)
{
    INVARIANT(HMAC(EVP_sha256(), key, SCRAM_KEY_SIZE, (const unsigned char *)text, strlen(text),
                   signature, NULL) != NULL);
}

/* SASLprep. As in PostgreSQL and its clients, a password that it refuses is used as it is. */
static const char *normalize(const char *password, Arena *arena)
{
    int32_t capacity = (int32_t)strlen(password) * MAX_NFKC_EXPANSION + 1;
    UChar *raw = ARENA_ARRAY(arena, UChar, capacity);
    UChar *prepared = ARENA_ARRAY(arena, UChar, capacity);
    char *result = ARENA_ARRAY(arena, char, capacity * 3);

    UErrorCode status = U_ZERO_ERROR; /* Once it is a failure, the later calls do nothing. */
    UStringPrepProfile *profile = usprep_openByType(USPREP_RFC4013_SASLPREP, &status);
    u_strFromUTF8(raw, capacity, NULL, password, -1, &status);
    int32_t length =
        usprep_prepare(profile, raw, -1, prepared, capacity, USPREP_DEFAULT, NULL, &status);
    u_strToUTF8(result, capacity * 3, NULL, prepared, length, &status);
    usprep_close(profile);
    return U_SUCCESS(status) && length > 0 ? result : password;
}

static const char *format_verifier(int iterations, const char *salt, const uint8_t *stored_key,
                                   const uint8_t *server_key, Arena *arena)
{
    return arena_printf(arena, SCRAM_MECHANISM "$%d:%s$%s:%s", iterations, salt,
                        to_base64(stored_key, SCRAM_KEY_SIZE, arena),
                        to_base64(server_key, SCRAM_KEY_SIZE, arena));
}

const char *scram_generate_password(Arena *arena)
{
    static const char alphabet[] = "ABCDEFGHJKLMNPQRSTUVWXYZabcdefghijkmnopqrstuvwxyz23456789";
    char *password = ARENA_ARRAY(arena, char, PASSWORD_LENGTH + 1);
    for (int i = 0; i < PASSWORD_LENGTH; i++)
        password[i] = alphabet[arc4random_uniform(sizeof alphabet - 1)];
    return password;
}

/* `salt` is in base 64. */
static const char *derive_verifier(const char *password, int iterations, const char *salt,
                                   Arena *arena)
{
    int length = (int)strlen(salt);
    uint8_t *bytes = arena_alloc(arena, (size_t)length);
    int size = EVP_DecodeBlock(bytes, (const uint8_t *)salt, length);
    size -= length - (int)strcspn(salt, "="); /* It counts the padding. */
    if (size < 0 || iterations < 1)
        return "";
    uint8_t salted[SCRAM_KEY_SIZE];
    INVARIANT(PKCS5_PBKDF2_HMAC(normalize(password, arena), -1, bytes, size, iterations,
                                EVP_sha256(), sizeof salted, salted) == 1);
    uint8_t client_key[SCRAM_KEY_SIZE];
    uint8_t stored_key[SCRAM_KEY_SIZE];
    uint8_t server_key[SCRAM_KEY_SIZE];
    sign(salted, "Client Key", client_key);
    SHA256(client_key, sizeof client_key, stored_key);
    sign(salted, "Server Key", server_key);
    return format_verifier(iterations, salt, stored_key, server_key, arena);
}

const char *scram_make_verifier(const char *password, Arena *arena)
{
    uint8_t salt[SALT_SIZE];
    INVARIANT(RAND_bytes(salt, sizeof salt) == 1);
    return derive_verifier(password, ITERATIONS, to_base64(salt, sizeof salt, arena), arena);
}

const char *scram_verifier_like(const char *pattern, const char *password, Arena *arena)
{
    char *salt;
    long iterations = strtol(pattern + strlen(SCRAM_MECHANISM "$"), &salt, 10);
    if (iterations > MAX_CHECKED_ITERATIONS)
        return "";
    salt = arena_text(arena, (Slice){salt + 1, strcspn(salt + 1, "$")});
    return derive_verifier(password, (int)iterations, salt, arena);
}

const char *scram_mock_verifier(const char *user, const char *secret, Arena *arena)
{
    static const uint8_t no_key[SCRAM_KEY_SIZE]; /* Nobody knows what hashes to zeros. */
    uint8_t key[SCRAM_KEY_SIZE];
    uint8_t salt[SCRAM_KEY_SIZE];
    SHA256((const unsigned char *)secret, strlen(secret), key);
    sign(key, user, salt);
    return format_verifier(ITERATIONS, to_base64(salt, SALT_SIZE, arena), no_key, no_key, arena);
}

const char *scram_token_pattern(const char *token, const char *secret, Arena *arena)
{
    return scram_mock_verifier(token, secret, arena);
}

static const char *malformed(const char *why, Error *err)
{
    error_set(err, SQLSTATE_PROTOCOL_VIOLATION, "malformed SCRAM message");
    error_detail(err, "%s", why);
    return NULL;
}

/* Returns the salt and iteration count as the challenge spells them. */
static const char *read_verifier(Scram *scram, Error *err)
{
    char iterations[10];
    char salt[128];
    char stored_key[KEY_TEXT_LENGTH + 1];
    char server_key[KEY_TEXT_LENGTH + 1];
    if (sscanf(scram->verifier, SCRAM_MECHANISM "$%9[0-9]:%127[^$]$%44[^:]:%44s", iterations, salt,
               stored_key, server_key) == 4 &&
        key_from_base64(stored_key, scram->stored_key) &&
        key_from_base64(server_key, scram->server_key))
        return arena_printf(scram->arena, "s=%s,i=%s", salt, iterations);
    error_set(err, SQLSTATE_DATA_CORRUPTED, "the stored password is not a SCRAM verifier");
    return NULL;
}

bool scram_is_verifier(const char *text, Arena *arena)
{
    return read_verifier(&(Scram){arena, text}, &(Error){0}) != NULL;
}

/* Returns the header that the client's message must begin with, given what it chose. */
static const char *expected_header(const Scram *scram, const char *mechanism, const char *message,
                                   Error *err)
{
    bool offered = scram->channel_binding.length > 0;
    if (offered && strcmp(mechanism, SCRAM_MECHANISM_PLUS) == 0)
        return "p=tls-server-end-point,,";
    if (strcmp(mechanism, SCRAM_MECHANISM) != 0)
        return malformed("the client chose a mechanism that was not offered", err);
    if (message[0] != 'y')
        return "n,,";
    /* The client could bind but saw no offer. If one was made, someone in between removed it. */
    return offered ? malformed("the client did not see the offer of channel binding", err) : "y,,";
}

static const char *encode_binding(const Scram *scram, Slice header)
{
    Slice binding = header.data[0] == 'p' ? scram->channel_binding : slice_of("");
    char *joined = arena_alloc(scram->arena, header.length + binding.length);
    memcpy(mempcpy(joined, header.data, header.length), binding.data, binding.length);
    return to_base64(joined, header.length + binding.length, scram->arena);
}

const char *scram_challenge(Scram *scram, const char *mechanism, Slice message, Error *err)
{
    Arena *arena = scram->arena;
    const char *text = arena_text(arena, message);
    const char *header = expected_header(scram, mechanism, text, err);
    if (header == NULL)
        return NULL;
    if (strlen(text) != message.length || !slice_starts_with(message, slice_of(header)))
        return malformed("its header does not fit the mechanism", err);

    /* The user name here is ignored: the start-up message gave it. */
    const char *bare = text + strlen(header);
    const char *after_user = strchrnul(bare, ',');
    if (strncmp(bare, "n=", 2) != 0 || strncmp(after_user, ",r=", 3) != 0)
        return malformed("expected a user name and a nonce", err);
    Slice client_nonce = {after_user + 3, strcspn(after_user + 3, ",")};
    const char *salting = read_verifier(scram, err);
    if (salting == NULL)
        return NULL;

    uint8_t random[NONCE_SIZE];
    INVARIANT(RAND_bytes(random, sizeof random) == 1);
    const char *nonce = arena_printf(arena, "r=%.*s%s", SLICE_PRINTF(client_nonce),
                                     to_base64(random, sizeof random, arena));
    const char *challenge = arena_printf(arena, "%s,%s", nonce, salting);
    scram->first_messages = arena_printf(arena, "%s,%s", bare, challenge);
    scram->expected =
        arena_printf(arena, "c=%s,%s,", encode_binding(scram, slice_of(header)), nonce);
    return challenge;
}

static bool proof_holds(const Scram *scram, const char *signed_text, const uint8_t *proof)
{
    uint8_t client_key[SCRAM_KEY_SIZE];
    uint8_t stored_key[SCRAM_KEY_SIZE];
    sign(scram->stored_key, signed_text, client_key);
    for (size_t i = 0; i < SCRAM_KEY_SIZE; i++)
        client_key[i] ^= proof[i];
    SHA256(client_key, sizeof client_key, stored_key);
    return CRYPTO_memcmp(stored_key, scram->stored_key, SCRAM_KEY_SIZE) == 0;
}

const char *scram_verify(Scram *scram, Slice message, Error *err)
{
    const char *text = arena_text(scram->arena, message);
    if (strlen(text) != message.length || !slice_starts_with(message, slice_of(scram->expected)))
        return malformed("its channel binding or nonce does not match", err);
    const char *last = strrchr(text, ',');
    uint8_t proof[SCRAM_KEY_SIZE];
    if (strncmp(last, ",p=", 3) != 0 || !key_from_base64(last + 3, proof))
        return malformed("expected a proof", err);

    const char *signed_text =
        arena_printf(scram->arena, "%s,%.*s", scram->first_messages, (int)(last - text), text);
    if (!proof_holds(scram, signed_text, proof)) {
        error_set(err, SQLSTATE_INVALID_PASSWORD, "wrong password");
        return NULL;
    }
    uint8_t signature[SCRAM_KEY_SIZE];
    sign(scram->server_key, signed_text, signature);
    return arena_printf(scram->arena, "v=%s", to_base64(signature, sizeof signature, scram->arena));
}
