/* A fuzz target: one family of parsers, and inputs that they accept. A fault ends the process.
 *
 * An input is a byte of options, then parts with SEPARATOR between them, so that a mutation can
 * change a part's length without breaking the rest. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"
#include "base/list.h"

#define SEPARATOR "\n%%\n"

typedef List(Slice) Parts;

typedef struct FuzzInput {
    uint8_t options;
    Parts parts;
} FuzzInput;

typedef struct Seeds {
    Arena arena;
    List(Slice) inputs;
} Seeds;

typedef struct FuzzTarget {
    const char *name;
    /* Runs once, before any input. */
    void (*set_up)(Seeds *seeds);
    /* Returns whether the input was taken as good. */
    bool (*run)(FuzzInput input, Arena *arena);
    bool is_text; /* Then it pays to mutate whole words. */
} FuzzTarget;

extern const FuzzTarget sql_target, protocol_target, json_target, csv_target, avro_target,
    protobuf_target, log_target, checkpoint_target;
extern const FuzzTarget *const fuzz_targets[]; /* Ends with NULL. */

/* Exits if there is none of that name. */
const FuzzTarget *target_find(const char *name);
void target_set_up(const FuzzTarget *target, Seeds *seeds);
bool target_run(const FuzzTarget *target, Slice bytes);

/* Takes the first part; it is empty if none is left. */
Slice input_take(FuzzInput *input);
/* Starts a seed, to which the next call adds parts. */
void seed_begin(Seeds *seeds, uint8_t options);
void seed_add(Seeds *seeds, Slice part);

/* For what no input can make fail. `call` is given the address of a local named `err`. */
#define MUST(call) ((call) ? (void)0 : fuzz_fail("%s failed: %s", #call, err.message))
__attribute__((noreturn)) void fuzz_fail(const char *format, ...) PRINTF_LIKE(1, 2);

/* A folder under $TMPDIR, removed when the process exits. No file is really synced. */
const char *scratch_folder(void);
void scratch_write(const char *path, Slice contents);
Slice contents_of(const char *path, Arena *arena);
