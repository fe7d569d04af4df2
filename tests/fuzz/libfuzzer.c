/* Gives libFuzzer the target that $FUZZ_TARGET names, after writing its seeds to $FUZZ_SEEDS.
 * Limits are in processor time, so a busy machine does not change what a run means. */
#include "tests/fuzz/target.h"

#include <ctype.h>
#include <sanitizer/lsan_interface.h>
#include <signal.h>
#include <sys/time.h>
#include <time.h>

#define INPUT_SECONDS 20
#define MOST_SPLICED_WORDS 8

int LLVMFuzzerInitialize(int *count, char ***arguments);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t capacity, unsigned seed);
size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t capacity);

static const FuzzTarget *target;
static Seeds seeds;
static clock_t deadline; /* 0 for none. */

/* libFuzzer keeps the input, and shows where it was spending the time. */
static void on_slow_input(int signal UNUSED)
{
    abort();
}

int LLVMFuzzerInitialize(int *count UNUSED, char ***arguments UNUSED)
{
    const char *folder = getenv("FUZZ_SEEDS"), *seconds = getenv("FUZZ_SECONDS");
    target = target_find(getenv("FUZZ_TARGET") ?: "");
    target_set_up(target, &seeds);
    for (size_t i = 0; folder != NULL && i < seeds.inputs.count; i++)
        scratch_write(arena_printf(&seeds.arena, "%s/%zu", folder, i), seeds.inputs.items[i]);
    if (seconds != NULL)
        deadline = clock() + strtol(seconds, NULL, 10) * CLOCKS_PER_SEC;
    signal(SIGPROF, on_slow_input);
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    setitimer(ITIMER_PROF, &(struct itimerval){.it_value = {INPUT_SECONDS}}, NULL);
    target_run(target, (Slice){(const char *)data, size});
    setitimer(ITIMER_PROF, &(struct itimerval){0}, NULL);
    if (deadline != 0 && clock() > deadline) {
        deadline = 0;
        __lsan_do_leak_check();
        raise(SIGUSR1); /* libFuzzer prints its figures and exits. */
    }
    return 0;
}

static size_t word_end(Slice text, size_t at)
{
    while (at < text.length && isspace((uint8_t)text.data[at]))
        at++;
    size_t start = at;
    while (at < text.length && (isalnum((uint8_t)text.data[at]) || text.data[at] == '_'))
        at++;
    return at + (at == start && at < text.length);
}

/* Some whole words after the byte of options; may be none. */
static Slice pick_words(Slice text, unsigned *seed)
{
    size_t start = word_end(text, 1 + (size_t)rand_r(seed) % text.length), end = start;
    for (int left = rand_r(seed) % (rand_r(seed) % 2 ? MOST_SPLICED_WORDS : 2); left > 0; left--)
        end = word_end(text, end);
    return (Slice){text.data + start, end - start};
}

/* Half of a text's mutations put words from a seed in place of some of its own. */
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t capacity, unsigned seed)
{
    if (!target->is_text || size == 0 || rand_r(&seed) % 2 == 0)
        return LLVMFuzzerMutate(data, size, capacity);
    Slice old = pick_words((Slice){(const char *)data, size}, &seed);
    Slice new = pick_words(seeds.inputs.items[(size_t)rand_r(&seed) % seeds.inputs.count], &seed);
    if (size - old.length + new.length > capacity)
        return LLVMFuzzerMutate(data, size, capacity);
    size_t at = (size_t)(old.data - (const char *)data);
    memmove(data + at + new.length, data + at + old.length, size - at - old.length);
    memcpy(data + at, new.data, new.length);
    return size - old.length + new.length;
}
