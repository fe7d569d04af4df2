#pragma once

#include "base/buffer.h"
#include "tests/support/support.h"
#include "types/vector.h"

#define ASSERT_CONTAINS(text, part) \
    ck_assert_msg(strstr(text, part) != NULL, "no \"%s\" in: %s", part, text)
#define PICK(seed, array) (array)[test_random(seed, LENGTH_OF(array))]

/* Appends the filled columns of each row as "a|b;", with "-" before a retraction. */
void render_batch(const Batch *batch, Buffer *out);

void add_copy_tests(TCase *tests);
void add_json_tests(TCase *tests);
void add_key_tests(TCase *tests);
void add_json_differential_tests(TCase *tests);
