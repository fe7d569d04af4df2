/* Binary strings written as text. Thread: any. */
#pragma once

#include "base/arena.h"

/* Writes two digits for each byte, and returns their end. */
char *hex_print(char *out, Slice bytes);
/* Allows spaces between bytes. */
MUST_CHECK bool hex_parse(Slice text, Arena *arena, Slice *out);
/* PostgreSQL's escape format: bytes stand for themselves, but for "\\" and octal "\377". */
MUST_CHECK bool escaped_bytes_parse(Slice text, Arena *arena, Slice *out);
/* Needs its padding, and allows spaces anywhere. */
MUST_CHECK bool base64_parse(Slice text, Arena *arena, Slice *out);
/* The same, but the padding may be left out. */
MUST_CHECK bool base64_parse_loosely(Slice text, Arena *arena, Slice *out);
