#include "tests/support/support.h"

#include "base/file.h"

static char folder[] = "/tmp/millrace-test-XXXXXX";
static bool folder_exists;

static void remove_folder(void)
{
    Error err;
    if (!file_remove(folder, &err))
        abort();
}

const char *test_folder(void)
{
    if (!folder_exists) {
        ck_assert_ptr_nonnull(mkdtemp(folder));
        folder_exists = true;
        atexit(remove_folder);
    }
    return folder;
}

uint64_t test_random(uint64_t *state, uint64_t bound)
{
    *state ^= *state << 13;
    *state ^= *state >> 7;
    *state ^= *state << 17;
    return *state % bound;
}

int test_run(Suite *suite)
{
    SRunner *runner = srunner_create(suite);
    srunner_run_all(runner, CK_NORMAL);
    int failed = srunner_ntests_failed(runner);
    srunner_free(runner);
    return failed == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
