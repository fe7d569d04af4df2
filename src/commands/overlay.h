/* What a transaction has written to one table, as its own reads see it (ViewLens.overlay). Workers
 * read it, so it is counted, and copied if it has to change while it is shared. Thread: loop. */
#pragma once

#include "base/buffer.h"
#include "state/key_map.h"

typedef struct Overlay {
    size_t references;
    Arena arena;
    KeyMap rows;
} Overlay;

/* Adds to a journal of changes. An empty row deletes the key. */
void overlay_journal_add(Buffer *journal, Slice key, Slice row);
/* Takes the caller's reference, which may be NULL, and returns one with the journal applied. */
Overlay *overlay_apply_take(Overlay *overlay, Slice journal);
/* Accepts NULL. */
void overlay_release(Overlay *overlay);
