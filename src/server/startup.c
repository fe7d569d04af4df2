#include "server/startup.h"

#include "server/wire.h"
#include "types/text.h"

#include <ctype.h>

/* Cuts the next word out of the text, in place. A backslash protects the character after it. */
static char *next_word(char **rest)
{
    char *from = *rest;
    while (isspace((unsigned char)*from))
        from++;
    char *word = from;
    char *to = from;
    for (; *from != '\0' && !isspace((unsigned char)*from); from++) {
        if (*from == '\\' && from[1] != '\0')
            from++;
        *to++ = *from;
    }
    *rest = from + (*from != '\0');
    *to = '\0';
    return word;
}

static bool read_options(char *options, Arena *arena, Properties *settings, Error *err)
{
    for (char *word = next_word(&options); *word != '\0'; word = next_word(&options)) {
        bool is_setting = strncmp(word, "-c", 2) == 0 || strncmp(word, "--", 2) == 0;
        char *value = !is_setting ? word : word[2] == '\0' ? next_word(&options) : word + 2;
        char *name = strsep(&value, "=");
        if (!is_setting || value == NULL) {
            error_set(err, SQLSTATE_SYNTAX_ERROR, "invalid start-up option \"%s\"", name);
            return error_hint(err, "write each option as -c name=value");
        }
        for (char *dash = strchr(name, '-'); dash != NULL; dash = strchr(dash, '-'))
            *dash = '_';
        properties_set(settings, arena, name, value);
    }
    return true;
}

static bool refuse_replication(const char *value, Error *err)
{
    static const char *const off[] = {"0", "false", "no", "off"};
    for (size_t i = 0; i < LENGTH_OF(off); i++)
        if (strcasecmp(value, off[i]) == 0)
            return true;
    return error_set(err, SQLSTATE_NOT_SUPPORTED, "replication connections are not supported");
}

bool startup_parse(Cursor *in, Arena *arena, Startup *out, Error *err)
{
    *out = (Startup){0};
    Properties direct = {0};
    for (const char *name = wire_get_text(in); *name != '\0'; name = wire_get_text(in)) {
        char *value = arena_strdup(arena, wire_get_text(in));
        bool ok =
            text_check_encoding(slice_of(name), err) && text_check_encoding(slice_of(value), err);
        if (strcmp(name, "user") == 0)
            out->user = value;
        else if (strcmp(name, "database") == 0)
            out->database = *value != '\0' ? value : NULL;
        else if (strcmp(name, "options") == 0)
            ok = ok && read_options(value, arena, &out->settings, err);
        else if (strcmp(name, "replication") == 0)
            ok = ok && refuse_replication(value, err);
        else if (slice_starts_with(slice_of(name), slice_of("_pq_.")))
            properties_set(&out->protocol_options, arena, name, value);
        else
            properties_set(&direct, arena, name, value);
        if (!ok)
            return false;
    }
    if (!wire_get_end(in, err))
        return false;
    if (out->user == NULL || *out->user == '\0')
        return error_set(err, SQLSTATE_INVALID_AUTHORIZATION, "the start-up message names no user");
    properties_merge(&out->settings, arena, &direct);
    return true;
}
