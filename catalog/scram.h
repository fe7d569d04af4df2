/* The server's side of SCRAM-SHA-256 (RFC 5802 and 7677), and its stored verifiers. Thread: any. */
#pragma once

#include "base/arena.h"
#include "base/error.h"

#define SCRAM_MECHANISM "SCRAM-SHA-256"
#define SCRAM_MECHANISM_PLUS "SCRAM-SHA-256-PLUS"
#define SCRAM_KEY_SIZE 32

/* Letters and digits, so that it needs no quoting in a URI or a shell. */
const char *scram_generate_password(Arena *arena);
/* "SCRAM-SHA-256$<iterations>:<salt>$<stored key>:<server key>", with a random salt. */
const char *scram_make_verifier(const char *password, Arena *arena);
/* Whether the text has that form. */
bool scram_is_verifier(const char *text, Arena *arena);
/* A verifier that no password matches. Its salt follows from the user and the server's secret, so
 * that repeated attempts cannot tell an unknown user from a known one. */
const char *scram_mock_verifier(const char *user, const char *secret, Arena *arena);
/* The verifier that a password has with the salt and iterations of another: the two are equal if it
 * is that one's password. Empty if the pattern's cannot be used. */
const char *scram_verifier_like(const char *pattern, const char *password, Arena *arena);
/* The pattern of an API token's verifier. Its salt follows from the token, which is random, so a
 * token that comes without its name can be looked up by its verifier. */
const char *scram_token_pattern(const char *token, const char *secret, Arena *arena);

/* One exchange. Set the first three fields, then call scram_challenge() and scram_verify(). */
typedef struct Scram {
    Arena *arena; /* Holds the rest, and the replies. */
    const char *verifier;
    Slice channel_binding; /* Empty if the PLUS mechanism was not offered. */

    uint8_t stored_key[SCRAM_KEY_SIZE], server_key[SCRAM_KEY_SIZE];
    const char *first_messages; /* The part of the signed text that the first round fixes. */
    const char *expected;       /* How the client's final message must begin. */
} Scram;

/* Answers the client's first message. */
MUST_CHECK const char *scram_challenge(Scram *scram, const char *mechanism, Slice message,
                                       Error *err);
/* Answers its final message. A wrong proof is SQLSTATE_INVALID_PASSWORD. */
MUST_CHECK const char *scram_verify(Scram *scram, Slice message, Error *err);
