/* What a client asks for in its start-up message. Thread: any. */
#pragma once

#include "base/cursor.h"
#include "base/properties.h"

typedef struct Startup {
    const char *user;
    const char *database;        /* NULL if it named none. */
    Properties settings;         /* Those in `options`, overridden by those given directly. */
    Properties protocol_options; /* "_pq_." names, of which this server knows none. */
} Startup;

/* Reads what follows the protocol version, copying it into the arena. */
MUST_CHECK bool startup_parse(Cursor *in, Arena *arena, Startup *out, Error *err);
