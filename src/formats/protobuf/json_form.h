/* Fields as JSON, for what no SQL type describes: recursive messages, and google.protobuf.Struct.
 * A message is an object with its fields' own names, and a leaf is spelled as in JSON records.
 * Each function takes a whole field or, if `as_element`, one element of a repeated one. */
#pragma once

#include "formats/protobuf/leaf.h"
#include "types/json_syntax.h"

/* `cell` is NULL for a repeated field without elements. */
MUST_CHECK bool json_form_read(Reading *reading, const ProtoField *field, bool as_element,
                               const Cell *cell, Buffer *out);
MUST_CHECK bool json_form_write(Writing *writing, const ProtoField *field, bool as_element,
                                const Token *json);
