/* What every Check suite shares. */
#pragma once

#include "base/error.h"

#include <check.h>

/* `call` returns true or non-NULL on success, and is given the address of a local named `err`. */
#define ASSERT_OK(call) ck_assert_msg((call), "%s failed: %s", #call, err.message)
#define ASSERT_FAILS(call, state)                      \
    do {                                               \
        ck_assert_msg(!(call), "%s succeeded", #call); \
        ck_assert_str_eq(err.sqlstate, state);         \
    } while (0)

/* An empty folder for the running test, removed when the test's process ends. */
const char *test_folder(void);
/* Seeded pseudo-random numbers below `bound`; the state is any non-zero seed. */
uint64_t test_random(uint64_t *state, uint64_t bound);
/* Runs the suite, each test in a process of its own, and returns the exit status. */
int test_run(Suite *suite);
