/* The statements in saved files, as definitions: what each is about, and how an edit of it is
 * applied. Thread: any but loop. */
#pragma once

#include "commands/saved/folder.h"
#include "commands/saved/table.h"
#include "sql/ast.h"

typedef enum EditRule {
    EDIT_REFUSED,  /* Only dropping the object makes way for it. */
    EDIT_NEEDLESS, /* Its name is all that there is to it. */
    EDIT_REPLACES, /* As CREATE OR REPLACE. */
    EDIT_UPDATES,  /* As UPDATE STORE or UPDATE ENTITY. */
    EDIT_REPEATS,  /* The statement is run again. */
} EditRule;

/* Each stage is applied before the next. Within STAGE_BODIES, the names in them give the order. */
typedef enum Stage {
    STAGE_DATABASES,
    STAGE_SCHEMAS,
    STAGE_SCHEMA_SOURCES,
    STAGE_STORES,
    STAGE_TOPICS_AND_TYPES,
    STAGE_RELATIONS,
    STAGE_BODIES,
    STAGE_ADDITIONS,
    STAGE_COUNT,
} Stage;

/* What USE and SET have chosen so far in the file. */
typedef struct Defaults {
    const char *database, *schema, *store, *time_zone;
} Defaults;

typedef struct SavedDefinition {
    SavedFile *file;
    int line;
    const Statement *statement;
    Defaults defaults;
    const char *kind, *name, *identity, *digest;
    Stage stage;
    EditRule edit;

    /* What has become of it. */
    SavedStatus status;
    bool is_final; /* Nothing but a change to the folder is a reason to try again. */
    bool is_logged;
    bool has_run; /* Since the rounds began. They end, as it does not run twice. */
    char *error;  /* On the heap. */
    uint64_t failed_in_version;
    int64_t retry_at_us, backoff_us; /* 0 unless the failure may pass. */
} SavedDefinition;

typedef List(SavedDefinition *) SavedDefinitions;

/* Appends all that the file defines, or else none, and sets its error. `secret` keys the digests,
 * which are of statements that may hold passwords. */
void saved_file_parse(SavedFile *file, const char *secret, Arena *arena, SavedDefinitions *out);
/* Whether two statements differ only in spacing, comments, letter case, OR REPLACE and IF NOT
 * EXISTS. */
bool saved_texts_match(Slice left, Slice right, Arena *arena);
/* The error on one line, for the caller to free. `text` begins at `first_line`. */
char *saved_error_text(const Error *err, Slice text, int first_line);
