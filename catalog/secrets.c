/* A sealed secret is hexadecimal: a version byte, the nonce, the tag, then the cipher text. The tag
 * also covers the property's name. */
#include "catalog/secrets.h"

#include "base/file.h"
#include "catalog/internal.h"

#include <openssl/evp.h>
#include <openssl/rand.h>

#define SEAL_VERSION 1

typedef struct Key {
    unsigned char bytes[32];
} Key;

typedef struct Sealed {
    unsigned char version, nonce[12], tag[16], text[];
} Sealed;

static bool load_key(const Catalog *catalog, Key *key, Error *err)
{
    File *file = file_open(catalog->key_path, FILE_READ, err);
    bool ok = file != NULL && file_read(file, 0, key, sizeof *key, err);
    file_close(file);
    return ok;
}

static bool load_or_create_key(const Catalog *catalog, Key *key, Error *err)
{
    FileInfo info;
    if (!file_info_at(catalog->key_path, &info, err))
        return false;
    if (info.exists)
        return load_key(catalog, key, err);
    INVARIANT(RAND_priv_bytes(key->bytes, sizeof key->bytes) == 1);
    return file_replace(catalog->key_path, (Slice){(const char *)key, sizeof *key}, err);
}

/* Encrypts or decrypts in place. False if the tag does not match. */
static bool transform(const Key *key, const char *name, Sealed *sealed, size_t length, bool encrypt)
{
    EVP_CIPHER_CTX *cipher = EVP_CIPHER_CTX_new();
    int count;
    bool ok =
        EVP_CipherInit_ex(cipher, EVP_aes_256_gcm(), NULL, key->bytes, sealed->nonce, encrypt) &&
        EVP_CipherUpdate(cipher, NULL, &count, (const unsigned char *)name, (int)strlen(name)) &&
        EVP_CipherUpdate(cipher, sealed->text, &count, sealed->text, (int)length) &&
        (encrypt ||
         EVP_CIPHER_CTX_ctrl(cipher, EVP_CTRL_AEAD_SET_TAG, sizeof sealed->tag, sealed->tag)) &&
        EVP_CipherFinal_ex(cipher, sealed->text + length, &count) &&
        (!encrypt ||
         EVP_CIPHER_CTX_ctrl(cipher, EVP_CTRL_AEAD_GET_TAG, sizeof sealed->tag, sealed->tag));
    EVP_CIPHER_CTX_free(cipher);
    return ok;
}

const char *secret_seal(Catalog *catalog, const Property *secret, Arena *arena, Error *err)
{
    ASSERT_THREAD(THREAD_CATALOG);
    Key key;
    if (!load_or_create_key(catalog, &key, err))
        return NULL;
    size_t length = strlen(secret->value), size = sizeof(Sealed) + length;
    Sealed *sealed = arena_alloc(arena, size);
    sealed->version = SEAL_VERSION;
    memcpy(sealed->text, secret->value, length);
    INVARIANT(RAND_bytes(sealed->nonce, sizeof sealed->nonce) == 1);
    INVARIANT(transform(&key, secret->name, sealed, length, true));
    OPENSSL_cleanse(&key, sizeof key);
    char *text = arena_alloc(arena, 2 * size + 1);
    INVARIANT(OPENSSL_buf2hexstr_ex(text, 2 * size + 1, NULL, &sealed->version, size, '\0'));
    return text;
}

static const char *unseal(const Key *key, const Property *secret, Arena *arena)
{
    size_t size = strlen(secret->value) / 2;
    Sealed *sealed = arena_zeroed(arena, size + 1);
    bool ok = size >= sizeof(Sealed) &&
              OPENSSL_hexstr2buf_ex(&sealed->version, size, NULL, secret->value, '\0') &&
              sealed->version == SEAL_VERSION &&
              transform(key, secret->name, sealed, size - sizeof(Sealed), false);
    return ok ? (const char *)sealed->text : NULL;
}

static bool refuse_lost(const char *name, const char *cause, Error *err)
{
    error_set(err, SQLSTATE_CONFIG_ERROR,
              "could not decrypt property \"%s\": file \"%s\" of the data folder %s", name,
              SECRETS_KEY_FILE, cause);
    return error_hint(err, "put the original file back and restart the server, or give the secret "
                           "again with UPDATE STORE or UPDATE SCHEMA_REGISTRY");
}

bool secrets_unseal(Catalog *catalog, const StoreEntry *entry, Arena *arena, Properties *out,
                    Error *err)
{
    *out = (Properties){0};
    properties_merge(out, arena, &entry->properties);
    if (entry->secrets.count == 0)
        return true;
    Key key;
    if (!load_key(catalog, &key, err))
        return refuse_lost(entry->secrets.items[0].name, "is missing or unreadable", err);
    bool ok = true;
    for (size_t i = 0; ok && i < entry->secrets.count; i++) {
        const Property *secret = &entry->secrets.items[i];
        const char *value = unseal(&key, secret, arena);
        if (value != NULL)
            properties_set(out, arena, secret->name, value);
        else
            ok = refuse_lost(secret->name, "does not hold its key", err);
    }
    OPENSSL_cleanse(&key, sizeof key);
    return ok;
}
