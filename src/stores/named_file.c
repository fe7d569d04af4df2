#include "stores/named_file.h"

#include "stores/files/files.h"

static bool check_regular(const char *path, const char *name, Error *err)
{
    FileInfo info;
    if (!file_info_at(path, &info, err))
        return false;
    if (!info.exists)
        return error_set(err, SQLSTATE_UNDEFINED_FILE,
                         "file \"%s\" does not exist in the files folder", name);
    return info.is_regular ||
           error_set(err, SQLSTATE_WRONG_OBJECT, "\"%s\" is not a regular file", name);
}

char *named_file_find(const char *files_dir, const char *name, Error *err)
{
    if (files_dir == NULL) {
        error_set(err, SQLSTATE_INSUFFICIENT_PRIVILEGE,
                  "cannot read file \"%s\", since the server has no files folder", name);
        error_hint(err, "start the server with --files-dir");
        return NULL;
    }
    if (!files_check_name(name, err))
        return NULL;
    FileStore confined = {.root = realpath(files_dir, NULL)};
    if (confined.root == NULL) {
        error_set_errno(err, "could not find files folder \"%s\"", files_dir);
        return NULL;
    }
    char *joined = memory_printf("%s/%s", confined.root, name);
    char *path = files_resolve(&confined, joined, err);
    free(joined);
    free(confined.root);
    if (path != NULL && check_regular(path, name, err))
        return path;
    free(path);
    return NULL;
}
