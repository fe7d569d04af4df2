/* The settings of `millrace serve`: its flags, over its config file, over the defaults. */
#pragma once

#include "base/log.h"
#include "cli/flags.h"
#include "server/server.h"

#define DEFAULT_PORT "7432"
#define DEFAULT_HTTP_PORT "7480"

typedef struct ServeOptions {
    RuntimeConfig runtime;
    ServerConfig server;
    LogConfig log;
    bool is_self_signed; /* The certificate is the data folder's own. */
    int stall_limit_ms;
} ServeOptions;

extern const Flag serve_flags[];

MUST_CHECK bool serve_options_read(const CommandLine *line, Arena *arena, ServeOptions *out,
                                   Error *err);
