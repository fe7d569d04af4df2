#include "runtime/processors/program.h"

#include "runtime/engine.h"
#include "stores/files/files.h"

#include <unistd.h>

static bool refuse_outside(const char *name, Error *err)
{
    error_set(err, SQLSTATE_INSUFFICIENT_PRIVILEGE,
              "program \"%s\" is not inside the processors folder", name);
    return error_hint(err,
                      "use a relative path without \"..\", whose links stay in --processors-dir");
}

static bool check_executable(const char *path, const char *name, Error *err)
{
    FileInfo info;
    if (!file_info_at(path, &info, err))
        return false;
    if (!info.exists)
        return error_set(err, SQLSTATE_UNDEFINED_OBJECT,
                         "program \"%s\" does not exist in the processors folder", name);
    if (info.is_regular && access(path, X_OK) == 0)
        return true;
    error_set(err, SQLSTATE_WRONG_OBJECT, "program \"%s\" is not an executable file", name);
    return error_hint(err, "run chmod +x on it; a script also needs a #! line");
}

static char *resolve(const char *folder, const char *name, Error *err)
{
    FileStore confined = {.root = realpath(folder, NULL)};
    if (confined.root == NULL) {
        error_set_errno(err, "could not find processors folder \"%s\"", folder);
        return NULL;
    }
    char *joined = memory_printf("%s/%s", confined.root, name);
    char *path = files_check_name(name, err) ? files_resolve(&confined, joined, err) : NULL;
    if (path == NULL && error_is(err, SQLSTATE_INSUFFICIENT_PRIVILEGE))
        refuse_outside(name, err);
    free(joined);
    free(confined.root);
    return path;
}

char *program_find(const Runtime *runtime, const char *name, Error *err)
{
    if (runtime->config.processors_dir == NULL) {
        error_set(err, SQLSTATE_INSUFFICIENT_PRIVILEGE,
                  "cannot run program \"%s\", since the server has no processors folder", name);
        error_hint(err, "start the server with --processors-dir");
        return NULL;
    }
    char *path = resolve(runtime->config.processors_dir, name, err);
    if (path != NULL && check_executable(path, name, err))
        return path;
    free(path);
    return NULL;
}
