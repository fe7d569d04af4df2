/* Record formats. A format turns one half of each record, its key or its value, straight into
 * columns, and back. It knows nothing else of records: reader.h and writer.h own tombstones, keys,
 * weights, limits and the registry's frame, and framing.h cuts files into records. */
#pragma once

#include "formats/builder.h"
#include "formats/record.h"
#include "formats/schema_source.h"

typedef struct Format Format;

/* The id of a schema that no registry holds. What is written with it has no frame. */
#define NO_SCHEMA_ID (-1)

/* An option of every format that has a schema. */
#define SCHEMA_FROM_COLUMNS_PROPERTY "schema.from.columns"
#define SCHEMA_FROM_COLUMNS_SPEC                                                                  \
    {                                                                                             \
        SCHEMA_FROM_COLUMNS_PROPERTY, PROPERTY_BOOLEAN,                                           \
            .summary = "Whether records that name no schema have the one that the columns spell." \
    }

/* How a relation spells one half of its records. */
typedef struct Encoding {
    const Format *format;
    Properties options;       /* The relation's. */
    SchemaRegistry *registry; /* NULL if its store has none. */
    Slice descriptors;        /* A descriptor source's FileDescriptorSet, or empty. */
    const char *message;      /* The name of a Protobuf message, or NULL. */
    /* What it writes with, and reads records without a frame with. May be NULL. */
    const RegisteredSchema *schema;
} Encoding;

/* The columns that one half holds. Decoders and encoders borrow it. */
typedef struct Layout {
    const Column *columns;
    int column_count;
    bool is_key;
    /* For reading envelopes: the columns are the fields of the record in this top-level field, and
     * a row in which that is null is rejected. NULL if they are the top-level fields. */
    const char *within;
    Encoding encoding;
} Layout;

#define MAX_MESSAGE_PATH 16

/* What some payloads were written with. */
typedef struct WriterSchema {
    /* The one that their frame names, else the encoding's. May be NULL. */
    const RegisteredSchema *schema;
    /* In a Protobuf frame: the index of the message in the schema's file, then of each nested one.
     * Without a frame the length is 0. */
    int32_t path[MAX_MESSAGE_PATH];
    int path_length;
    Slice file_header; /* All that their file begins with (framing.h), or empty. */
} WriterSchema;

typedef List(Column) ColumnList;

struct Format {
    const char *name;               /* As in 'value.format' = ..., in upper case. */
    const PropertySpec *properties; /* Its options; may be NULL. */
    bool has_schema;                /* It cannot be read without one, in... */
    SchemaLanguage language;
    const struct Framing *framing; /* In files; NULL for a record on each line. */
    /* If its records are changes (debezium.h): the format that carries them, which has all else. */
    const Format *enveloped;

    /* Prepares to read what one schema wrote; the reader keeps a decoder for each that it meets.
     * `writer` outlives the decoder. A failure makes bad records of all that the schema wrote. */
    void *(*create_decoder)(const Layout *layout, const WriterSchema *writer, Error *err);
    void (*destroy_decoder)(void *decoder);
    /* For each row from `from` up to `to`, sets every wanted column from payloads[row], or rejects
     * the row. A payload has lost its frame, and RECORD_PADDING readable bytes follow it; one whose
     * `data` is NULL is passed over. Values may point into it. One thread at a time. */
    void (*decode)(void *decoder, const Slice *payloads, uint32_t from, uint32_t to,
                   RowBuilder *rows);

    /* Prepares to write with the encoding's schema, or says why the columns do not suit it. All
     * that it keeps is in the arena. */
    const void *(*create_encoder)(const Layout *layout, Arena *arena, Error *err);
    /* Appends one row's payload. `out` already holds the magic byte and id, if the schema has an
     * id; Protobuf's message path is the format's to add. Equal bits give equal bytes, and decoding
     * gives back the same values. Thread: any, and several at once. */
    bool (*encode)(const void *encoder, const Vector *columns, uint32_t row, Buffer *out,
                   Error *err);

    /* These are NULL unless has_schema. Results are in the arena. Thread: any. */

    /* The columns that the encoding's schema, or else its descriptors, or else the file's header
     * describe. The layout has none yet. */
    bool (*columns_of_schema)(const Layout *layout, Slice file_header, Arena *arena,
                              ColumnList *out, Error *err);
    /* The text of a schema for the columns, without references. `name` may be any text. */
    bool (*schema_of_columns)(const Layout *layout, const char *name, Arena *arena, Slice *out,
                              Error *err);
    /* The same as a registry takes it, if that is not the form that it gives back. Else NULL. */
    bool (*source_of_columns)(const Layout *layout, const char *name, Arena *arena, Slice *out,
                              Error *err);
};

extern const Format *const formats[]; /* Ends with NULL. */

/* The format of the bytes themselves. */
static inline const Format *format_carrier(const Format *format)
{
    return format->enveloped != NULL ? format->enveloped : format;
}

/* Ignores case. */
MUST_CHECK const Format *format_find(const char *name, Error *err);
