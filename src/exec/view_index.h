/* An index on a view: its rows again, in the order of some columns. It is made from the rows at
 * each start of the server, and never saved. Thread: worker. */
#pragma once

#include "exec/view.h"

struct ViewIndex {
    int64_t id;
    TypeId *types; /* Of the view's columns, up to the last that is indexed. */
    int type_count;
    int *columns;
    int column_count;
    StateTable *table; /* In key group 0: index key + row -> where the row starts, and its count. */
};

/* These two are called between steps. */
void view_add_index(View *view, const RelationIndex *definition);
void view_drop_index(View *view, size_t place);
/* NULL if the view has none with this id. */
const ViewIndex *view_find_index(const View *view, int64_t id);
/* Applies the changes of a step that succeeded. */
void view_index_update(ViewIndex *index, const View *view);

static inline const char *view_index_row(const Entry *entry)
{
    return entry_key(entry).data + *(const uint64_t *)entry->value;
}
