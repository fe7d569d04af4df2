#include "catalog/saved.h"

#include "catalog/internal.h"

#define FIELDS                                                                                \
    "identity, file, kind, name, digest, securable, object_id, query_id, unstarted, closed, " \
    "removed, applied_us"

typedef struct RecordReader {
    Arena *arena;
    SavedRecords *records;
} RecordReader;

static const char *text_at(const RecordReader *reader, sqlite3_stmt *row, int column)
{
    return arena_strdup(reader->arena, (const char *)sqlite3_column_text(row, column));
}

static bool read_record(void *context, sqlite3_stmt *row, Error *err)
{
    RecordReader *reader = context;
    SavedRecord record = {
        .identity = text_at(reader, row, 0),
        .file = text_at(reader, row, 1),
        .kind = text_at(reader, row, 2),
        .name = text_at(reader, row, 3),
        .digest = text_at(reader, row, 4),
        .object_id = sqlite3_column_int64(row, 6),
        .query_id = text_at(reader, row, 7),
        .unstarted = sqlite3_column_int(row, 8),
        .closed = sqlite3_column_int(row, 9),
        .removed = sqlite3_column_int(row, 10),
        .applied_us = sqlite3_column_int64(row, 11),
    };
    const char *securable = text_at(reader, row, 5);
    if (!securable_kind_from_name(securable, &record.securable))
        return error_set(err, SQLSTATE_DATA_CORRUPTED, "unknown kind of object \"%s\"", securable);
    list_push_in(reader->arena, reader->records, record);
    return true;
}

bool catalog_saved_records(Catalog *catalog, Arena *arena, SavedRecords *out, Error *err)
{
    ASSERT_THREAD(THREAD_CATALOG);
    return database_select(catalog->database,
                           "SELECT " FIELDS " FROM saved_definitions ORDER BY identity",
                           NO_BINDINGS, read_record, &(RecordReader){arena, out}, err);
}

bool catalog_put_saved(Catalog *catalog, const SavedRecord *record, Error *err)
{
    return database_run(
        catalog->database,
        "REPLACE INTO saved_definitions (" FIELDS ") VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
        BIND(AS_TEXT(record->identity), AS_TEXT(record->file), AS_TEXT(record->kind),
             AS_TEXT(record->name), AS_TEXT(record->digest),
             AS_TEXT(securable_kind_name(record->securable)), AS_INTEGER(record->object_id),
             AS_TEXT(record->query_id), AS_INTEGER(record->unstarted), AS_INTEGER(record->closed),
             AS_INTEGER(record->removed), AS_INTEGER(record->applied_us)),
        err);
}

bool catalog_remove_saved(Catalog *catalog, const char *identity, Error *err)
{
    return database_run(catalog->database, "DELETE FROM saved_definitions WHERE identity = ?",
                        BIND(AS_TEXT(identity)), err);
}
