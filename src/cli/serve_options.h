/* The settings of `millrace serve`: its flags, over its config file, over the defaults. */
#pragma once

#include "cli/flags.h"
#include "server/server.h"

#define DEFAULT_PORT "7432"
#define DEFAULT_HTTP_PORT "7480"

typedef struct ServeOptions {
    RuntimeConfig runtime;
    ServerConfig server;
    const char *tls_certificate, *tls_key; /* Both NULL for the self-signed pair. */
} ServeOptions;

extern const Flag serve_flags[];

MUST_CHECK bool serve_options_read(const CommandLine *line, Arena *arena, ServeOptions *out,
                                   Error *err);
