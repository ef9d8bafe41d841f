/* The device's end of a session: two reliable streams of words over a serial port.
 * It knows nothing of what the words mean, which is the business of a service. */
#ifndef AUGPITN_SESSION_H
#define AUGPITN_SESSION_H

#include "augpitn_frame.h"

#ifdef __cplusplus
extern "C" {
#endif

#define AUGPITN_OUTBOX_WORDS 64
#define AUGPITN_REPLY_WORDS (1 + AUGPITN_REPORT_WORDS) /* the most in answer to one word */
#define AUGPITN_REFUSE (-1)

typedef struct {
    /* Take the next byte that has arrived, or return -1. */
    int (*read)(void);
    /* Send all of these bytes. There are never more than AUGPITN_FRAME_BYTES. */
    void (*write)(const uint8_t *bytes, size_t count);

    /* Optional: how many bytes can arrive between polls without loss. More makes for speed. */
    uint32_t buffer_bytes;
    /* Optional: a counter that wraps at 2^32, and its rate, to time each beat. */
    uint32_t (*ticks)(void);
    uint32_t tick_hz;
    /* Optional: a clock that wraps at 2^32. Without it, only a goodbye ends a session. */
    uint32_t (*milliseconds)(void);
} augpitn_port;

/* The message that is arriving. */
typedef struct {
    uint32_t kind, count;
    uint32_t index;   /* of the latest word: 0 for the one with the kind, and then 1 to count */
    uint32_t subject; /* word 1, such as a tensor's number or a beat's flags */
} augpitn_request;

typedef struct {
    /* A host has come. Fill in the words of HELLO that describe the firmware. They start as 0. */
    void (*open)(const void *context, uint32_t *hello);
    /* Apply a word. Returns how many words of `reply` it filled, or AUGPITN_REFUSE. */
    int (*take)(const void *context, const augpitn_request *request, uint32_t word,
                uint32_t *reply);
    /* The host has gone, or another is about to take its place. This may be NULL. */
    void (*close)(const void *context);
} augpitn_service;

/* Starts as all zeros. */
typedef struct {
    augpitn_frame frame;
    uint8_t length; /* of the frame so far */
    bool connected, refusing;
    uint16_t taken;                      /* words of the host's stream that have been applied */
    uint16_t acknowledged, sent, queued; /* positions in the stream of replies */
    uint32_t heard_ms;
    augpitn_request request;
    uint32_t outbox[AUGPITN_OUTBOX_WORDS]; /* replies are kept until the host has them */
} augpitn_session;

/* Answer every frame that has arrived, and end the session if the host has fallen silent. */
void augpitn_session_poll(augpitn_session *session, const augpitn_port *port,
                          const augpitn_service *service, const void *context);

/* Tell the host of a hard fault. Needs only `write`, so it is safe in the fault's handler. */
void augpitn_link_fault(const augpitn_port *port, uint32_t address);

#ifdef __cplusplus
}
#endif

#endif
