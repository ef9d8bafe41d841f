/* The device's end of `augpitn validate MODEL.tflite`: a network alone, behind a serial port.
 *
 *     static const augpitn_port port = {.read = uart_read, .write = uart_write};
 *     static augpitn_session session;
 *     for (;;) augpitn_network_poll(&session, &port, &augpitn_net_network);
 */
#ifndef AUGPITN_NETWORK_LINK_H
#define AUGPITN_NETWORK_LINK_H

#include "augpitn_network.h"
#include "augpitn_session.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Answer every frame that has arrived. While `session->connected`, the network is the host's. */
void augpitn_network_poll(augpitn_session *session, const augpitn_port *port,
                          const augpitn_network *network);

/* Apply a word of a WRITE, RUN, READ or CRC message, and refuse any other. */
int augpitn_network_take(const augpitn_network *network, const void *constants,
                         const augpitn_request *request, uint32_t word, uint32_t *reply);

#ifdef __cplusplus
}
#endif

#endif
