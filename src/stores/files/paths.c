/* Keeps every path inside the folder that the operator named. */
#include "stores/files/files.h"

#include <errno.h>
#include <sys/stat.h>

static bool refuse(const char *path, Error *err)
{
    error_set(err, SQLSTATE_INSUFFICIENT_PRIVILEGE, "path \"%s\" leads outside the files folder",
              path);
    return error_hint(err, "use a relative path without \"..\", whose links stay in --files-dir");
}

bool files_check_name(const char *name, Error *err)
{
    char *padded = memory_printf("/%s/", name);
    bool escapes = name[0] == '/' || strstr(padded, "/../") != NULL;
    free(padded);
    return !escapes || refuse(name, err);
}

static bool is_inside(const char *root, const char *path)
{
    size_t length = strcmp(root, "/") == 0 ? 0 : strlen(root);
    return strncmp(path, root, length) == 0 && (path[length] == '/' || path[length] == '\0');
}

static char *resolve_missing(const FileStore *store, const char *path, Error *err)
{
    struct stat status;
    if (lstat(path, &status) == 0 && S_ISLNK(status.st_mode)) {
        /* Creating a file through it could put that file anywhere. */
        error_set(err, SQLSTATE_INSUFFICIENT_PRIVILEGE, "cannot follow broken link \"%s\"", path);
        return NULL;
    }
    const char *slash = strrchr(path, '/');
    char *parent = memory_printf("%.*s", MAX((int)(slash - path), 1), path);
    char *real_parent = files_resolve(store, parent, err);
    char *real = real_parent == NULL ? NULL : memory_printf("%s%s", real_parent, slash);
    free(real_parent);
    free(parent);
    return real;
}

char *files_resolve(const FileStore *store, const char *path, Error *err)
{
    char *real = realpath(path, NULL);
    if (real == NULL && errno == ENOENT)
        return resolve_missing(store, path, err);
    if (real == NULL) {
        error_set_errno(err, "could not resolve path \"%s\"", path);
    } else if (!is_inside(store->root, real)) {
        refuse(path, err);
        free(real);
        return NULL;
    }
    return real;
}

char *files_join(const FileStore *store, const char *folder, const char *name, Error *err)
{
    if (!files_check_name(name, err))
        return NULL;
    char *path = memory_printf("%s%s%s", folder, *name == '\0' ? "" : "/", name);
    char *real_path = files_resolve(store, path, err);
    if (real_path == NULL) {
        free(path);
        return NULL;
    }
    free(real_path);
    return path;
}
