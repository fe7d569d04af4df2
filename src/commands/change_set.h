/* The rows that one statement changes, and what it knows of their keys. This is the logic of keys
 * and conflicts; modification.c says when each part runs, and does all the waiting.
 *
 * Call order: change_set_index, change_set_note_stored for the keys that need a look-up,
 * change_set_resolve for DO UPDATE (which may add keys to look up), change_set_check,
 * change_set_write. Those that take `first` work on one batch from there. Thread: loop. */
#pragma once

#include "base/cursor.h"
#include "commands/write_target.h"
#include "state/key_map.h"

/* RowEncoders whose context is the WriteTarget: for the rows of its plan, and for rows that its
 * relation holds. Thread: any. */
MUST_CHECK bool change_set_pack(const void *target, const Batch *batch, Buffer *out, Error *err);
MUST_CHECK bool change_set_pack_stored(const void *target, const Batch *batch, Buffer *out,
                                       Error *err);

/* An insert has no old key, a delete no new one, and a change that was skipped has neither. */
typedef struct RowChange {
    Entry *old_key, *key;
    Slice old_row, row;
} RowChange;

/* What change_set_write() gives. */
typedef struct Written {
    Buffer records, journal; /* For the topic, and for the transaction's overlay. */
    Buffer returned;         /* RETURNING's rows, encoded. */
    uint64_t count;
} Written;

/* It borrows the packed rows that it is given. */
typedef struct ChangeSet {
    const WriteTarget *target;
    Evaluation evaluation; /* With scratch memory, which the caller resets between calls. */
    Arena arena;
    List(RowChange) changes;
    KeyMap by_key;
    List(Entry *) keys; /* Each that is left or taken, once. The caller may reorder them. */
} ChangeSet;

/* Leaves it empty and ready again. */
void change_set_clear(ChangeSet *set);
/* These two take up to a batch of packed rows from the cursor. */
void change_set_index(ChangeSet *set, Cursor *packed);
void change_set_note_stored(ChangeSet *set, Cursor *packed);
/* Whether it matters if the table holds this key. */
bool change_set_needs_lookup(const ChangeSet *set, const Entry *key);

MUST_CHECK bool change_set_resolve(ChangeSet *set, size_t first, Error *err);
MUST_CHECK bool change_set_check(ChangeSet *set, size_t first, Error *err);
MUST_CHECK bool change_set_write(ChangeSet *set, size_t first, RowEncoder returning, Written *out,
                                 Error *err);
