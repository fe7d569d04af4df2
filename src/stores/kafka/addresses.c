/* The list of brokers in property 'uris'. */
#include "stores/kafka/settings.h"

#include "base/buffer.h"
#include "stores/host.h"

#define MAX_ADDRESSES 32 /* Every client starts a thread for each. */
#define MAX_HOST_LENGTH 240
#define SEPARATORS ", \t\r\n"
#define DIGITS "0123456789"
#define HOST_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ" DIGITS ".-_"

/* 0 if the address does not begin with a host. */
static size_t host_length(const char *address)
{
    if (address[0] != '[')
        return strspn(address, HOST_CHARACTERS);
    size_t inner = strspn(address + 1, DIGITS "abcdefABCDEF:.");
    return inner > 0 && address[inner + 1] == ']' ? inner + 2 : 0;
}

static bool is_port_or_nothing(const char *text)
{
    if (text[0] != ':')
        return text[0] == '\0';
    long port = strtol(text + 1, NULL, 10);
    return text[1 + strspn(text + 1, DIGITS)] == '\0' && port >= 1 && port <= UINT16_MAX;
}

static const char *refuse(Error *err)
{
    error_set(err, SQLSTATE_INVALID_PARAMETER_VALUE,
              "property \"uris\" must list up to %d brokers as host:port", MAX_ADDRESSES);
    error_hint(err, "for example, 'uris' = 'kafka1:9092,kafka2:9092', with no scheme before them");
    return NULL;
}

const char *kafka_addresses_read(const char *uris, Arena *arena, bool *all_loopback, Error *err)
{
    Buffer list = {0};
    char *rest = NULL, *address = strtok_r(arena_strdup(arena, uris), SEPARATORS, &rest);
    *all_loopback = true;
    for (int count = 0; address != NULL && count++ < MAX_ADDRESSES;
         address = strtok_r(NULL, SEPARATORS, &rest)) {
        size_t length = host_length(address);
        if (length == 0 || length > MAX_HOST_LENGTH || !is_port_or_nothing(address + length))
            break;
        buffer_printf(&list, "%s%s", list.length > 0 ? "," : "", address);
        address[length] = '\0';
        *all_loopback &= host_is_loopback(address);
    }
    bool is_valid = address == NULL && list.length > 0;
    const char *result = is_valid ? arena_text(arena, buffer_slice(&list)) : refuse(err);
    buffer_deinit(&list);
    return result;
}
