#include "tests/fuzz/scripts.h"

#include <glob.h>

typedef struct TextFile {
    char *path; /* Below the top folder. */
    Parts lines;
} TextFile;

typedef List(TextFile) TextFiles;

static void load_files(const char *folder, const char *pattern, Arena *arena, TextFiles *out)
{
    const char *top = arena_printf(arena, "%s/%s/", getenv("srcdir") ?: ".", folder);
    glob_t found;
    if (glob(arena_printf(arena, "%s%s", top, pattern), 0, NULL, &found) != 0)
        fuzz_fail("there is no %s%s", top, pattern);
    for (size_t i = 0; i < found.gl_pathc; i++) {
        TextFile file = {arena_strdup(arena, found.gl_pathv[i] + strlen(top))};
        for (const char *at = contents_of(found.gl_pathv[i], arena).data; *at != '\0';) {
            Slice line = {at, strcspn(at, "\n")};
            list_push_in(arena, &file.lines, line);
            at += line.length + (at[line.length] == '\n');
        }
        list_push_in(arena, out, file);
    }
    globfree(&found);
}

static TextFiles load_all(Arena *arena)
{
    TextFiles files = {0};
    load_files("regress", "*/*.slt", arena, &files);
    load_files("docs", "*.md", arena, &files);
    return files;
}

static bool starts(Slice line, const char *start)
{
    return slice_starts_with(line, slice_of(start));
}

/* A record's SQL, or each statement of a block in the manual. */
static Parts find_statements(const Parts *lines, Arena *arena)
{
    Parts statements = {0};
    const char *start = NULL;
    bool in_block = false;
    list_each (line, lines) {
        const char *end = line->data + line->length;
        if (start == NULL) {
            in_block = starts(*line, "```sql");
            if (in_block || starts(*line, "statement ") || starts(*line, "query"))
                start = end;
        } else if (in_block ? starts(*line, "```") : line->length == 0 || starts(*line, "----")) {
            if (!in_block)
                list_push_in(arena, &statements, ((Slice){start, (size_t)(line->data - start)}));
            start = NULL;
        } else if (in_block && end[-1] == ';') {
            list_push_in(arena, &statements, ((Slice){start, (size_t)(end - start)}));
            start = end;
        }
    }
    return statements;
}

SqlFiles scripts_read(Arena *arena)
{
    SqlFiles scripts = {0};
    TextFiles files = load_all(arena);
    list_each (file, &files) {
        *strrchr(file->path, '.') = '\0';
        for (char *mark = file->path; (mark = strpbrk(mark, "/-")) != NULL;)
            *mark = '_';
        list_push_in(arena, &scripts,
                     ((SqlFile){file->path, find_statements(&file->lines, arena)}));
    }
    return scripts;
}

Parts scripts_lines_starting(const char *start, Arena *arena)
{
    Parts lines = {0};
    TextFiles files = load_all(arena);
    list_each (file, &files)
        list_each (line, &file->lines)
            if (starts(*line, start))
                list_push_in(arena, &lines, *line);
    return lines;
}
