/* Text to statements. Thread: any. */
#pragma once

#include "sql/ast.h"

#define MAX_NAME_LENGTH 255
#define MAX_NESTING 1000 /* Of expressions, and of queries. */
#define MAX_FROM_ITEMS 100
#define MAX_SET_ARMS 1000 /* In one statement. */
#define MAX_PARAMETERS 65535

/* Parses a script, leaving out empty statements; refuses invalid UTF-8. The statements live in the
 * arena, and their `text` points into `sql`. */
MUST_CHECK bool parse_script(Slice sql, Arena *arena, Statements *out, Error *err);
/* One expression, such as a column's stored default. */
MUST_CHECK const Ast *parse_expression(const char *sql, Arena *arena, Error *err);
