/* What a handler written in C is given. This layout is public: fields are only ever added at the end, and each
 * addition raises the version. */
#ifndef SYNAPSE_ROUTER_CALLBACK_H
#define SYNAPSE_ROUTER_CALLBACK_H

#include <stddef.h>
#include <stdint.h>

#define SYN_MESSAGE_VERSION 1

/* `data` is NULL for a value that is absent. Text is UTF-8, and may hold NUL bytes. */
typedef struct {
    const char *data;
    size_t size;
} syn_bytes;

/* The router owns the struct and all that it points to. They are valid until the handler returns. */
typedef struct {
    uint32_t version;
    uint32_t size; /* of this struct */
    double sent_at;
    syn_bytes topic, sender, session_id, trace_id;
    syn_bytes payload;    /* absent unless the payload is a `bytes` or a `str` */
    void *payload_object; /* the PyObject, whatever its type */
} syn_message;

/* Returns 0, or a code that is reported as the handler's failure. The subscriber owns `context`. */
typedef int (*syn_handler)(const syn_message *message, void *context);

#endif
