/* A writer's schema, compiled for a layout's columns: a flat list with a step for each field.
 *
 * Each step runs over a chunk of records before the next begins, so there is one dispatch for each
 * field and chunk, and the processor works on several records at once. A step has a quick way for
 * the usual values of its field. Whatever that leaves goes to reading.h, which alone finds fault.
 */
#pragma once

#include "formats/avro/reading.h"
#include "formats/format.h"

typedef enum StepKind {
    STEP_FIELD,   /* Reads or skips what the writer wrote. */
    STEP_ABSENT,  /* Gives a column its default, or NULL. */
    STEP_BRANCH,  /* A union around the columns: deals the records to a program for each branch. */
    STEP_REFUSED, /* Such a branch, if it does not hold the columns. */
} StepKind;

typedef enum QuickWay {
    QUICK_NONE,
    QUICK_BOOLEAN,
    QUICK_INTEGER, /* From `min` to `max`, and then times `factor`. */
    QUICK_FLOAT,
    QUICK_DOUBLE,
    QUICK_TEXT,    /* Of up to `max` bytes. */
    QUICK_BINARY,  /* The same. */
    QUICK_DECIMAL, /* With a coefficient from `min` to `max`, and `scale`. */
    QUICK_SKIP_NUMBER,
    QUICK_SKIP_SIZED,
    QUICK_SKIP_FIXED, /* Of `size` bytes. */
} QuickWay;

typedef struct Step Step;
typedef List(Step) Program;

struct Step {
    StepKind kind;
    const char *name;   /* For messages; may be NULL. */
    FieldReading field; /* Its slot is a column. */
    QuickWay read, skip;
    bool is_optional;
    char null_tag, value_tag; /* If it is optional: the byte that it begins with. */
    int64_t min, max, factor, scale;
    size_t size;
    List(Program) branches;
    const char *refusal;
};

/* `reader` may be NULL. Thread: any. */
MUST_CHECK bool avro_compile(const AvroType *written, const AvroType *reader, const Layout *layout,
                             Arena *arena, Program *out, Error *err);
/* As Format.decode. Thread: any. */
void avro_run(const Program *program, const Slice *payloads, uint32_t from, uint32_t to,
              RowBuilder *rows);
