#include "cli/help.h"

#include <ctype.h>

#define OR_REPLACE " OR REPLACE"
/* More topics than these are only listed. */
#define MAX_TOPICS_IN_FULL 3

typedef List(const HelpTopic *) Topics;

/* In upper case, with single spaces, and without OR REPLACE. */
static char *as_title(const char *words, Arena *arena)
{
    char *title = arena_upper(arena, words), *end = title;
    for (const char *at = title; *at != '\0'; at++) {
        bool is_gap = isspace((unsigned char)*at) || *at == ';';
        if (!is_gap || (end > title && end[-1] != ' '))
            *end++ = is_gap ? ' ' : *at;
    }
    end[end > title && end[-1] == ' ' ? -1 : 0] = '\0';
    char *replacing = strstr(title, OR_REPLACE);
    if (replacing != NULL)
        return arena_printf(arena, "%.*s%s", (int)(replacing - title), title,
                            replacing + strlen(OR_REPLACE));
    return title;
}

static Topics find_topics(const char *start, Arena *arena)
{
    Topics found = {0};
    for (const HelpTopic *topic = help_topics; topic->title != NULL; topic++)
        if (slice_starts_with(slice_of(topic->title), slice_of(start)))
            list_push_in(arena, &found, topic);
    return found;
}

static void put_topic(const HelpTopic *topic, Buffer *out)
{
    buffer_printf(out, "%s: %s\n\n%s\n\nExample: %s;\nManual:  docs/%s.md\n\n", topic->title,
                  topic->summary, topic->syntax, topic->example, topic->page);
}

bool help_describe(const char *words, Buffer *out)
{
    Arena arena = {0};
    char *title = as_title(words, &arena);
    Topics found = find_topics(title, &arena);
    for (char *gap; found.count == 0 && (gap = strrchr(title, ' ')) != NULL;) {
        *gap = '\0';
        found = find_topics(title, &arena);
    }
    list_each (topic, &found) {
        if (found.count <= MAX_TOPICS_IN_FULL || strcmp((*topic)->title, title) == 0)
            put_topic(*topic, out);
        else
            buffer_printf(out, "  %-24s  %s\n", (*topic)->title, (*topic)->summary);
    }
    arena_deinit(&arena);
    return found.count > 0;
}
