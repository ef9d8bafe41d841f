#include "augpitn_network_link.h"

#include <string.h>

#include "augpitn_crc.h"

static bool has_tensor(const augpitn_network *network, uint32_t number)
{
    return number < 0u + network->input_count + network->step_count + network->output_count;
}

/* Move one word to or from a tensor. The arena pads every tensor to whole words. */
static int transfer(const augpitn_network *network, const augpitn_request *request, uint32_t word,
                    uint32_t *reply)
{
    const uint32_t offset = 4 * (request->index - 2);
    if (!has_tensor(network, request->subject) ||
        offset >= network->tensors[request->subject].bytes) {
        return AUGPITN_REFUSE;
    }
    uint8_t *data = (uint8_t *)network->tensors[request->subject].data + offset;
    if (request->kind == AUGPITN_MESSAGE_WRITE) {
        memcpy(data, &word, sizeof word);
        return 0;
    }
    memcpy(reply, data, sizeof *reply);
    return 1;
}

int augpitn_network_take(const augpitn_network *network, const void *constants,
                         const augpitn_request *request, uint32_t word, uint32_t *reply)
{
    switch (request->kind) {
    case AUGPITN_MESSAGE_WRITE:
    case AUGPITN_MESSAGE_READ:
        return request->index < 2 ? 0 : transfer(network, request, word, reply);
    case AUGPITN_MESSAGE_RUN:
        if (request->index != 0) {
            if (word >= network->step_count) {
                return AUGPITN_REFUSE;
            }
            augpitn_run_step(network, word, constants);
        }
        return 0;
    case AUGPITN_MESSAGE_CRC:
        if (request->index == 0) {
            return 0;
        }
        if (!has_tensor(network, word)) {
            return AUGPITN_REFUSE;
        }
        *reply = augpitn_crc32(0, network->tensors[word].data, network->tensors[word].bytes);
        return 1;
    default:
        return AUGPITN_REFUSE;
    }
}

/* A network alone is known by the checksum of its constants, and by the count of its steps. */
static void describe(const void *context, uint32_t *hello)
{
    const augpitn_network *network = context;
    hello[AUGPITN_HELLO_CHECKSUM] = augpitn_crc32(0, network->constants, network->constant_bytes);
    hello[AUGPITN_HELLO_SHAPE_LOW] = network->step_count;
}

static int take(const void *context, const augpitn_request *request, uint32_t word, uint32_t *reply)
{
    const augpitn_network *network = context;
    return augpitn_network_take(network, network->constants, request, word, reply);
}

void augpitn_network_poll(augpitn_session *session, const augpitn_port *port,
                          const augpitn_network *network)
{
    static const augpitn_service service = {.open = describe, .take = take};
    augpitn_session_poll(session, port, &service, network);
}
