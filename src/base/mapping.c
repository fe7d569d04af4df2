#include "base/mapping.h"

#include "base/memory.h"

#include <fcntl.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

struct Mapping {
    void *data;
    size_t length;
    atomic_size_t holders;
};

static bool map(int descriptor, const char *path, size_t length, void **out, Error *err)
{
    struct stat status;
    if (fstat(descriptor, &status) != 0)
        return error_set_errno(err, "could not examine file \"%s\"", path);
    if ((size_t)status.st_size < length)
        return error_set(err, SQLSTATE_DATA_CORRUPTED, "file \"%s\" is shorter than expected",
                         path);
    *out = mmap(NULL, length, PROT_READ, MAP_SHARED, descriptor, 0);
    return *out != MAP_FAILED || error_set_errno(err, "could not map file \"%s\"", path);
}

Mapping *mapping_open(const char *path, size_t length, Error *err)
{
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor < 0) {
        error_set_errno(err, "could not open file \"%s\"", path);
        return NULL;
    }
    void *data = NULL;
    bool ok = map(descriptor, path, length, &data, err);
    close(descriptor);
    if (!ok)
        return NULL;
    Mapping *mapping = NEW(Mapping);
    *mapping = (Mapping){data, length, 1};
    return mapping;
}

Mapping *mapping_retain(Mapping *mapping)
{
    mapping->holders++;
    return mapping;
}

void mapping_release(Mapping *mapping)
{
    if (mapping == NULL || --mapping->holders > 0)
        return;
    munmap(mapping->data, mapping->length);
    free(mapping);
}

Slice mapping_bytes(const Mapping *mapping)
{
    return (Slice){mapping->data, mapping->length};
}
