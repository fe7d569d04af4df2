/* What the tests of the stores share. Each test has a process, and so a fixture, of its own. */
#pragma once

#include "base/file.h"
#include "stores/store.h"
#include "tests/support/support.h"

/* Property names and values in turn. */
#define WITH(...) ((const char *const[]){__VA_ARGS__, NULL})

extern Error err;
extern Arena arena;
extern StoreEnvironment environment;
extern Store *store;
/* Stands in for fdatasync(), if set, and returns 0 or an errno. No test really syncs. */
extern int (*_Atomic sync_hook)(int descriptor);

TCase *fixture_case(const char *name);
TCase *log_tests(void);
TCase *recovery_tests(void);
TCase *file_tests(void);

/* A path in the test's folder. */
const char *path_of(const char *name);
void write_file(const char *path, Slice contents);
Buffer load_file(const char *path);

Store *try_store(const char *type, const char *const *properties);
void open_store(const char *type, const char *const *properties);
/* Closes the topics too. */
void close_store(void);
Topic *try_topic(int64_t id, const char *name, const char *const *properties);
Topic *open_topic(int64_t id, const char *name, const char *const *properties);

/* One keyless record per word, packed, in the arena. */
Slice pack_words(const char *words);
/* These wait for the outcome, which on failure is in `err`. */
bool submit(Append append);
bool insert(Topic *topic, const char *words);
bool insert_marked(Topic *topic, const char *words, uint64_t checkpoint, int64_t watermark_us);

Extent extent_of(Topic *topic);
/* Reads a range in chunks of this size, and joins the values with spaces. NULL on failure. */
const char *read_range(Topic *topic, int partition, int64_t from, int64_t until, size_t size);
/* The same for all from `start` to `end`. */
const char *read_partition(Topic *topic, int partition);
