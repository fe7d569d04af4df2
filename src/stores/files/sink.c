/* Appends records to files, exactly once. A write announces its bytes in the sidecar, writes and
 * syncs them, and then saves the sidecar with its marker and without the announcement. Our readers
 * stop short of announced bytes, and the next write removes any that a crash left. */
#include "stores/files/output.h"
#include "stores/files/sidecar.h"

/* Stores may overlap, so these belong to the process. One append runs at a time; and while
 * `sidecar_lock` is held, every sidecar is durable and no write begins or ends. */
static pthread_mutex_t append_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_mutex_t sidecar_lock = PTHREAD_MUTEX_INITIALIZER;

typedef struct Job {
    FileStore *store;
    Append *append;
} Job;

typedef struct Target {
    const FileTopic *topic;
    const FileStore *store;
    File *file;
    Sidecar sidecar;
} Target;

static bool has_unsettled_bytes(const Intent *intent, const FileInfo *info)
{
    return intent->to > 0 && intent->inode == info->inode && info->size > intent->from;
}

bool files_settled_info(const FileStore *store, File *file, FileInfo *out, bool *unsettled,
                        Error *err)
{
    /* If there is no sidecar after the size was taken, none of those bytes are ours. */
    Sidecar sidecar = {0};
    bool ok = file_info(file, out, err) && sidecar_init(&sidecar, store, file_path(file), err);
    if (ok && sidecar.exists) {
        pthread_mutex_lock(&sidecar_lock);
        ok = sidecar_load(&sidecar, err) && file_info(file, out, err);
        pthread_mutex_unlock(&sidecar_lock);
    }
    *unsettled = ok && has_unsettled_bytes(&sidecar.intent, out);
    if (*unsettled)
        out->size = sidecar.intent.from;
    sidecar_deinit(&sidecar);
    return ok;
}

static bool save_intent(Target *target, Intent intent, Error *err)
{
    target->sidecar.intent = intent;
    pthread_mutex_lock(&sidecar_lock);
    bool ok = sidecar_save(&target->sidecar, target->store, err);
    pthread_mutex_unlock(&sidecar_lock);
    return ok;
}

/* Removes the bytes of a write that did not finish, and gives the file's info after that. */
static bool take_back(Target *target, Intent intent, FileInfo *out, Error *err)
{
    if (!file_info(target->file, out, err))
        return false;
    if (!has_unsettled_bytes(&intent, out))
        return true;
    if (out->size > intent.to) {
        error_set(err, SQLSTATE_WRONG_STATE,
                  "another program added to file \"%s\" after an unfinished write",
                  file_path(target->file));
        return error_hint(err, "mend the file, then delete \"%s\"", target->sidecar.path);
    }
    out->size = intent.from;
    return file_truncate(target->file, intent.from, err) && file_sync(target->file, err);
}

/* The file has more than the writer's previous output: this very output, or another copy's. */
static bool check_repeated(const Target *target, const Append *append, const SidecarMarker *marker,
                           Error *err)
{
    /* The try that saved the marker may have failed, or been killed, before it was durable. */
    if (marker->next_checkpoint == append->checkpoint + 1 &&
        marker->last_made_at_us == append->checkpoint_at_us)
        return file_sync_parent(target->sidecar.path, err);
    error_set(err, SQLSTATE_WRONG_STATE,
              "another copy of this data folder has written to file \"%s\" for this query",
              file_path(target->file));
    return error_hint(err,
                      "to go on and write those records again, delete \"%s\" and RESTART QUERY",
                      target->sidecar.path);
}

static bool write_output(Target *target, const Append *append, Output *output, Error *err)
{
    SidecarMarker *marker =
        append->writer[0] == '\0' ? NULL : sidecar_marker(&target->sidecar, append->writer);
    if (marker != NULL && marker->next_checkpoint > append->previous_checkpoint + 1)
        return check_repeated(target, append, marker, err);
    FileInfo info;
    if (!take_back(target, target->sidecar.intent, &info, err) ||
        !output_frame(target->topic, target->file, info.size, output, err))
        return false;

    Slice bytes = buffer_slice(&output->bytes);
    Intent intent = {info.inode, info.size, info.size + (int64_t)bytes.length};
    if (!save_intent(target, intent, err))
        return false;
    if (!file_write(target->file, intent.from, bytes, err) || !file_sync(target->file, err)) {
        Error ignored; /* The intent then stands, for the next write to deal with. */
        if (take_back(target, intent, &info, &ignored))
            save_intent(target, (Intent){0}, &ignored);
        return false;
    }
    if (marker != NULL) {
        marker->next_checkpoint = append->checkpoint + 1;
        marker->last_made_at_us = append->checkpoint_at_us;
    }
    return save_intent(target, (Intent){0}, err);
}

/* The real path of the file that this writer adds to, whose folder then exists. */
static char *choose_path(const FileTopic *topic, const char *writer, Error *err)
{
    FileInfo info;
    if (!file_info_at(topic->path, &info, err))
        return NULL;
    const char *name = strrchr(topic->path, '/') + 1;
    bool is_file = info.exists ? !info.is_folder : strchr(name, '.') != NULL;
    char *path = is_file
                     ? memory_strdup(topic->path)
                     : memory_printf("%s/%s.%s", topic->path, *writer ? writer : "inserts",
                                     topic->framing != NULL ? topic->framing->extension : "jsonl");
    char *real_path = files_resolve(files_store_of(topic), path, err);
    free(path);
    if (real_path == NULL)
        return NULL;
    char *folder = memory_printf("%.*s", (int)(strrchr(real_path, '/') - real_path + 1), real_path);
    bool ok = folder_create(folder, FILE_SHARED, err);
    free(folder);
    if (ok)
        return real_path;
    free(real_path);
    return NULL;
}

static bool append_part(const Append *append, const AppendPart *part, Error *err)
{
    if (part->records.length == 0)
        return true;
    const FileTopic *topic = (FileTopic *)part->topic;
    Target target = {topic, files_store_of(topic)};
    Output output = {0};
    char *path = output_collect(topic, part->records, &output, err)
                     ? choose_path(topic, append->writer, err)
                     : NULL;
    if (path != NULL)
        target.file = file_open(path, FILE_CREATE | FILE_SHARED, err);
    bool ok = target.file != NULL && sidecar_init(&target.sidecar, target.store, path, err) &&
              sidecar_load(&target.sidecar, err) && write_output(&target, append, &output, err);
    sidecar_deinit(&target.sidecar);
    file_close(target.file);
    output_deinit(&output);
    free(path);
    return ok;
}

static void run_job(void *context)
{
    Job job = *(Job *)context;
    free(context);
    Append *append = job.append;
    Error err;
    /* A query sends its output again until every part has its marker; a client cannot. */
    bool ok = append->part_count <= 1 || append->writer[0] != '\0' ||
              error_set(&err, SQLSTATE_NOT_SUPPORTED,
                        "a transaction cannot write to more than one topic of a FILE store");
    pthread_mutex_lock(&append_lock);
    for (int i = 0; ok && i < append->part_count; i++)
        ok = append_part(append, &append->parts[i], &err);
    pthread_mutex_unlock(&append_lock);
    if (ok)
        callback_run(job.store->environment->on_append);
    append->done(append, ok ? NULL : &err);
}

void files_append(Store *store, Append *append)
{
    Job *job = NEW(Job);
    *job = (Job){(FileStore *)store, append};
    mailbox_post(job->store->writer, run_job, job);
}
