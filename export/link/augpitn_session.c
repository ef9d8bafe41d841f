#include "augpitn_session.h"

#include <string.h>

static void send(const augpitn_port *port, augpitn_frame *frame, uint8_t kind, uint8_t count)
{
    static const uint8_t delimiter = 0;
    /* These may follow boot text or half a frame, which a delimiter cuts off. */
    if (kind != AUGPITN_KIND_DATA) {
        port->write(&delimiter, 1);
    }
    frame->kind = kind;
    frame->count = count;
    port->write(augpitn_frame_bytes(frame), augpitn_frame_encode(frame));
}

static uint32_t now_ms(const augpitn_port *port)
{
    return port->milliseconds != NULL ? port->milliseconds() : 0;
}

static void end(augpitn_session *session, const augpitn_service *service, const void *context)
{
    if (session->connected && service->close != NULL) {
        service->close(context);
    }
    session->connected = false;
}

/* Start a session, if the versions agree. The host's nonce stays where it is in the frame. */
static void greet(augpitn_session *session, const augpitn_port *port,
                  const augpitn_service *service, const void *context)
{
    uint32_t *words = session->frame.words;

    end(session, service, context);
    session->connected = words[AUGPITN_HELLO_VERSION] == AUGPITN_PROTOCOL_VERSION;
    session->refusing = false;
    session->taken = session->acknowledged = session->sent = session->queued = 0;
    session->request.count = session->request.index = 0;

    memset(&words[AUGPITN_HELLO_NONCE + 1], 0, 4 * (AUGPITN_HELLO_WORDS - AUGPITN_HELLO_NONCE - 1));
    words[AUGPITN_HELLO_VERSION] = AUGPITN_PROTOCOL_VERSION;
    words[AUGPITN_HELLO_FRAMES_IN_FLIGHT] = port->buffer_bytes / AUGPITN_FRAME_BYTES;
    words[AUGPITN_HELLO_TICK_HZ] = port->ticks != NULL ? port->tick_hz : 0;
    if (session->connected) {
        service->open(context, words);
    }
    send(port, &session->frame, AUGPITN_KIND_HELLO, AUGPITN_HELLO_WORDS);
}

static void advance(augpitn_request *request, uint32_t word)
{
    if (request->index == request->count) {
        *request = (augpitn_request){.kind = word & 0xff, .count = word >> 8};
    } else if (++request->index == 1) {
        request->subject = word;
    }
}

/* Apply the words of the frame that come next in the stream, while their replies are sure to
 * fit. Words already applied are skipped, which is what makes a retry harmless. */
static void take_words(augpitn_session *session, const augpitn_service *service,
                       const void *context)
{
    const augpitn_frame *frame = &session->frame;
    uint32_t reply[AUGPITN_REPLY_WORDS];

    for (uint16_t i = (uint16_t)(session->taken - frame->position); i < frame->count; i++) {
        const uint16_t held = (uint16_t)(session->queued - session->acknowledged);
        if (held > AUGPITN_OUTBOX_WORDS - AUGPITN_REPLY_WORDS) {
            return;
        }
        advance(&session->request, frame->words[i]);
        const int count = service->take(context, &session->request, frame->words[i], reply);
        if (count == AUGPITN_REFUSE) {
            session->refusing = true;
            return;
        }
        for (int word = 0; word < count; word++) {
            session->outbox[session->queued++ % AUGPITN_OUTBOX_WORDS] = reply[word];
        }
        session->taken++;
    }
}

static void take_acknowledgement(augpitn_session *session)
{
    const augpitn_frame *frame = &session->frame;
    const uint16_t newly = (uint16_t)(frame->acknowledged - session->acknowledged);

    if (newly <= (uint16_t)(session->queued - session->acknowledged)) {
        if (frame->kind == AUGPITN_KIND_RESUME ||
            newly > (uint16_t)(session->sent - session->acknowledged)) {
            session->sent = frame->acknowledged;
        }
        session->acknowledged = frame->acknowledged;
    }
}

static void send_replies(augpitn_session *session, const augpitn_port *port)
{
    augpitn_frame *frame = &session->frame;
    uint8_t count = 0;

    frame->position = session->sent;
    frame->acknowledged = session->taken;
    while (count < AUGPITN_FRAME_WORDS && session->sent != session->queued) {
        frame->words[count++] = session->outbox[session->sent++ % AUGPITN_OUTBOX_WORDS];
    }
    send(port, frame, session->refusing ? AUGPITN_KIND_REFUSED : AUGPITN_KIND_DATA, count);
}

static void answer(augpitn_session *session, const augpitn_port *port,
                   const augpitn_service *service, const void *context)
{
    augpitn_frame *frame = &session->frame;
    if (!augpitn_frame_decode(frame, session->length)) {
        send(port, frame, AUGPITN_KIND_NOISE, 0);
        return;
    }
    if (frame->kind == AUGPITN_KIND_HELLO && frame->count > AUGPITN_HELLO_NONCE) {
        greet(session, port, service, context);
    } else if (!session->connected || frame->kind == AUGPITN_KIND_GOODBYE) {
        end(session, service, context);
        send(port, frame, AUGPITN_KIND_NO_SESSION, 0);
    } else if (!session->refusing &&
               (frame->kind == AUGPITN_KIND_DATA || frame->kind == AUGPITN_KIND_RESUME)) {
        take_acknowledgement(session);
        take_words(session, service, context);
        send_replies(session, port);
    } else {
        send(port, frame, AUGPITN_KIND_REFUSED, 0);
    }
    session->heard_ms = now_ms(port);
}

void augpitn_session_poll(augpitn_session *session, const augpitn_port *port,
                          const augpitn_service *service, const void *context)
{
    for (int byte = port->read(); byte >= 0; byte = port->read()) {
        if (byte != 0) {
            /* A frame that is too long stays at the limit, which decoding rejects. */
            if (session->length < AUGPITN_FRAME_BYTES) {
                augpitn_frame_bytes(&session->frame)[session->length++] = (uint8_t)byte;
            }
        } else if (session->length != 0) {
            answer(session, port, service, context);
            session->length = 0;
        }
    }
    if (now_ms(port) - session->heard_ms > AUGPITN_TIMEOUT_MS) {
        end(session, service, context);
    }
}

void augpitn_link_fault(const augpitn_port *port, uint32_t address)
{
    augpitn_frame frame = {.words = {address}};
    send(port, &frame, AUGPITN_KIND_FAULT, 1);
}
