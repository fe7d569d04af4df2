#include "formats/registry/http.h"
#include "formats/schema_source.h"

#include <curl/curl.h>
#include <strings.h>

#define MAX_URIS 16

static const char *const registry_types[] = {"CONFLUENT", "CONFLUENT_CLOUD", NULL};

/* For each of those types. */
static const struct Login {
    const char *username, *password;
} logins[] = {
    {"confluent.username", "confluent.password"},
    {"confluent_cloud.key", "confluent_cloud.secret"},
};

const PropertySpec schema_registry_properties[] = {
    {"type", PROPERTY_CHOICE, .choices = registry_types, .summary = "The kind of registry."},
    {"uris", PROPERTY_TEXT, .summary = "Its http or https addresses, with commas between."},
    {"confluent.username", PROPERTY_TEXT, .summary = "The user, for CONFLUENT."},
    {"confluent.password", PROPERTY_TEXT, .summary = "That user's password.", .is_secret = true},
    {"confluent_cloud.key", PROPERTY_TEXT, .summary = "The API key, for CONFLUENT_CLOUD."},
    {"confluent_cloud.secret", PROPERTY_TEXT, .summary = "That key's secret.", .is_secret = true},
    {"tls.ca_cert", PROPERTY_TEXT,
     .summary = "The certificates to trust, as PEM text, in place of the system's."},
    {"access_region", PROPERTY_IGNORED},
    {0},
};

static bool is_plain_web_address(const char *uri)
{
    if (strpbrk(uri, "@?#") != NULL ||
        (strncasecmp(uri, "http://", 7) != 0 && strncasecmp(uri, "https://", 8) != 0))
        return false;
    CURLU *parsed = curl_url();
    bool valid = curl_url_set(parsed, CURLUPART_URL, uri, 0) == CURLUE_OK;
    curl_url_cleanup(parsed);
    return valid;
}

static bool read_uris(const char *text, Arena *arena, RegistrySettings *out, Error *err)
{
    char *rest = arena_strdup(arena, text), *uri;
    while ((uri = strtok_r(rest, ", \t\r\n", &rest)) != NULL) {
        /* The address is not quoted, as it may hold a password. */
        if (!is_plain_web_address(uri)) {
            error_set(err, SQLSTATE_INVALID_PARAMETER_VALUE,
                      "address %zu in property \"uris\" is not valid", out->uris.count + 1);
            return error_hint(err, "write http://host:port or https://host:port, with a path if "
                                   "need be; a user and password have properties of their own");
        }
        for (char *end = uri + strlen(uri); end[-1] == '/'; end--)
            end[-1] = '\0';
        list_push_in(arena, &out->uris, uri);
    }
    if (out->uris.count == 0 || out->uris.count > MAX_URIS)
        return error_set(err, SQLSTATE_INVALID_PARAMETER_VALUE,
                         "a schema registry needs 1 to %d addresses in property \"uris\"",
                         MAX_URIS);
    return true;
}

static bool read_login(const Properties *properties, Arena *arena, RegistrySettings *out,
                       Error *err)
{
    int type = properties_choice(properties, "type", registry_types, 0);
    const struct Login *own = &logins[type], *other = &logins[1 - type];
    if (properties_text(properties, other->username, NULL) != NULL ||
        properties_text(properties, other->password, NULL) != NULL)
        return error_set(err, SQLSTATE_INVALID_PARAMETER_VALUE,
                         "a schema registry of type %s logs in with \"%s\" and \"%s\"",
                         registry_types[type], own->username, own->password);
    out->username = arena_strdup(arena, properties_text(properties, own->username, NULL));
    out->password = arena_strdup(arena, properties_text(properties, own->password, NULL));
    if ((out->username == NULL) != (out->password == NULL))
        return error_set(err, SQLSTATE_INVALID_PARAMETER_VALUE,
                         "properties \"%s\" and \"%s\" must be given together", own->username,
                         own->password);
    return true;
}

bool registry_settings_read(const Properties *properties, Arena *arena, RegistrySettings *out,
                            Error *err)
{
    const PropertySpec *const tables[] = {schema_registry_properties, NULL};
    *out = (RegistrySettings){
        .ca_certificate = arena_strdup(arena, properties_text(properties, "tls.ca_cert", NULL))};
    return properties_check(properties, tables, err) &&
           read_uris(properties_text(properties, "uris", ""), arena, out, err) &&
           read_login(properties, arena, out, err);
}
