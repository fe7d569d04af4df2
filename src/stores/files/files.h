/* The FILE store's state, shared by the files of this folder. A topic is a file, or a folder whose
 * files are its partitions; a position is a byte offset. A record is a line, unless the
 * topic's format has a framing of its own. */
#pragma once

#include "base/file.h"
#include "formats/framing.h"
#include "stores/store.h"

/* At most this much of a file's first record tells it from another of the same inode. */
#define IDENTITY_SIZE KIB

typedef struct FileStore {
    Store base;
    const StoreEnvironment *environment;
    char *root;   /* The files folder, with no link in it. */
    char *folder; /* Where topics are: `root`, or a path beneath it. */
    Mailbox *writer;
} FileStore;

/* One file, as it was last examined. */
typedef struct FilePartition {
    Partition seen;
    char *path;      /* As listed; it may lead through links. */
    char *real_path; /* Without links, and inside the root. */
    FileInfo info;
    bool unsettled; /* A write of ours was under way, so look again even if `info` is the same. */
    /* With a framing: the file's header, and how far its frames are known to be whole. Both are
     * empty until the first frame is whole. */
    Buffer header;
    int64_t framed_end;
} FilePartition;

typedef struct FileTopic {
    Topic base;
    char *path;
    const Framing *framing; /* NULL for lines. */
    Properties options;     /* Its format's, in the arena. */
    Arena arena;
    pthread_mutex_t lock; /* Guards the rest. */
    List(FilePartition *) partitions;
    void *by_name;   /* The same, as a tsearch() tree. */
    FileInfo listed; /* The folder, when a listing was last known to be complete. */
} FileTopic;

static inline FileStore *files_store_of(const FileTopic *topic)
{
    return (FileStore *)topic->base.store;
}

/* paths.c. Thread: any but loop. */

/* Refuses an absolute path, or one with "..". */
MUST_CHECK bool files_check_name(const char *name, Error *err);
/* The path without links, which the caller frees; it need not exist. Refuses one that leads out of
 * the root. */
MUST_CHECK char *files_resolve(const FileStore *store, const char *path, Error *err);
/* The name beneath the folder, once it is known to stay inside the root. The caller frees it. */
MUST_CHECK char *files_join(const FileStore *store, const char *folder, const char *name,
                            Error *err);

extern const EntityClass file_entity_class; /* entities.c */

/* frames.c, for a topic with a framing. Thread: any but loop. */

/* Reads the header of a file of `size` bytes. *out gets a NULL `data` if it is not whole. */
MUST_CHECK bool frames_read_header(const FileTopic *topic, File *file, int64_t size, Buffer *out,
                                   Error *err);
/* Where the whole frames end that lie within about `size` bytes of the one at `from`, or else the
 * first does; `from` if none ends by `until`. */
MUST_CHECK bool frames_find_end(const FileTopic *topic, File *file, Slice header, int64_t from,
                                int64_t until, size_t size, int64_t *out, Error *err);
/* Sets the `end` and the `incarnation` of a file of `size` bytes, going on from what the partition
 * knows if the incarnation is the same. A damaged file counts as whole, so that reading it fails
 * with the cause. */
MUST_CHECK bool frames_measure(const FileTopic *topic, FilePartition *partition, File *file,
                               const FileInfo *info, Partition *seen, Error *err);

/* sink.c. Thread: any but loop. */

/* The file's info, with a size that leaves out any write of ours that may yet be taken back. */
MUST_CHECK bool files_settled_info(const FileStore *store, File *file, FileInfo *out,
                                   bool *unsettled, Error *err);

/* The methods of StoreClass, in sink.c, watch.c and read.c. */
void files_append(Store *store, Append *append);
bool files_extent(Topic *topic, Arena *arena, Extent *out, Error *err);
bool files_chunk(Topic *topic, int partition, int64_t from, int64_t until, size_t size, Chunk *out,
                 Error *err);
bool files_read(Topic *topic, const Chunk *chunk, Arena *arena, ChunkRecords *out, Error *err);
bool files_seek(Topic *topic, int partition, int64_t timestamp_us, int64_t *out, Error *err);
bool files_still_holds(Topic *topic, int partition, Landmark last_read, int64_t position);
const char *files_locate(Topic *topic, int partition, int64_t offset, Arena *arena);

/* The length of the UTF-8 byte-order mark that the bytes at this position begin with, if any. */
static inline size_t byte_order_mark_length(Slice bytes, int64_t position)
{
    return position == 0 ? bytes.length - without_byte_order_mark(bytes).length : 0;
}
