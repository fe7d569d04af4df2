#include "base/secrecy.h"

#include <ctype.h>
#include <strings.h>

static const char *const secret_words[] = {
    "password", "passwd", "secret", "token", "credential", "jaas", "key.pem", "client.key", NULL};

/* Steps over the word, in any case, if the text begins with it. */
static bool skip_word(Slice *text, const char *word)
{
    size_t length = strlen(word);
    if (text->length < length || strncasecmp(text->data, word, length) != 0)
        return false;
    *text = (Slice){text->data + length, text->length - length};
    return true;
}

/* Steps over at most a name's worth of bytes that pass the test. */
static bool skip_while(Slice *text, int (*test)(int byte))
{
    size_t count = 0;
    while (count < MIN(text->length, 255) && test((unsigned char)text->data[count]))
        count++;
    *text = (Slice){text->data + count, text->length - count};
    return count > 0;
}

static int is_in_name(int byte)
{
    return isalnum(byte) || byte == '.' || byte == '_';
}

bool name_suggests_secret(const char *property_name)
{
    if (strstr(property_name, "_file") != NULL)
        return false;
    for (const char *const *word = secret_words; *word != NULL; word++)
        if (strcasestr(property_name, *word) != NULL)
            return true;
    return false;
}

bool text_has_uri_password(Slice text)
{
    bool in_uri = false, past_colon = false;
    for (size_t i = 0; i < text.length; i++) {
        char byte = text.data[i];
        if (byte == '@' && past_colon)
            return true;
        if (slice_starts_with((Slice){text.data + i, text.length - i}, slice_of("://")))
            in_uri = true;
        else if (byte == ':')
            past_colon = in_uri;
        else if (isspace((unsigned char)byte) || byte == '\'')
            in_uri = past_colon = false;
    }
    return false;
}

/* The word ends a property's quoted name, or a string comes right after it. */
static bool begins_secret_property(Slice text)
{
    for (const char *const *word = secret_words; *word != NULL; word++) {
        Slice rest = text;
        if (!skip_word(&rest, *word))
            continue;
        skip_while(&rest, is_in_name);
        skip_while(&rest, isspace);
        return skip_word(&rest, "'");
    }
    return false;
}

/* Whatever its properties are called. */
static bool begins_login_definition(Slice text)
{
    return (skip_word(&text, "create") || skip_word(&text, "update") ||
            skip_word(&text, "alter")) &&
           skip_while(&text, isspace) &&
           (skip_word(&text, "store") || skip_word(&text, "schema_registry") ||
            skip_word(&text, "user") || skip_word(&text, "role")) &&
           skip_while(&text, isspace) && !skip_word(&text, "set ");
}

bool sql_may_hold_secret(Slice sql)
{
    for (size_t i = 0; i < sql.length; i++) {
        Slice rest = {sql.data + i, sql.length - i};
        bool begins_word = i == 0 || !isalpha((unsigned char)sql.data[i - 1]);
        if (begins_word && isalpha((unsigned char)*rest.data) &&
            (begins_secret_property(rest) || begins_login_definition(rest)))
            return true;
    }
    return text_has_uri_password(sql);
}

Properties properties_masked(const Properties *properties, Arena *arena)
{
    Properties shown = {0};
    list_each (property, properties) {
        const char *value = name_suggests_secret(property->name) ? SECRET_MASK : property->value;
        list_push_in(arena, &shown, ((Property){property->name, value}));
    }
    return shown;
}
