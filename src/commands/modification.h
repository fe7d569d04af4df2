/* One statement's change to one relation, from finding its rows to their joining the transaction.
 * Thread: loop. */
#pragma once

#include "commands/write_target.h"

/* How many rows a long statement works on before other clients get a turn. */
#define ROWS_PER_TURN (16 * BATCH_ROWS)

typedef struct Modification Modification;

/* UPDATE, DELETE or TRUNCATE. */
Modification *modification_create(Execution *execution, const WriteTarget *target);
/* INSERT, of rows from change_set_pack(). */
Modification *modification_create_insert_take(Execution *execution, const WriteTarget *target,
                                              Buffer *packed, uint64_t count);
/* Accepts NULL. Workers may read it until the execution is released. */
void modification_destroy(Modification *modification);

/* Call it until it no longer says WAITING. */
Progress modification_step(Modification *modification, Error *err);
/* The same as the execution's last step: it adds the count to the tag, and gives RETURNING's rows.
 */
Progress modification_answer(Modification *modification, const char *tag, Output *out, Error *err);
