#include "types/excerpt.h"

#include "types/text.h"
#include "types/utf8.h"

#include <stdio.h>

/* Zero if the first character cannot be shown. */
static size_t printable_length(Slice bytes)
{
    uint8_t lead = (uint8_t)bytes.data[0];
    if (lead < 0x80)
        return lead >= ' ' && lead != 0x7f;
    size_t length = utf8_size(bytes.data[0]);
    Error ignored;
    bool valid =
        length <= bytes.length && text_check_encoding((Slice){bytes.data, length}, &ignored);
    return valid ? length : 0;
}

Excerpt excerpt_of(Slice bytes)
{
    Excerpt excerpt = {0};
    size_t used = 0, at = 0;
    while (at < bytes.length && used < EXCERPT_LENGTH) {
        size_t length = printable_length((Slice){bytes.data + at, bytes.length - at});
        if (length == 0) {
            used += (size_t)snprintf(excerpt.text + used, 5, "\\x%02x", (uint8_t)bytes.data[at++]);
        } else {
            memcpy(excerpt.text + used, bytes.data + at, length);
            used += length;
            at += length;
        }
    }
    if (at < bytes.length)
        memcpy(excerpt.text + used, "...", 4);
    return excerpt;
}
