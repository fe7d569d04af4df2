#pragma once

#include "base/buffer.h"
#include "formats/reader.h"
#include "formats/writer.h"
#include "tests/support/support.h"
#include "types/vector.h"

#define ASSERT_CONTAINS(text, part) \
    ck_assert_msg(strstr(text, part) != NULL, "no \"%s\" in: %s", part, text)
#define PICK(seed, array) (array)[test_random(seed, LENGTH_OF(array))]

/* Appends the filled columns of each row as "a|b;", with "-" before a retraction. */
void render_batch(const Batch *batch, Buffer *out);
/* A copy that RECORD_PADDING bytes follow. A NULL `data` stays so. */
Slice pad_bytes(Slice bytes, Arena *arena);
/* Decodes with a new reader. The rows, then "!index sqlstate field: cause" for each bad record. */
const char *read_records(const RecordLayout *layout, RecordRun run, const bool *wanted,
                         Arena *arena);
/* Packs the batch with a new writer, stamped 5. */
bool write_records(const RecordLayout *layout, const Batch *batch, Buffer *out,
                   uint32_t *failed_row, Error *err);

void add_avro_case_tests(TCase *tests);
void add_avro_random_tests(TCase *tests);
void add_conversion_tests(TCase *tests);
void add_copy_tests(TCase *tests);
void add_damage_tests(TCase *tests);
void add_json_tests(TCase *tests);
void add_key_tests(TCase *tests);
void add_protobuf_rule_tests(TCase *tests);
void add_protobuf_mutation_tests(TCase *tests);
void add_json_differential_tests(TCase *tests);
