#include "formats/registry/http.h"

#include "base/buffer.h"
#include "base/clock.h"

#include <curl/curl.h>
#include <pthread.h>

#define CONVERSATION_TIMEOUT_US (30 * US_PER_SECOND)
#define CONNECT_TIMEOUT_MS 4000L
#define STOP_CHECK_MS 50
#define MEDIA_TYPE "application/vnd.schemaregistry.v1+json"

/* The registry's codes for a missing subject, version and schema. Any other 404 comes from
 * something that is not a registry. */
#define FIRST_NOT_FOUND_CODE 40401
#define LAST_NOT_FOUND_CODE 40499

struct Conversation {
    const RegistrySettings *settings;
    const atomic_bool *stop;
    atomic_size_t *preferred;
    int64_t deadline_us;
    CURLM *multi;
    CURL *curl;
    struct curl_slist *headers;
    Buffer response;
    json_t *answers;
};

static void start_library(void)
{
    INVARIANT(curl_global_init(CURL_GLOBAL_DEFAULT) == CURLE_OK);
}

static size_t collect(const char *data, size_t size, size_t count, void *context)
{
    Buffer *response = context;
    if (size * count > MAX_RESPONSE_SIZE - response->length)
        return 0;
    buffer_append(response, data, size * count);
    return size * count;
}

static void configure(Conversation *conversation)
{
    const RegistrySettings *settings = conversation->settings;
    CURL *curl = conversation->curl;
    curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT_MS, CONNECT_TIMEOUT_MS);
    curl_easy_setopt(curl, CURLOPT_PROXY, "");
    curl_easy_setopt(curl, CURLOPT_PATH_AS_IS, 1L);
    curl_easy_setopt(curl, CURLOPT_HTTPHEADER, conversation->headers);
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, collect);
    curl_easy_setopt(curl, CURLOPT_WRITEDATA, &conversation->response);
    curl_easy_setopt(curl, CURLOPT_USERNAME, settings->username);
    curl_easy_setopt(curl, CURLOPT_PASSWORD, settings->password);
#if CURL_AT_LEAST_VERSION(7, 87, 0)
    curl_easy_setopt(curl, CURLOPT_QUICK_EXIT, 1L); /* Never wait for a name server to give up. */
#endif
    if (settings->ca_certificate != NULL) {
        struct curl_blob pem = {(void *)settings->ca_certificate, strlen(settings->ca_certificate),
                                CURL_BLOB_COPY};
        curl_easy_setopt(curl, CURLOPT_CAINFO_BLOB, &pem);
        curl_easy_setopt(curl, CURLOPT_CAPATH, NULL);
    }
}

Conversation *conversation_create(const RegistrySettings *settings, const atomic_bool *stop,
                                  atomic_size_t *preferred)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, start_library);
    Conversation *conversation = NEW(Conversation);
    *conversation = (Conversation){
        .settings = settings,
        .stop = stop,
        .preferred = preferred,
        .deadline_us = clock_steady_us() + CONVERSATION_TIMEOUT_US,
        .multi = curl_multi_init(),
        .curl = curl_easy_init(),
        .answers = json_array(),
    };
    INVARIANT(conversation->multi != NULL && conversation->curl != NULL);
    const char *const headers[] = {("Accept: " MEDIA_TYPE ", application/json"),
                                   ("Content-Type: " MEDIA_TYPE), "Expect:"};
    for (size_t i = 0; i < LENGTH_OF(headers); i++)
        conversation->headers = curl_slist_append(conversation->headers, headers[i]);
    configure(conversation);
    return conversation;
}

void conversation_destroy(Conversation *conversation)
{
    curl_easy_cleanup(conversation->curl);
    curl_multi_cleanup(conversation->multi);
    curl_slist_free_all(conversation->headers);
    buffer_deinit(&conversation->response);
    json_decref(conversation->answers);
    free(conversation);
}

const char *conversation_escape(const char *text, Arena *arena)
{
    char *escaped = curl_easy_escape(NULL, text, 0);
    INVARIANT(escaped != NULL);
    const char *copy = arena_strdup(arena, escaped);
    curl_free(escaped);
    return copy;
}

/* As curl_easy_perform(), but it can be stopped. */
static CURLcode perform(Conversation *conversation)
{
    CURLM *multi = conversation->multi;
    curl_multi_add_handle(multi, conversation->curl);
    int running = 0, queued;
    while (curl_multi_perform(multi, &running) == CURLM_OK && running > 0 && !*conversation->stop)
        curl_multi_poll(multi, NULL, 0, STOP_CHECK_MS, NULL);
    const CURLMsg *done = curl_multi_info_read(multi, &queued);
    CURLcode result = done != NULL ? done->data.result : CURLE_ABORTED_BY_CALLBACK;
    curl_multi_remove_handle(multi, conversation->curl);
    return result;
}

static bool refuse_transfer(CURLcode result, const char *uri, Error *err)
{
    if (result == CURLE_WRITE_ERROR)
        return error_set(err, SQLSTATE_LIMIT_EXCEEDED,
                         "schema registry at %s sent an answer of more than %zu MB", uri,
                         MAX_RESPONSE_SIZE / MIB);
    error_set(err, SQLSTATE_CONNECTION_FAILURE, "could not reach schema registry at %s: %s", uri,
              curl_easy_strerror(result));
    if (result == CURLE_PEER_FAILED_VERIFICATION || result == CURLE_SSL_CACERT_BADFILE)
        error_hint(err, "the certificate must name the host, and its issuer must be trusted by the "
                        "system or given as PEM text in 'tls.ca_cert'");
    return false;
}

static bool refuse_status(long status, const json_t *answer, const char *uri, Error *err)
{
    if (status == 401 || status == 403)
        return error_set(err, SQLSTATE_INVALID_AUTHORIZATION,
                         "schema registry at %s refused the credentials (HTTP %ld)", uri, status);
    const char *message = json_string_value(json_object_get(answer, "message"));
    if (status >= 500 || status == 408 || status == 429)
        return error_set(err, SQLSTATE_CONNECTION_FAILURE,
                         "schema registry at %s is not available (HTTP %ld): %s", uri, status,
                         message != NULL ? message : "no cause was given");
    if (status >= 400 && message != NULL)
        return error_set(err, SQLSTATE_INVALID_DEFINITION,
                         "schema registry at %s refused the request (HTTP %ld): %s", uri, status,
                         message);
    error_set(err, SQLSTATE_PROTOCOL_VIOLATION,
              "%s did not answer as a schema registry does (HTTP %ld)", uri, status);
    return status / 100 == 3 && error_hint(err, "redirects are not followed: give the new address");
}

static bool ask_one(Conversation *conversation, const char *uri, const char *path,
                    const json_t **out, Error *err)
{
    CURL *curl = conversation->curl;
    int64_t left_ms = (conversation->deadline_us - clock_steady_us()) / US_PER_MS;
    if (left_ms <= 0)
        return refuse_transfer(CURLE_OPERATION_TIMEDOUT, uri, err);
    char *url = memory_printf("%s%s", uri, path);
    curl_easy_setopt(curl, CURLOPT_URL, url);
    free(url);
    long share_ms = CONVERSATION_TIMEOUT_US / US_PER_MS / (long)conversation->settings->uris.count;
    curl_easy_setopt(curl, CURLOPT_TIMEOUT_MS,
                     (long)MIN(left_ms, MAX(share_ms, CONNECT_TIMEOUT_MS)));
    Buffer *response = &conversation->response;
    response->length = 0;
    CURLcode result = perform(conversation);
    if (result != CURLE_OK)
        return refuse_transfer(result, uri, err);

    long status = 0;
    curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &status);
    json_t *answer = json_loadb(buffer_text(response), response->length, 0, NULL);
    json_array_append_new(conversation->answers, answer);
    json_int_t code = json_integer_value(json_object_get(answer, "error_code"));
    *out = status == 200 ? answer : NULL;
    return *out != NULL ||
           (status == 404 && code >= FIRST_NOT_FOUND_CODE && code <= LAST_NOT_FOUND_CODE) ||
           refuse_status(status, answer, uri, err);
}

bool conversation_ask(Conversation *conversation, const char *path, const json_t *body,
                      const json_t **answer, Error *err)
{
    if (body != NULL) {
        char *text = json_dumps(body, JSON_COMPACT);
        curl_easy_setopt(conversation->curl, CURLOPT_COPYPOSTFIELDS, text);
        free(text);
    } else {
        curl_easy_setopt(conversation->curl, CURLOPT_HTTPGET, 1L);
    }
    size_t count = conversation->settings->uris.count, first = *conversation->preferred;
    for (size_t i = first; i < first + count; i++) {
        if (ask_one(conversation, conversation->settings->uris.items[i % count], path, answer, err))
            return true;
        if (!error_is(err, SQLSTATE_CONNECTION_FAILURE) ||
            clock_steady_us() >= conversation->deadline_us)
            break;
        *conversation->preferred = (i + 1) % count;
    }
    return false;
}
