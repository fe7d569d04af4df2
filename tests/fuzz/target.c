#include "tests/fuzz/target.h"

#include "base/file.h"
#include "base/log.h"

#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

const FuzzTarget *const fuzz_targets[] = {
    &sql_target,      &protocol_target, &json_target,       &csv_target, &avro_target,
    &protobuf_target, &log_target,      &checkpoint_target, NULL,
};

const FuzzTarget *target_find(const char *name)
{
    for (const FuzzTarget *const *target = fuzz_targets; *target != NULL; target++)
        if (strcmp((*target)->name, name) == 0)
            return *target;
    fprintf(stderr, "there is no fuzz target \"%s\"\n", name);
    exit(EXIT_FAILURE);
}

void target_set_up(const FuzzTarget *target, Seeds *seeds)
{
    log_configure((LogConfig){LOG_LEVEL_ERROR});
    target->set_up(seeds);
}

bool target_run(const FuzzTarget *target, Slice bytes)
{
    if (bytes.length == 0)
        return false;
    Arena arena = {0};
    FuzzInput input = {(uint8_t)bytes.data[0]};
    const char *end = bytes.data + bytes.length;
    for (const char *at = bytes.data + 1; at != NULL;) {
        const char *separator = memmem(at, (size_t)(end - at), SEPARATOR, strlen(SEPARATOR));
        size_t length = (size_t)((separator ?: end) - at);
        /* A block for each, so that AddressSanitizer sees a read on either side. */
        list_push_in(&arena, &input.parts,
                     ((Slice){memcpy(memory_alloc(MAX(length, 1)), at, length), length}));
        at = separator == NULL ? NULL : separator + strlen(SEPARATOR);
    }
    bool accepted = target->run(input, &arena);
    list_each (part, &input.parts)
        free((void *)part->data);
    arena_deinit(&arena);
    return accepted;
}

Slice input_take(FuzzInput *input)
{
    if (input->parts.count == 0)
        return slice_of("");
    input->parts.count--;
    return *input->parts.items++;
}

void seed_begin(Seeds *seeds, uint8_t options)
{
    list_push_in(&seeds->arena, &seeds->inputs,
                 arena_slice(&seeds->arena, (Slice){(const char *)&options, 1}));
}

void seed_add(Seeds *seeds, Slice part)
{
    Slice *seed = &list_at(&seeds->inputs, seeds->inputs.count - 1);
    if (seed->length > 1)
        part = arena_join(&seeds->arena, slice_of(SEPARATOR), part);
    else
        INVARIANT(part.length > 0);
    *seed = arena_join(&seeds->arena, *seed, part);
}

void fuzz_fail(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    fputs("fault: ", stderr);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    va_end(arguments);
    abort();
}

int fdatasync(int descriptor UNUSED)
{
    return 0;
}

int fsync(int descriptor UNUSED)
{
    return 0;
}

static char *folder;

static void remove_folder(void)
{
    Error err;
    MUST(file_remove(folder, &err));
}

const char *scratch_folder(void)
{
    if (folder == NULL) {
        folder = memory_printf("%s/millrace-fuzz-XXXXXX", getenv("TMPDIR") ?: "/tmp");
        INVARIANT(mkdtemp(folder) != NULL);
        atexit(remove_folder);
    }
    return folder;
}

void scratch_write(const char *path, Slice contents)
{
    Error err;
    MUST(file_remove(path, &err));
    File *file = file_open(path, FILE_CREATE, &err);
    MUST(file != NULL && file_write(file, 0, contents, &err));
    file_close(file);
}

Slice contents_of(const char *path, Arena *arena)
{
    Error err;
    Buffer bytes = {0};
    MUST(file_load(path, &bytes, &err));
    Slice contents = {arena_text(arena, buffer_slice(&bytes)), bytes.length};
    buffer_deinit(&bytes);
    return contents;
}
