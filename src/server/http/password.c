#include "server/http/password.h"

#include "base/log.h"
#include "catalog/scram.h"
#include "server/http/report.h"
#include "server/login.h"
#include "sql/parser.h"
#include "types/text.h"

#include <stdatomic.h>

#define MAX_WAITING_CHECKS 256

typedef struct Check {
    HttpServer *http;
    Request *request; /* NULL once it has ended. */
    Claim claim;
    RequestTask next;
    bool is_back;

    Arena arena; /* These are the checker's until it is back. */
    const char *password, *pattern, *verifier;
    atomic_bool is_unwanted;
} Check;

static void destroy(Check *check)
{
    arena_deinit(&check->arena);
    free(check);
}

static void on_request_end(void *context)
{
    Check *check = context;
    check->request = NULL;
    check->is_unwanted = true;
    if (check->is_back)
        destroy(check);
}

static void on_back(void *context)
{
    Check *check = context;
    check->http->waiting_checks--;
    check->http->clients->services.work_under_way--;
    check->is_back = true;
    if (check->request != NULL)
        request_wake(check->request);
    else
        destroy(check);
}

/* Thread: the checker. */
static void derive(void *context)
{
    Check *check = context;
    if (!check->is_unwanted)
        check->verifier = scram_verifier_like(check->pattern, check->password, &check->arena);
    mailbox_post(check->http->clients->services.loop, on_back, check);
}

static const RoleEntry *find_proven(const CatalogSnapshot *snapshot, const Check *check)
{
    const char *user = check->claim.user;
    list_each (place, &snapshot->roles) {
        const RoleEntry *role = *place;
        if ((user == NULL ? role->kind == ROLE_TOKEN : strcmp(role->name, user) == 0) &&
            role->verifier != NULL && strlen(role->verifier) == strlen(check->verifier) &&
            CRYPTO_memcmp(role->verifier, check->verifier, strlen(role->verifier)) == 0)
            return role_may_log_in(snapshot, role) ? role : NULL;
    }
    return NULL;
}

static bool refuse(Request *request, const char *user)
{
    Error err;
    if (user == NULL)
        error_set(&err, SQLSTATE_INVALID_PASSWORD, "the bearer token is not valid");
    else
        error_set(&err, SQLSTATE_INVALID_PASSWORD, "password authentication failed for user \"%s\"",
                  user);
    log_warning("refused an HTTP request from %s: %s", request->channel->peer.text, err.message);
    return request_fail(request, &err);
}

static bool await_check(Request *request)
{
    const Check *check = request->state;
    if (request->cancel != NULL)
        return request_fail(request, request->cancel);
    if (!check->is_back)
        return false;
    const CatalogSnapshot *snapshot = catalog_snapshot(request->http->clients->services.catalog);
    const RoleEntry *role = find_proven(snapshot, check);
    if (role != NULL)
        logins_begin(request, check->claim.credential, check->claim.secret, role);
    snapshot_release(snapshot);
    request->task = check->next;
    request->state = (void *)&check->claim;
    return role != NULL || refuse(request, check->claim.user);
}

static bool check_claim(const HttpServer *http, Claim claim, Error *err)
{
    if (http->waiting_checks == MAX_WAITING_CHECKS)
        return error_set(err, SQLSTATE_TOO_MANY_CONNECTIONS,
                         "too many logins wait to be checked: the limit is %d", MAX_WAITING_CHECKS);
    Slice user = slice_of(claim.user ?: "");
    if (user.length > MAX_NAME_LENGTH || strlen(claim.password) > MAX_LOGIN_MESSAGE_SIZE)
        return error_set(err, SQLSTATE_INVALID_AUTHORIZATION, "the user or password is too long");
    return text_check_encoding(user, err) || error_prefix(err, "the user's name");
}

bool password_check(Request *request, Claim claim, RequestTask next)
{
    HttpServer *http = request->http;
    Services *services = &http->clients->services;
    Error err;
    if (!check_claim(http, claim, &err))
        return request_fail(request, &err);
    Check *check = NEW(Check);
    *check = (Check){http, request, claim, next};
    check->password = arena_strdup(&check->arena, claim.password);
    check->pattern =
        claim.user == NULL
            ? scram_token_pattern(claim.password, catalog_folder_secret(services->catalog),
                                  &check->arena)
            : login_find_verifier(services->catalog, claim.user, &check->arena);
    request_defer(request, on_request_end, check);
    request->task = await_check;
    request->state = check;
    http->waiting_checks++;
    services->work_under_way++;
    mailbox_post(http->checker, derive, check);
    return true;
}
