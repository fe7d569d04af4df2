/* The server's certificate and TLS settings. These calls block. Thread: loop. */
#pragma once

#include "base/arena.h"
#include "base/error.h"

#include <openssl/ssl.h>

/* Writes a new key and a self-signed certificate, unless the certificate exists. */
MUST_CHECK bool tls_ensure_self_signed(const char *certificate_path, const char *key_path,
                                       Error *err);
/* Loads a PEM certificate chain and its key. Release it with SSL_CTX_free(). */
MUST_CHECK SSL_CTX *tls_context_create(const char *certificate_path, const char *key_path,
                                       Error *err);
/* The tls-server-end-point channel binding of RFC 5929, or nothing if the certificate's
 * signature algorithm defines none. */
Slice tls_channel_binding(const SSL *connection, Arena *arena);
