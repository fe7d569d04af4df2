#include "runtime/processors/instance.h"

#include <errno.h>
#include <unistd.h>

#define READ_SIZE (128 * KIB)
#define ERRORS_READ_SIZE (16 * KIB)
/* What a pipe can hold. Something outside the process's group might write on for ever. */
#define LAST_ERRORS_SIZE MIB

void instance_send(Instance *instance, Request request)
{
    INVARIANT(instance->request_count < MAX_REQUESTS);
    if (instance->request_count == 0)
        instance->busy_since_us = instance->heard_us = request.sent_us;
    instance->requests[instance->request_count++] = request;
    instance_write(instance);
}

void instance_finish_request(Instance *instance, int64_t now_us)
{
    memmove(instance->requests, instance->requests + 1,
            (size_t)--instance->request_count * sizeof(Request));
    instance->busy_since_us = now_us;
    instance->warm = true;
}

void instance_watch(const Instance *instance, struct pollfd streams[INSTANCE_STREAM_COUNT])
{
    const Request *last = &instance->requests[MAX(instance->request_count - 1, 0)];
    bool writes = instance->request_count > 0 && last->written < last->text.length &&
                  !instance->stopped_reading;
    streams[INSTANCE_INPUT] = (struct pollfd){writes ? instance->child.input : -1, POLLOUT};
    streams[INSTANCE_OUTPUT] = (struct pollfd){instance->child.output, POLLIN};
    streams[INSTANCE_ERRORS] = (struct pollfd){instance->child.errors, POLLIN};
}

void instance_write(Instance *instance)
{
    for (int i = 0; i < instance->request_count; i++) {
        Request *request = &instance->requests[i];
        size_t left = request->text.length - request->written;
        ssize_t count =
            left == 0 ? 0
                      : write(instance->child.input, request->text.data + request->written, left);
        if (count < 0) {
            instance->stopped_reading = errno != EAGAIN;
            return;
        }
        request->written += (size_t)count;
        if ((size_t)count < left)
            return;
    }
}

bool instance_read(Instance *instance)
{
    Buffer *output = &instance->output;
    if (instance->taken > 0)
        buffer_consume(output, instance->taken);
    instance->searched -= instance->taken;
    instance->taken = 0;
    ssize_t count = read(instance->child.output, buffer_reserve(output, READ_SIZE), READ_SIZE);
    output->length += (size_t)MAX(count, 0);
    return count > 0 || (count < 0 && errno == EAGAIN);
}

bool instance_next_line(Instance *instance, Slice *line)
{
    const Buffer *output = &instance->output;
    const char *end =
        memchr(output->data + instance->searched, '\n', output->length - instance->searched);
    instance->searched = end == NULL ? output->length : (size_t)(end + 1 - output->data);
    if (end == NULL)
        return false;
    *line = (Slice){output->data + instance->taken, instance->searched - 1 - instance->taken};
    instance->taken = instance->searched;
    return true;
}

size_t instance_pending_size(const Instance *instance)
{
    return instance->output.length - instance->taken;
}

static void end_error_line(Instance *instance, Remarks *remarks)
{
    if (instance->error_line.length == 0)
        return;
    remarks_add(remarks, buffer_slice(&instance->error_line), false);
    instance->last_words.length = 0;
    remarks_clean(buffer_slice(&instance->error_line), &instance->last_words);
    instance->error_line.length = 0;
}

bool instance_read_errors(Instance *instance, Remarks *remarks)
{
    char bytes[ERRORS_READ_SIZE];
    ssize_t count =
        instance->child.errors < 0 ? 0 : read(instance->child.errors, bytes, sizeof bytes);
    if (count == 0)
        descriptor_close(&instance->child.errors);
    for (ssize_t i = 0; i < count; i++) {
        if (bytes[i] == '\n')
            end_error_line(instance, remarks);
        else if (instance->error_line.length < ERRORS_READ_SIZE)
            buffer_append_byte(&instance->error_line, bytes[i]);
    }
    return count > 0;
}

bool instance_has_begun(const Instance *instance)
{
    const Request *oldest = instance->requests;
    size_t written = 0;
    for (int i = 0; i < instance->request_count; i++)
        written += instance->requests[i].written;
    size_t answered = oldest->kind == REQUEST_ROWS && instance->request_count > 0
                          ? portion_answered_size(oldest->portion)
                          : 0;
    return written > answered + child_unread_size(&instance->child);
}

int instance_end(Instance *instance, Remarks *remarks)
{
    int status = child_kill(&instance->child);
    for (size_t size = 0; size < LAST_ERRORS_SIZE && instance_read_errors(instance, remarks);)
        size += ERRORS_READ_SIZE;
    end_error_line(instance, remarks);
    return status;
}

void instance_destroy(Instance *instance)
{
    child_close(&instance->child);
    buffer_deinit(&instance->output);
    buffer_deinit(&instance->error_line);
    buffer_deinit(&instance->last_words);
    free(instance);
}
