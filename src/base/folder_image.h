/* A folder's files as they stood at one instant, readable while this process goes on changing them:
 * what killing it at that instant would have left.
 *
 * Taking an image pauses the changes of file.h for as long as it takes to open every file. From
 * then on, a change first saves the pages of the image that it would overwrite or cut off; an
 * append costs nothing. There is one image at a time. Thread: any but loop. */
#pragma once

#include "base/file.h"

typedef struct FolderImage FolderImage;

typedef struct ImageEntry {
    const char *name; /* From the folder. */
    bool is_folder;
    int64_t size;
} ImageEntry;

/* Leaves out, unopened, each file or folder whose name is not `wanted`. */
MUST_CHECK FolderImage *folder_image_take(const char *folder, bool (*wanted)(const char *name),
                                          Error *err);
void folder_image_destroy(FolderImage *image);

/* Lets go of the entry before. A folder comes before what it holds; NULL after the last. */
const ImageEntry *folder_image_next(FolderImage *image);
/* From the entry that came last. */
MUST_CHECK bool folder_image_read(FolderImage *image, int64_t at, char *out, size_t size,
                                  Error *err);

/* For file.c, which puts these around each change, and does not nest them. They keep errno. */
void folder_change_begin(void);
void folder_change_begin_bytes(int descriptor, int64_t from, int64_t to);
void folder_change_end(void);
