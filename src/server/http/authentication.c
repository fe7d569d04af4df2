#include "server/http/authentication.h"

#include "catalog/scram.h"
#include "server/http/body.h"
#include "server/http/password.h"
#include "server/http/report.h"
#include "server/login.h"

#include <openssl/evp.h>

/* Browsers share a host's cookies among its ports, and so among its servers. */
static const char *cookie_name(Request *request)
{
    return arena_printf(&request->arena, "millrace_%d", request->http->endpoint.port);
}

static bool resume_cookie(Request *request)
{
    Slice name = slice_of(arena_printf(&request->arena, "%s=", cookie_name(request)));
    const char *rest = request_header(request, "Cookie") ?: "";
    while (*(rest += strspn(rest, "; ")) != '\0') {
        Slice pair = {rest, strcspn(rest, ";")};
        if (slice_starts_with(pair, name))
            return logins_resume(request, CREDENTIAL_COOKIE,
                                 (Slice){rest + name.length, pair.length - name.length});
        rest += pair.length;
    }
    return false;
}

static void set_cookie(Request *request, Slice value, int lifetime_seconds)
{
    bool is_secure =
        request->http->uses_tls ||
        slice_starts_with(slice_of(request_header(request, "Origin") ?: ""), slice_of("https://"));
    request_set_header(request, "Set-Cookie",
                       arena_printf(&request->arena,
                                    "%s=%.*s; Path=/; Max-Age=%d; HttpOnly; SameSite=Strict%s",
                                    cookie_name(request), SLICE_PRINTF(value), lifetime_seconds,
                                    is_secure ? "; Secure" : ""));
}

/* What follows the scheme's name; NULL if the header has another. */
static const char *after_scheme(const char *header, const char *scheme)
{
    size_t length = strlen(scheme);
    if (strncasecmp(header, scheme, length) != 0 || header[length] != ' ')
        return NULL;
    return header + length + strspn(header + length, " ");
}

static bool read_basic(const char *encoded, Arena *arena, Claim *claim)
{
    size_t length = strlen(encoded);
    char *pair = arena_zeroed(arena, length + 1);
    if (EVP_DecodeBlock((uint8_t *)pair, (const uint8_t *)encoded, (int)length) < 0)
        return false;
    claim->user = strsep(&pair, ":");
    claim->password = pair;
    return pair != NULL;
}

bool authenticate_request(Request *request, RequestTask next, RequestTask anonymous)
{
    const char *header = request_header(request, "Authorization");
    if (header == NULL) {
        request->task = resume_cookie(request) ? next : anonymous;
        return true;
    }
    Claim claim = {NULL, after_scheme(header, "Bearer"), CREDENTIAL_HEADER, slice_of(header)};
    if (logins_resume(request, claim.credential, claim.secret)) {
        request->task = next;
        return true;
    }
    const char *basic = after_scheme(header, "Basic");
    if (claim.password != NULL || (basic != NULL && read_basic(basic, &request->arena, &claim)))
        return password_check(request, claim, next);
    Error err;
    error_set(&err, SQLSTATE_INVALID_AUTHORIZATION, "malformed Authorization header");
    error_hint(&err, "send Basic and user:password in base 64, or Bearer and an API token");
    return request_fail(request, &err);
}

bool refuse_anonymous(Request *request)
{
    Error err;
    error_set(&err, SQLSTATE_INVALID_AUTHORIZATION, "this request needs a login");
    error_hint(&err, "send a user and its password (curl -u), or an API token as a bearer token");
    return request_fail(request, &err);
}

bool handle_who_am_i(Request *request)
{
    buffer_append_text(&request->output, "{\"user\":");
    json_write_string(slice_of(request->login->name), &request->output);
    buffer_append_text(&request->output, "}\n");
    return request_answer(request, HTTP_OK, JSON_TYPE);
}

static bool welcome(Request *request)
{
    const Claim *claim = request->state;
    set_cookie(request, claim->secret, COOKIE_LIFETIME_SECONDS);
    return handle_who_am_i(request);
}

bool handle_sign_in(Request *request)
{
    if (!request_has_type(request, JSON_TYPE))
        return request_refuse_type(request, JSON_TYPE);
    Arena *arena = &request->arena;
    Member user = {"user", MEMBER_STRING, true}, password = {"password", MEMBER_STRING, true};
    Error err;
    if (!body_read(request, MAX_LOGIN_MESSAGE_SIZE, (Member *[]){&user, &password, NULL}, &err))
        return request_fail(request, &err);
    Slice cookie = slice_of(scram_generate_password(arena));
    return password_check(request, (Claim){user.text, password.text, CREDENTIAL_COOKIE, cookie},
                          welcome);
}

bool handle_sign_out(Request *request)
{
    if (request->login->credential == CREDENTIAL_COOKIE)
        logins_end(request->http, request->login);
    set_cookie(request, slice_of(""), 0);
    return request_answer(request, HTTP_NOCONTENT, NULL);
}
