/* An integer network: its steps, and where its tensors lie. */
#ifndef AUGPITN_NETWORK_H
#define AUGPITN_NETWORK_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct {
    void *data; /* shared with tensors that are not alive at the same time */
    uint32_t bytes;
} augpitn_tensor;

typedef struct {
    uint16_t input_count, step_count, output_count;
    uint8_t bits;                  /* of an activation: 8 or 16 */
    uint8_t kernels;               /* the AUGPITN_KERNELS_ family that it was built with */
    const augpitn_tensor *tensors; /* the inputs, each step's output, then the outputs */
    void (*const *steps)(const void *block);
    /* Every weight, bias and multiplier. A loadable network with no block linked in has NULL. */
    const void *constants;
    uint32_t constant_bytes;
    /* For a loadable network: whether a block of `constant_bytes`, aligned to four, is safe to
     * run. It says nothing of whether the values are the intended ones. */
    bool (*check)(const void *block);
} augpitn_network;

static inline const augpitn_tensor *augpitn_input(const augpitn_network *network, unsigned index)
{
    return &network->tensors[index];
}

static inline const augpitn_tensor *augpitn_output(const augpitn_network *network, unsigned index)
{
    return &network->tensors[network->input_count + network->step_count + index];
}

/* Run one step with the network's own constants, or with a block that `check` has accepted. */
static inline void augpitn_run_step(const augpitn_network *network, unsigned index,
                                    const void *block)
{
    network->steps[index](block);
}

/* Compute the outputs. This overwrites the inputs. */
static inline void augpitn_invoke(const augpitn_network *network)
{
    for (unsigned i = 0; i < network->step_count; i++) {
        augpitn_run_step(network, i, network->constants);
    }
}

#endif
