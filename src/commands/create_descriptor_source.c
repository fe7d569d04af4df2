/* CREATE DESCRIPTOR_SOURCE. An errand reads the file, whose bytes the catalog then keeps. */
#include "base/file.h"
#include "catalog/change.h"
#include "commands/with.h"
#include "formats/protobuf/protobuf.h"
#include "runtime/stores.h"
#include "stores/named_file.h"

#define MAX_DESCRIPTOR_SET_SIZE (16 * MIB)

static const PropertySpec source_properties[] = {
    {"file", PROPERTY_TEXT,
     .summary = "What protoc --descriptor_set_out wrote, under --files-dir."},
    {0},
};

static bool check_statement(const Statement *create, const char *file, Error *err)
{
    if (strchr(create->name.name, '.') != NULL) {
        error_set(err, SQLSTATE_INVALID_PARAMETER_VALUE,
                  "a descriptor source's name cannot hold a dot");
        return error_at(err, create->name.position);
    }
    return properties_check(&create->properties, PROPERTY_TABLES(source_properties), err) &&
           (file != NULL || error_set(err, SQLSTATE_INVALID_PARAMETER_VALUE,
                                      "a descriptor source needs property \"file\""));
}

static bool load(Task *errand, DescriptorSourceEntry *source, Error *err)
{
    char *path = named_file_find(stores_files_dir(errand->runtime), source->file, err);
    File *file = path == NULL ? NULL : file_open(path, FILE_READ, err);
    free(path);
    FileInfo info;
    bool ok = file != NULL && file_info(file, &info, err) &&
              (info.size <= (int64_t)MAX_DESCRIPTOR_SET_SIZE ||
               error_set(err, SQLSTATE_LIMIT_EXCEEDED, "file \"%s\" is larger than %zu MiB",
                         source->file, MAX_DESCRIPTOR_SET_SIZE / MIB));
    if (ok) {
        char *bytes = arena_zeroed(&errand->arena, (size_t)info.size + RECORD_PADDING);
        source->bytes = (Slice){bytes, (size_t)info.size};
        ok = file_read(file, 0, bytes, source->bytes.length, err);
    }
    file_close(file);
    return ok;
}

static bool list_messages(DescriptorSourceEntry *source, Arena *arena, Error *err)
{
    ProtobufNames names = {0};
    if (protobuf_list_messages(source->bytes, arena, &names, err) &&
        (names.count > 0 ||
         error_set(err, SQLSTATE_INVALID_PARAMETER_VALUE, "it defines no message"))) {
        source->messages = names.items;
        source->message_count = (int)names.count;
        return true;
    }
    error_prefix(err, "could not read descriptors from file \"%s\"", source->file);
    return error_hint(err, "make the file with protoc --include_imports --descriptor_set_out");
}

/* Has no output if the name is taken. */
static bool read_source(Task *errand, Error *err)
{
    const Statement *create = errand->statement;
    if (snapshot_descriptor_source(errand->context.snapshot, create->name.name) != NULL)
        return task_refuse_duplicate(errand, SQLSTATE_DUPLICATE_OBJECT, "descriptor source", err);
    DescriptorSourceEntry *source = ARENA_NEW(&errand->arena, DescriptorSourceEntry);
    *source = (DescriptorSourceEntry){.name = create->name.name,
                                      .owner = errand->analysis->user,
                                      .file = properties_text(&create->properties, "file", NULL)};
    errand->output = source;
    return check_statement(create, source->file, err) && load(errand, source, err) &&
           list_messages(source, &errand->arena, err);
}

static bool add_source(Task *task, Error *err)
{
    DescriptorSourceEntry source = *(const DescriptorSourceEntry *)task->input;
    if (snapshot_descriptor_source(task->context.snapshot, source.name) != NULL)
        return task_refuse_duplicate(task, SQLSTATE_DUPLICATE_OBJECT, "descriptor source", err);
    return catalog_add_descriptor_source(task->catalog, &source, err);
}

const Command create_descriptor_source_command = {"CREATE DESCRIPTOR_SOURCE",
                                                  .flags = COMMAND_WRITES, .errand = read_source,
                                                  .change = add_source};
