#include "runtime/gather.h"
#include "tests/support/support.h"

#define END 100000
#define COUNT 3

/* A query that reads one partition, and its scan. */
typedef struct Reader {
    SourcePartition partition;
    Source source;
    Input input;
    Job job;
    Subscriber subscriber;
} Reader;

static Reader readers[COUNT];
static Scan scans[COUNT];

static void stand_at(const int64_t positions[COUNT])
{
    for (int i = 0; i < COUNT; i++) {
        Reader *reader = &readers[i];
        *reader = (Reader){
            .partition = {.position = positions[i], .end = END, .limit = INT64_MAX},
            .source.partitions = {&reader->partition, 1},
            .input.source = &reader->source,
            .job.setup.query_id = "query",
            .subscriber = {&reader->job, &reader->input},
        };
        scans[i] = (Scan){.subscribers = {&reader->subscriber, 1}};
    }
}

START_TEST(each_stops_at_the_nearest_ahead_which_waits)
{
    stand_at((int64_t[]){2000, 0, 500});
    gather_scans(scans, COUNT);
    ck_assert(scans[0].waits && !scans[1].waits && scans[2].waits);
    ck_assert_ptr_null(scans[0].ahead);
    ck_assert_ptr_eq(scans[1].ahead, &readers[2].source);
    ck_assert_ptr_eq(scans[2].ahead, &readers[0].source);
}

START_TEST(nobody_waits_for_a_client_a_slow_query_or_one_far_behind)
{
    stand_at((int64_t[]){0, _i == 0 ? END / 2 + 1 : 500, END});
    if (_i == 1)
        readers[0].job.setup.query_id = NULL;
    readers[0].job.pace = (ReadingPace){_i == 2 ? 100 : 1, STEPS_TO_KNOW_PACE};
    readers[1].job.pace = (ReadingPace){1, STEPS_TO_KNOW_PACE};
    gather_scans(scans, COUNT);
    for (int i = 0; i < COUNT; i++)
        ck_assert(!scans[i].waits && scans[i].ahead == NULL);
}

int main(void)
{
    TCase *tests = tcase_create("gather");
    tcase_add_test(tests, each_stops_at_the_nearest_ahead_which_waits);
    tcase_add_loop_test(tests, nobody_waits_for_a_client_a_slow_query_or_one_far_behind, 0, 3);
    Suite *suite = suite_create("gather");
    suite_add_tcase(suite, tests);
    return test_run(suite);
}
