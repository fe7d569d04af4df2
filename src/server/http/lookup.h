/* Runs the statements of an endpoint that builds its answer from their rows. Thread: loop. */
#pragma once

#include "server/http/request.h"

#include <jansson.h>

/* `results` has an array for each statement, of its rows as objects, and is borrowed. */
typedef void (*LookupAnswer)(Request *request, json_t *results);

/* Answers the request with the error, if there is one. Returns true, as a step. */
bool lookup_start(Request *request, const char *sql, LookupAnswer answer);
/* Answers with status 200. */
void lookup_answer_json(Request *request, const json_t *value);
