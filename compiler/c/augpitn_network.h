/* An integer network: its steps, and where its tensors lie. */
#ifndef AUGPITN_NETWORK_H
#define AUGPITN_NETWORK_H

#include <stddef.h>
#include <stdint.h>

typedef struct {
    void *data; /* shared with tensors that are not alive at the same time */
    uint32_t bytes;
} augpitn_tensor;

typedef struct {
    uint16_t input_count, step_count, output_count;
    uint8_t bits;                  /* of an activation: 8 or 16 */
    uint8_t dsp;                   /* 1 if it was built with the SMLAD kernels */
    const augpitn_tensor *tensors; /* the inputs, each step's output, then the outputs */
    void (*const *steps)(void);
    const void *constants; /* every weight, bias and multiplier */
    uint32_t constant_bytes;
} augpitn_network;

static inline const augpitn_tensor *augpitn_output(const augpitn_network *network, unsigned index)
{
    return &network->tensors[network->input_count + network->step_count + index];
}

/* Compute the outputs. This overwrites the inputs. */
static inline void augpitn_invoke(const augpitn_network *network)
{
    for (unsigned i = 0; i < network->step_count; i++) {
        network->steps[i]();
    }
}

#endif
