#include "commands/saved/reconcile.h"

#include "base/clock.h"
#include "base/log.h"
#include "catalog/change.h"
#include "commands/saved/apply.h"
#include "commands/saved/locate.h"
#include "commands/saved/order.h"
#include "sql/relational/remote_table.h"

#define FIRST_BACKOFF_US US_PER_SECOND
#define MAX_BACKOFF_US US_PER_MINUTE

/* One comparison of every definition with the catalog. */
typedef struct Round {
    Edition *edition;
    SavedQueries *saved;
    Arena arena;
    SavedRecords records; /* As they were at its start, by identity. */
    SavedRecords changed; /* Those to store, with no statement to run for it. */
    bool has_applied;
    bool ok;
    Error error;
} Round;

static int compare_identities(const void *left, const void *right)
{
    return strcmp((*(SavedDefinition *const *)left)->identity,
                  (*(SavedDefinition *const *)right)->identity);
}

static int compare_places(const void *left_item, const void *right_item)
{
    const SavedDefinition *left = *(SavedDefinition *const *)left_item;
    const SavedDefinition *right = *(SavedDefinition *const *)right_item;
    return compare_identities(left_item, right_item) ?: strcmp(left->file->name, right->file->name) ?: left->line - right->line;
}

static int compare_records(const void *left, const void *right)
{
    return strcmp(((const SavedRecord *)left)->identity, ((const SavedRecord *)right)->identity);
}

static const SavedDefinition *definition_of(const Edition *edition, const char *identity)
{
    const SavedDefinitions *all = &edition->definitions;
    const SavedDefinition *wanted = &(SavedDefinition){.identity = identity};
    SavedDefinition *const *found =
        all->count == 0
            ? NULL
            : (SavedDefinition *const *)bsearch((const void *)&wanted, (const void *)all->items,
                                                all->count, sizeof *found, compare_identities);
    return found == NULL ? NULL : *found;
}

static const SavedRecord *record_of(const Round *round, const char *identity)
{
    const SavedRecords *all = &round->records;
    return all->count == 0 ? NULL
                           : bsearch(&(SavedRecord){identity}, all->items, all->count,
                                     sizeof(SavedRecord), compare_records);
}

static void set_status(SavedDefinition *definition, SavedStatus status, char *error)
{
    definition->is_logged &=
        error != NULL && definition->error != NULL && strcmp(error, definition->error) == 0;
    free(definition->error);
    definition->status = status;
    definition->error = error;
    definition->retry_at_us = 0;
}

/* So it is neither logged again, nor tried again any sooner. */
static void inherit_failure(SavedDefinition *definition, const SavedDefinition *last)
{
    if (last == NULL || last->error == NULL || strcmp(last->digest, definition->digest) != 0)
        return;
    set_status(definition, SAVED_FAILED, memory_strdup(last->error));
    definition->is_logged = true;
    definition->retry_at_us = last->retry_at_us;
    definition->backoff_us = last->backoff_us;
}

void edition_read(Edition *edition, const Edition *last, const char *secret)
{
    list_each (file, &edition->folder.files)
        saved_file_parse(file, secret, &edition->arena, &edition->ordered);
    list_each (definition, &edition->ordered)
        inherit_failure(*definition, definition_of(last, (*definition)->identity));
}

void edition_deinit(Edition *edition)
{
    list_each (definition, &edition->ordered)
        free((*definition)->error);
    arena_deinit(&edition->arena);
    *edition = (Edition){0};
}

/* An editor or a copy may be caught at any point of a file, and much that is cut short parses. */
static void refuse_half_written(Round *round)
{
    Edition *edition = round->edition;
    list_each (record, &round->records) {
        SavedFile *file = saved_folder_find(&edition->folder, record->file, &round->arena);
        if (record->removed || file == NULL || file->error != NULL)
            continue;
        if (file->is_blank)
            file->error = "it is empty, so it may be half written (remove it to stop its queries)";
        else if (record->closed && !file->is_closed)
            file->error = "it no longer ends with a semicolon, so it may be half written";
    }
    size_t kept = 0;
    list_each (definition, &edition->ordered) {
        if ((*definition)->file->error == NULL)
            edition->ordered.items[kept++] = *definition;
        else
            free((*definition)->error);
    }
    edition->ordered.count = kept;
    list_each (file, &edition->folder.files)
        if (file->error != NULL)
            log_warning("saved file \"%s\": %s", file->name, file->error);
}

static void refuse_repeat(SavedDefinition *repeat, const char *file)
{
    bool is_insert = repeat->statement->kind == STATEMENT_INSERT;
    set_status(repeat, SAVED_FAILED,
               memory_printf("it is also defined in \"%s\"%s", file,
                             is_insert ? " (tell them apart with 'query.name')" : ""));
    repeat->is_final = true;
}

/* Of several with one identity, the one in the file that it was applied from stays in force; so
 * does that file's, while it is broken. A stray copy then changes nothing. */
static void choose_among(Round *round, SavedDefinition **rivals, size_t count)
{
    Edition *edition = round->edition;
    const SavedRecord *record = record_of(round, rivals[0]->identity);
    const SavedFile *home = record == NULL || record->removed
                                ? NULL
                                : saved_folder_find(&edition->folder, record->file, &round->arena);
    const SavedFile *holder = home != NULL && home->error != NULL ? home : rivals[0]->file;
    for (size_t i = 0; home != NULL && i < count; i++)
        if (rivals[i]->file == home)
            holder = home;
    bool is_chosen = false;
    for (size_t i = 0; i < count; i++) {
        if (is_chosen || rivals[i]->file != holder)
            refuse_repeat(rivals[i], holder->name);
        else
            list_push_in(&edition->arena, &edition->definitions, rivals[i]);
        is_chosen |= rivals[i]->file == holder;
    }
}

static void vet(Round *round)
{
    Edition *edition = round->edition;
    refuse_half_written(round);
    size_t count = edition->ordered.count;
    SavedDefinition **sorted = ARENA_ARRAY(&round->arena, SavedDefinition *, count + 1);
    for (size_t i = 0; i < count; i++)
        sorted[i] = edition->ordered.items[i];
    qsort((void *)sorted, count, sizeof *sorted, compare_places);
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && strcmp(sorted[end]->identity, sorted[first]->identity) == 0)
            end++;
        choose_among(round, sorted + first, end - first);
    }
    edition->ordered = saved_order(&edition->ordered, &edition->arena);
    edition->is_vetted = true;
}

static void fail(Round *round, SavedDefinition *definition, const Error *err)
{
    set_status(definition, SAVED_FAILED,
               saved_error_text(err, definition->statement->text, definition->line));
    definition->failed_in_version = round->edition->catalog_version;
    if (!error_is_transient(err))
        return;
    definition->backoff_us = MIN(MAX(2 * definition->backoff_us, FIRST_BACKOFF_US), MAX_BACKOFF_US);
    definition->retry_at_us = clock_steady_us() + definition->backoff_us;
}

static bool is_worth_trying(const Round *round, const SavedDefinition *definition)
{
    if (definition->status != SAVED_FAILED)
        return !definition->has_run;
    return definition->retry_at_us != 0
               ? clock_steady_us() >= definition->retry_at_us
               : definition->failed_in_version != round->edition->catalog_version;
}

static void run(Round *round, SavedDefinition *definition, const SavedRecord *edited)
{
    Error err;
    if (definition->has_run) /* It has been dropped already, which the next look will mend. */
        round->edition->due_us = 0;
    if (!is_worth_trying(round, definition))
        return;
    if (!saved_apply(round->saved, definition, edited, &err)) {
        fail(round, definition, &err);
        return;
    }
    set_status(definition, SAVED_APPLIED, NULL);
    round->has_applied = definition->has_run = true;
    const CatalogSnapshot *snapshot = catalog_snapshot(round->saved->services->catalog);
    /* IF NOT EXISTS may have passed over a topic that only another server knows of. */
    definition->is_final = definition->statement->kind == STATEMENT_CREATE_ENTITY &&
                           !saved_locate(definition, NULL, snapshot, &round->arena).exists;
    snapshot_release(snapshot);
    log_info("saved file \"%s\": %s %s \"%s\"", definition->file->name,
             edited == NULL ? "created" : "changed", definition->kind, definition->name);
}

static void keep(Round *round, SavedDefinition *definition, const SavedRecord *record)
{
    set_status(definition, SAVED_APPLIED, NULL);
    SavedRecord moved = *record;
    moved.file = definition->file->name;
    moved.closed = definition->file->is_closed;
    moved.removed = false;
    if (record->removed || moved.closed != record->closed || strcmp(moved.file, record->file) != 0)
        list_push_in(&round->arena, &round->changed, moved);
}

/* What somebody else made is never changed. If it is the same, it is the folder's from now on. */
static void meet_stranger(Round *round, SavedDefinition *definition, const Located *found)
{
    const Statement *statement = definition->statement;
    bool is_same = found->sql != NULL && strcmp(found->object.owner, round->saved->role) == 0 &&
                   saved_texts_match(slice_of(found->sql), statement->text, &round->arena);
    bool is_unnamed_index =
        statement->kind == STATEMENT_CREATE_INDEX && statement->index_name == NULL;
    if (is_same) {
        SavedRecord record = saved_record_of(definition, found);
        record.query_id = arena_strdup(&round->arena, record.query_id);
        list_push_in(&round->arena, &round->changed, record);
    } else if (definition->edit != EDIT_NEEDLESS && !is_unnamed_index &&
               (!statement->if_not_exists || definition->stage == STAGE_BODIES)) {
        set_status(definition, SAVED_FAILED,
                   memory_printf("\"%s\" already exists, and was not made from this folder (drop "
                                 "it, or choose another name)",
                                 definition->name));
        return;
    }
    set_status(definition, SAVED_APPLIED, NULL);
}

static void edit(Round *round, SavedDefinition *definition, const SavedRecord *record,
                 const Located *found)
{
    const Statement *statement = definition->statement;
    bool has_ended = saved_is_bare_query(statement) && found->query->state == QUERY_TERMINATED;
    bool is_local_table = statement->kind == STATEMENT_CREATE_RELATION_AS &&
                          statement->object == OBJECT_TABLE &&
                          !statement_creates_remote_table(statement);
    if (definition->edit != EDIT_REFUSED && !is_local_table)
        run(round, definition, has_ended ? NULL : record);
    else
        set_status(definition, SAVED_FAILED,
                   memory_printf("cannot change %s \"%s\" in place (undo the edit, or drop it to "
                                 "have it made again)",
                                 record->kind, definition->name));
}

static void compare(Round *round, SavedDefinition *definition)
{
    const CatalogSnapshot *snapshot = catalog_snapshot(round->saved->services->catalog);
    const SavedRecord *record = record_of(round, definition->identity);
    Located found = saved_locate(definition, record, snapshot, &round->arena);
    if (!found.exists || (!found.is_ours && definition->edit == EDIT_REPEATS))
        run(round, definition, NULL);
    else if (record == NULL || !found.is_ours)
        meet_stranger(round, definition, &found);
    else if (definition->edit == EDIT_NEEDLESS || strcmp(record->digest, definition->digest) == 0)
        keep(round, definition, record);
    else
        edit(round, definition, record, &found);
    snapshot_release(snapshot);
}

/* A misspelt name looks like one definition removed and another added. So nothing leaves a file in
 * which anything fails, or is yet to be tried. */
static void mark_unsettled_files(const Edition *edition)
{
    list_each (file, &edition->folder.files)
        file->is_unsettled = file->error != NULL;
    list_each (definition, &edition->ordered)
        (*definition)->file->is_unsettled |= (*definition)->status != SAVED_APPLIED;
}

static void note_removals(Round *round)
{
    mark_unsettled_files(round->edition);
    list_each (record, &round->records) {
        if (record->removed || definition_of(round->edition, record->identity) != NULL)
            continue;
        const SavedFile *file =
            saved_folder_find(&round->edition->folder, record->file, &round->arena);
        SavedRecord removed = *record;
        removed.removed = true;
        if (file == NULL || !file->is_unsettled)
            list_push_in(&round->arena, &round->changed, removed);
    }
}

static bool stop_query_of(Round *round, const SavedRecord *record, const CatalogSnapshot *snapshot)
{
    Services *services = round->saved->services;
    const QueryEntry *query = saved_latest_version(snapshot, record->query_id);
    if (query == NULL)
        return true;
    QueryStatus status;
    QueryState stopped;
    runtime_query_status(services->runtime, query, &round->arena, &status);
    if (!query_state_next(status.state, TRIGGER_STOP, &stopped))
        return true;
    const char *reason =
        arena_printf(&round->arena, "it is no longer in saved file \"%s\"", record->file);
    log_info("stopping query \"%s\": %s", query->name, reason);
    return catalog_control_query(services->catalog, query->id, status.state, TRIGGER_STOP, reason,
                                 &round->error);
}

/* Thread: catalog. */
static void store_changes(void *context)
{
    Round *round = context;
    Catalog *catalog = round->saved->services->catalog;
    const CatalogSnapshot *snapshot = catalog_snapshot(catalog);
    round->ok = catalog_begin(catalog, &round->error);
    list_each (record, &round->changed) {
        bool is_gone = record->removed && saved_record_is_void(record, snapshot);
        round->ok = round->ok &&
                    (is_gone ? catalog_remove_saved(catalog, record->identity, &round->error)
                             : catalog_put_saved(catalog, record, &round->error) &&
                                   (!record->removed || stop_query_of(round, record, snapshot)));
    }
    snapshot_release(snapshot);
    round->ok = round->ok && catalog_commit(catalog, &round->error);
    if (!round->ok) {
        catalog_rollback(catalog);
        return;
    }
    runtime_sync(round->saved->services->runtime);
    catalog_publish(catalog);
}

/* Thread: catalog. */
static void load_records(void *context)
{
    Round *round = context;
    Catalog *catalog = round->saved->services->catalog;
    const CatalogSnapshot *snapshot = catalog_snapshot(catalog);
    round->edition->catalog_version = snapshot->version;
    round->ok = catalog_saved_records(catalog, &round->arena, &round->records, &round->error);
    list_each (record, &round->records)
        if (record->removed && definition_of(round->edition, record->identity) == NULL &&
            saved_record_is_void(record, snapshot))
            list_push_in(&round->arena, &round->changed, *record); /* To be forgotten. */
    snapshot_release(snapshot);
}

static void report_records(Round *round, SavedReport *report)
{
    list_each (record, &round->records) {
        if (definition_of(round->edition, record->identity) != NULL)
            continue;
        SavedFile *file = record->removed ? NULL
                                          : saved_folder_find(&round->edition->folder, record->file,
                                                              &round->arena);
        const char *error = file == NULL ? NULL : file->error;
        SavedStatus status = record->removed ? SAVED_REMOVED
                             : error != NULL ? SAVED_FAILED
                                             : SAVED_PENDING;
        saved_report_add(report, (SavedRow){record->file, 0, record->kind, record->name, status,
                                            error, record->query_id, record->applied_us});
        if (file != NULL)
            file->is_reported = true;
    }
}

static void publish(Round *round)
{
    const Edition *edition = round->edition;
    SavedReport report = {0};
    list_each (item, &edition->ordered) {
        const SavedDefinition *definition = *item;
        const SavedRecord *record =
            definition->is_final ? NULL : record_of(round, definition->identity);
        saved_report_add(&report,
                         (SavedRow){definition->file->name, definition->line, definition->kind,
                                    definition->name, definition->status, definition->error,
                                    record == NULL ? NULL : record->query_id,
                                    record == NULL ? 0 : record->applied_us});
    }
    report_records(round, &report);
    list_each (file, &edition->folder.files)
        if (file->error != NULL && !file->is_reported)
            saved_report_add(&report,
                             (SavedRow){file->name, .status = SAVED_FAILED, .error = file->error});
    saved_report_publish_take(round->saved, &report);
}

/* Returns whether another round may get further. */
static bool play(Round *round)
{
    Edition *edition = round->edition;
    Mailbox *catalog = catalog_mailbox(round->saved->services->catalog);
    mailbox_call(catalog, load_records, round);
    if (!round->ok)
        return false;
    if (!edition->is_vetted) {
        round->changed.count = 0;
        vet(round);
        publish(round);
    }
    list_each (definition, &edition->ordered)
        if (!(*definition)->is_final && !round->saved->stopping)
            compare(round, *definition);
    if (round->saved->stopping)
        return false;
    note_removals(round);
    if (round->changed.count > 0)
        mailbox_call(catalog, store_changes, round);
    if (round->ok && (round->has_applied || round->changed.count > 0))
        return true;
    publish(round);
    return false;
}

void edition_reconcile(Edition *edition, SavedQueries *saved)
{
    edition->due_us = INT64_MAX;
    for (bool again = true; again;) {
        Round round = {edition, saved};
        again = play(&round);
        if (!round.ok) {
            log_error("could not apply the saved queries: %s", round.error.message);
            edition->due_us = clock_steady_us() + FIRST_BACKOFF_US;
        }
        arena_deinit(&round.arena);
    }
    list_each (item, &edition->ordered) {
        SavedDefinition *definition = *item;
        if (definition->retry_at_us != 0)
            edition->due_us = MIN(edition->due_us, definition->retry_at_us);
        if (definition->error != NULL && !definition->is_logged && !saved->stopping)
            log_warning("saved file \"%s\": %s \"%s\": %s", definition->file->name,
                        definition->kind, definition->name, definition->error);
        definition->is_logged = true;
        definition->has_run = false;
    }
}
