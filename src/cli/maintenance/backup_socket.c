#include "cli/maintenance/backup_socket.h"

#include "base/log.h"
#include "cli/data_folder.h"
#include "cli/maintenance/capture.h"

#include <errno.h>
#include <openssl/crypto.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>
#include <uuid.h>

static const struct timeval key_patience = {.tv_sec = 5};
/* A client that has stopped reading keeps removed files on the disk, and other clients waiting. */
static const struct timeval send_patience = {.tv_sec = 600};

/* The whole of BACKUP_ADDRESS_FILE. */
typedef struct Ticket {
    char name[UUID_STR_LEN], key[UUID_STR_LEN];
} Ticket;

struct BackupSocket {
    const char *folder;
    Catalog *catalog;
    Ticket ticket;
    int listener;
    pthread_t thread;
    pthread_mutex_t lock; /* Guards these two. */
    int client;           /* -1 if there is none. */
    bool closing;
};

static void random_line(char out[UUID_STR_LEN])
{
    uuid_t bytes;
    uuid_generate_random(bytes);
    uuid_unparse_lower(bytes, out);
    out[UUID_STR_LEN - 1] = '\n';
}

/* A first byte of zero makes it abstract: a socket's file would trip programs that copy folders. */
static struct sockaddr_un address_of(const Ticket *ticket)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    snprintf(address.sun_path + 1, sizeof address.sun_path - 1, "millrace-backup-%.*s",
             UUID_STR_LEN - 1, ticket->name);
    return address;
}

static bool peer_is_root_or(int socket, uid_t user)
{
    struct ucred peer;
    return getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof peer}) == 0 &&
           (peer.uid == user || peer.uid == 0);
}

/* Other users are turned away before they can make anyone wait. */
static bool admits(const BackupSocket *self, int client)
{
    char key[UUID_STR_LEN];
    setsockopt(client, SOL_SOCKET, SO_RCVTIMEO, &key_patience, sizeof key_patience);
    setsockopt(client, SOL_SOCKET, SO_SNDTIMEO, &send_patience, sizeof send_patience);
    return peer_is_root_or(client, geteuid()) &&
           recv(client, key, sizeof key, MSG_WAITALL) == sizeof key &&
           CRYPTO_memcmp(key, self->ticket.key, sizeof key) == 0;
}

static void send_backup(const BackupSocket *self, FILE *stream)
{
    Archive archive = {stream, "to its client"};
    Error err;
    if (capture_folder(self->folder, self->catalog, &archive, &err)) {
        log_info("finished the backup");
    } else {
        log_warning("could not make a backup: %s", err.message);
        if (!ferror(stream))
            archive_write_failure(&archive, &err);
    }
    archive_deinit(&archive);
}

/* False once it is closing. */
static bool set_client(BackupSocket *self, int client)
{
    pthread_mutex_lock(&self->lock);
    self->client = client;
    bool is_open = !self->closing;
    pthread_mutex_unlock(&self->lock);
    return is_open;
}

static void serve_clients(void *context)
{
    BackupSocket *self = context;
    for (bool is_open = true; is_open;) {
        int client = accept4(self->listener, NULL, NULL, SOCK_CLOEXEC);
        if (client < 0 && errno != EINVAL) /* No descriptors are left; EINVAL is the closing. */
            sleep(1);
        FILE *stream = client < 0 ? NULL : fdopen(client, "w");
        if (stream != NULL && set_client(self, client) && admits(self, client))
            send_backup(self, stream);
        is_open = set_client(self, -1);
        if (stream != NULL) {
            shutdown(client, SHUT_RDWR); /* So that closing cannot wait to flush. */
            fclose(stream);
        }
    }
}

BackupSocket *backup_socket_open(const char *folder, Catalog *catalog, Error *err)
{
    Ticket ticket;
    random_line(ticket.name);
    random_line(ticket.key);
    struct sockaddr_un address = address_of(&ticket);
    int listener = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    char *path = memory_printf("%s/" BACKUP_ADDRESS_FILE, folder);
    bool ok = (listener >= 0 && bind(listener, (struct sockaddr *)&address, sizeof address) == 0 &&
               listen(listener, SOMAXCONN) == 0) ||
              error_set_errno(err, "could not listen for backups");
    ok = ok && file_replace(path, (Slice){(const char *)&ticket, sizeof ticket}, err);
    free(path);
    if (!ok) {
        if (listener >= 0)
            close(listener);
        return NULL;
    }
    BackupSocket *self = NEW(BackupSocket);
    *self = (BackupSocket){folder, catalog, ticket, listener, .client = -1};
    pthread_mutex_init(&self->lock, NULL);
    self->thread = thread_start("backup", THREAD_OTHER, serve_clients, self);
    return self;
}

void backup_socket_close(BackupSocket *self)
{
    if (self == NULL)
        return;
    char *path = memory_printf("%s/" BACKUP_ADDRESS_FILE, self->folder);
    Error err;
    if (!file_remove(path, &err))
        log_warning("%s", err.message);
    free(path);
    pthread_mutex_lock(&self->lock);
    self->closing = true;
    if (self->client >= 0)
        shutdown(self->client, SHUT_RDWR);
    pthread_mutex_unlock(&self->lock);
    shutdown(self->listener, SHUT_RDWR);
    pthread_join(self->thread, NULL);
    close(self->listener);
    pthread_mutex_destroy(&self->lock);
    free(self);
}

static bool read_ticket(const char *folder, Ticket *out, struct stat *status, Error *err)
{
    char *path = memory_printf("%s/" BACKUP_ADDRESS_FILE, folder);
    File *file = file_open(path, FILE_READ, err);
    bool ok = file != NULL && file_read(file, 0, out, sizeof *out, err) &&
              (stat(path, status) == 0 || error_set_errno(err, "could not examine \"%s\"", path));
    file_close(file);
    free(path);
    return ok;
}

FILE *backup_socket_request(const char *folder, Error *err)
{
    Ticket ticket;
    struct stat status;
    if (!read_ticket(folder, &ticket, &status, err)) {
        if (error_is(err, SQLSTATE_UNDEFINED_FILE)) {
            error_set(err, SQLSTATE_OBJECT_IN_USE,
                      "data folder \"%s\" is in use, but not by a server that is ready", folder);
            error_hint(err,
                       "try again when the server has started, or the other command has ended");
        }
        return NULL;
    }
    struct sockaddr_un address = address_of(&ticket);
    int server = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    FILE *stream = NULL;
    errno = EPERM; /* If another user has taken the name that a killed server left. */
    if (server >= 0 && connect(server, (struct sockaddr *)&address, sizeof address) == 0 &&
        peer_is_root_or(server, status.st_uid) &&
        send(server, ticket.key, sizeof ticket.key, MSG_NOSIGNAL) == sizeof ticket.key &&
        (stream = fdopen(server, "r")) != NULL)
        return stream;
    error_set_errno(err, "could not reach the server of data folder \"%s\"", folder);
    error_hint(err, "run this on the server's machine, and in its container if it has one");
    if (server >= 0)
        close(server);
    return NULL;
}
