/* SQL, from the lexer to the planner; and the running of queries that end. The first part names a
 * regress file or a page of the manual, whose relations the statements in the second part see. */
#include "functions/listing.h"
#include "tests/fuzz/sandbox.h"
#include "tests/fuzz/scripts.h"

#define LONGEST_SEED (2 * KIB)

static Services services;
static SqlFiles files;
static bool *is_defined;

static void sow(Seeds *seeds, const char *database, Slice sql)
{
    seed_begin(seeds, 0);
    seed_add(seeds, slice_of(database));
    seed_add(seeds, sql);
}

static void set_up(Seeds *seeds)
{
    sandbox_start(&services);
    files = scripts_read(&seeds->arena);
    is_defined = ARENA_ARRAY(&seeds->arena, bool, files.count);
    list_each (file, &files)
        list_each (statement, &file->statements)
            if (statement->length <= LONGEST_SEED)
                sow(seeds, file->name, *statement);
    const FunctionDescription *functions;
    for (size_t i = function_describe_all(&seeds->arena, &functions); i-- > 0;)
        if (!functions[i].is_variant && !functions[i].is_aggregate)
            sow(seeds, DEFAULT_DATABASE_NAME,
                slice_of(arena_printf(&seeds->arena, "SELECT %s", functions[i].example.sql)));
}

static const char *find_database(Slice name)
{
    for (size_t i = 0; i < files.count; i++) {
        const SqlFile *file = &files.items[i];
        if (!slice_equals(name, slice_of(file->name)))
            continue;
        if (!is_defined[i])
            sandbox_define(file->name, &file->statements);
        is_defined[i] = true;
        return file->name;
    }
    return DEFAULT_DATABASE_NAME;
}

static bool run(FuzzInput input, Arena *arena UNUSED)
{
    const char *database = find_database(input_take(&input));
    return sandbox_run(database, input_take(&input));
}

const FuzzTarget sql_target = {"sql", set_up, run, .is_text = true};
