/* Files and folders as entities. As for writers, a new name with a dot in it is a file, and any
 * other a folder. Hidden names are not listed, and no folder is dropped with files in it. */
#include "stores/files/sidecar.h"
#include "types/text.h"

typedef struct Place {
    FileStore *store;
    const char *name;
    char *path;
    FileInfo info;
} Place;

/* The caller frees the path, also after a failure. */
static bool locate(Store *store, const char *name, Place *out, Error *err)
{
    *out = (Place){(FileStore *)store, name};
    out->path = files_join(out->store, out->store->folder, name, err);
    return out->path != NULL && file_info_at(out->path, &out->info, err);
}

static bool check_exists(const Place *place, Error *err)
{
    return place->info.is_regular || place->info.is_folder ||
           error_set(err, SQLSTATE_UNDEFINED_TOPIC,
                     "entity \"%s\" does not exist: there is no such file or folder", place->name);
}

static bool list_folder(const Place *folder, Arena *arena, EntityList *out, Error *err)
{
    NameList names = {0};
    if (folder->info.is_folder && !folder_list(folder->path, arena, &names, err))
        return false;
    list_each (name, &names) {
        FileInfo info;
        if (!file_info_at(arena_printf(arena, "%s/%s", folder->path, *name), &info, err))
            return false;
        const char *full =
            *folder->name == '\0' ? *name : arena_printf(arena, "%s/%s", folder->name, *name);
        if (**name != '.' && text_check_encoding(slice_of(*name), &(Error){0}) &&
            (info.is_regular || info.is_folder))
            list_push_in(arena, out, ((Entity){full, .is_leaf = info.is_regular}));
    }
    return true;
}

static bool list_entities(Store *store, const char *parent, Arena *arena, EntityList *out,
                          Error *err)
{
    Place place;
    bool ok = locate(store, parent ?: "", &place, err) &&
              (parent == NULL || check_exists(&place, err)) && list_folder(&place, arena, out, err);
    free(place.path);
    return ok;
}

static bool describe_entity(Store *store, const char *name, Arena *arena, Entity *out, Error *err)
{
    Place place;
    EntityList inside = {0};
    bool ok = locate(store, name, &place, err) && check_exists(&place, err) &&
              list_folder(&place, arena, &inside, err);
    *out = (Entity){name, place.info.is_regular, .partitions = place.info.is_regular};
    list_each (entity, &inside)
        out->partitions += entity->is_leaf && strrchr(entity->name, '/')[1] != '_';
    free(place.path);
    return ok;
}

static bool create_at(const Place *place, Error *err)
{
    char *slash = strrchr(place->path, '/');
    if (strchr(slash, '.') == NULL)
        return folder_create(place->path, FILE_SHARED, err);
    *slash = '\0';
    bool ok = folder_create(place->path, FILE_SHARED, err);
    *slash = '/';
    File *file = ok ? file_open(place->path, FILE_CREATE | FILE_SHARED, err) : NULL;
    file_close(file);
    return file != NULL && file_sync_parent(place->path, err);
}

static bool create_entity(Store *store, const char *name, const Properties *properties UNUSED,
                          bool may_exist, Error *err)
{
    Place place;
    bool ok = locate(store, name, &place, err);
    if (ok && place.info.exists)
        ok = may_exist ||
             error_set(err, SQLSTATE_DUPLICATE_OBJECT, "entity \"%s\" already exists", name);
    else if (ok)
        ok = create_at(&place, err);
    free(place.path);
    return ok;
}

static bool check_empty(const Place *folder, Error *err)
{
    Arena arena = {0};
    NameList names = {0};
    bool ok = folder_list(folder->path, &arena, &names, err);
    if (ok && names.count > 0) {
        error_set(err, SQLSTATE_DEPENDENT_OBJECTS,
                  "cannot drop entity \"%s\" because the folder holds \"%s\"", folder->name,
                  names.items[names.count - 1]);
        ok = error_hint(err, "drop each of its files first");
    }
    arena_deinit(&arena);
    return ok;
}

static bool remove_sidecar(const Place *file, Error *err)
{
    Sidecar sidecar;
    bool ok =
        sidecar_init(&sidecar, file->store, file->path, err) && file_remove(sidecar.path, err);
    sidecar_deinit(&sidecar);
    return ok;
}

static bool drop_entity(Store *store, const char *name, Error *err)
{
    Place place;
    bool ok = locate(store, name, &place, err) && check_exists(&place, err);
    /* Another spelling of a name would get past the check that it is unused. */
    const char *tail = ok ? place.path + strlen(place.store->folder) : NULL;
    if (ok &&
        (strstr(tail, "/.") != NULL || strstr(tail, "//") != NULL || tail[strlen(tail) - 1] == '/'))
        ok = error_set(err, SQLSTATE_INVALID_PARAMETER_VALUE,
                       "cannot drop \"%s\", which is hidden or not in its simplest form", name);
    ok = ok && (!place.info.is_folder || check_empty(&place, err)) &&
         file_remove(place.path, err) && remove_sidecar(&place, err) &&
         file_sync_parent(place.path, err);
    free(place.path);
    return ok;
}

const EntityClass file_entity_class = {.list = list_entities,
                                       .describe = describe_entity,
                                       .create = create_entity,
                                       .drop = drop_entity};
