#include "server/tls.h"

#include "base/file.h"

#include <limits.h>
#include <openssl/err.h>
#include <openssl/pem.h>
#include <openssl/x509v3.h>
#include <unistd.h>

#define VALID_DAYS 3650
#define SERIAL_BITS 127

static bool fail(const char *attempt, const char *path, Error *err)
{
    unsigned long code = ERR_get_error();
    const char *reason =
        ERR_SYSTEM_ERROR(code) ? strerror(ERR_GET_REASON(code)) : ERR_reason_error_string(code);
    ERR_clear_error();
    return error_set(err, SQLSTATE_CONFIG_ERROR, "could not %s \"%s\": %s", attempt, path,
                     reason != NULL ? reason : "unknown cause");
}

static bool add_host_names(X509 *certificate)
{
    char host[HOST_NAME_MAX + 1] = "localhost";
    gethostname(host, sizeof host - 1);
    char *names = memory_printf("DNS:localhost,DNS:%s,IP:127.0.0.1,IP:::1", host);
    X509_EXTENSION *extension = X509V3_EXT_conf_nid(NULL, NULL, NID_subject_alt_name, names);
    bool ok = extension != NULL && X509_add_ext(certificate, extension, -1);
    X509_EXTENSION_free(extension);
    free(names);
    return ok;
}

static bool self_sign(X509 *certificate, EVP_PKEY *key)
{
    X509_NAME *name = X509_get_subject_name(certificate);
    BIGNUM *serial = BN_new();
    bool ok = serial != NULL && BN_rand(serial, SERIAL_BITS, BN_RAND_TOP_ONE, BN_RAND_BOTTOM_ANY) &&
              BN_to_ASN1_INTEGER(serial, X509_get_serialNumber(certificate)) &&
              X509_set_version(certificate, X509_VERSION_3) &&
              X509_time_adj_ex(X509_getm_notBefore(certificate), -1, 0, NULL) &&
              X509_time_adj_ex(X509_getm_notAfter(certificate), VALID_DAYS, 0, NULL) &&
              X509_NAME_add_entry_by_txt(name, "CN", MBSTRING_ASC,
                                         (const unsigned char *)"Millrace", -1, -1, 0) &&
              X509_set_issuer_name(certificate, name) && X509_set_pubkey(certificate, key) &&
              add_host_names(certificate) && X509_sign(certificate, key, EVP_sha256());
    BN_free(serial);
    return ok;
}

static bool save(BIO *pem, const char *path, Error *err)
{
    char *data;
    long length = BIO_get_mem_data(pem, &data);
    return file_replace(path, (Slice){data, (size_t)length}, err);
}

bool tls_ensure_self_signed(const char *certificate_path, const char *key_path, Error *err)
{
    FileInfo info;
    if (!file_info_at(certificate_path, &info, err))
        return false;
    if (info.exists)
        return true;

    EVP_PKEY *key = EVP_EC_gen("P-256");
    X509 *certificate = X509_new();
    BIO *key_pem = BIO_new(BIO_s_secmem());
    BIO *certificate_pem = BIO_new(BIO_s_mem());
    bool made = key != NULL && certificate != NULL && self_sign(certificate, key) &&
                PEM_write_bio_PrivateKey(key_pem, key, NULL, NULL, 0, NULL, NULL) &&
                PEM_write_bio_X509(certificate_pem, certificate);
    /* The certificate goes last: after a crash between the two, both are made again. */
    bool ok = made ? save(key_pem, key_path, err) && save(certificate_pem, certificate_path, err)
                   : fail("generate certificate", certificate_path, err);
    BIO_free(certificate_pem);
    BIO_free(key_pem);
    X509_free(certificate);
    EVP_PKEY_free(key);
    return ok;
}

static bool configure(SSL_CTX *context, const char *certificate_path, const char *key_path,
                      Error *err)
{
    SSL_CTX_set_min_proto_version(context, TLS1_2_VERSION);
    SSL_CTX_set_options(context, SSL_OP_NO_RENEGOTIATION | SSL_OP_NO_TICKET |
                                     SSL_OP_CIPHER_SERVER_PREFERENCE);
    SSL_CTX_set_session_cache_mode(context, SSL_SESS_CACHE_OFF);
    SSL_CTX_set_num_tickets(context, 0);
    /* An empty passphrase, so that an encrypted key fails rather than prompts. */
    SSL_CTX_set_default_passwd_cb_userdata(context, (void *)"");
    if (SSL_CTX_use_certificate_chain_file(context, certificate_path) != 1)
        return fail("load certificate", certificate_path, err);
    if (SSL_CTX_use_PrivateKey_file(context, key_path, SSL_FILETYPE_PEM) != 1 ||
        SSL_CTX_check_private_key(context) != 1) {
        fail("load private key", key_path, err);
        return error_hint(err, "give the certificate's own key, in PEM form without a passphrase");
    }
    return true;
}

SSL_CTX *tls_context_create(const char *certificate_path, const char *key_path, Error *err)
{
    SSL_CTX *context = SSL_CTX_new(TLS_server_method());
    if (context == NULL ? fail("set up TLS for", certificate_path, err)
                        : configure(context, certificate_path, key_path, err))
        return context;
    SSL_CTX_free(context);
    return NULL;
}

Slice tls_channel_binding(const SSL *connection, Arena *arena)
{
    X509 *certificate = SSL_get_certificate(connection);
    int algorithm = NID_undef;
    X509_get_signature_info(certificate, &algorithm, NULL, NULL, NULL);
    if (algorithm == NID_md5 || algorithm == NID_sha1)
        algorithm = NID_sha256;
    const EVP_MD *digest = EVP_get_digestbynid(algorithm);
    unsigned char hash[EVP_MAX_MD_SIZE];
    unsigned size;
    if (digest == NULL || !X509_digest(certificate, digest, hash, &size))
        return (Slice){0};
    return arena_slice(arena, (Slice){(const char *)hash, size});
}
