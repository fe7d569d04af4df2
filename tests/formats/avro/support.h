#pragma once

#include "formats/avro/avro.h"
#include "tests/formats/suites.h"

/* Schemas in these tests have ' for ". Returns NULL for NULL. */
const RegisteredSchema *schema_of(const char *text, Arena *arena);
/* `columns` is "a BIGINT, b VARCHAR", or NULL to take them from the schema. */
Layout layout_of(const RegisteredSchema *schema, const char *columns, Arena *arena);
RowBuilder rows_for(const Layout *layout, uint32_t count, Arena *arena);
RowBuilder decode_all(const Layout *layout, const RegisteredSchema *writer, const Slice *payloads,
                      uint32_t count, Arena *arena);
/* "a|b;" for each good row, and "!field: cause;" for each bad one. */
const char *show_rows(const RowBuilder *rows);
