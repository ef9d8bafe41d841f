/* Takes blocks, each followed by inputs, from standard input. For each it writes whether the block
 * was accepted and, if so, the outputs. The block has its exact size, so that reading past it
 * shows. */
#include <stdio.h>
#include <stdlib.h>

#include "augpitn_bp.h"

int main(void)
{
    augpitn_network network = augpitn_bp_network;
    void *block = malloc(network.constant_bytes);

    network.constants = block;
    while (fread(block, network.constant_bytes, 1, stdin) == 1 &&
           fread(network.tensors[0].data, network.tensors[0].bytes, 1, stdin) == 1) {
        const augpitn_tensor *output = augpitn_output(&network, 0);
        const bool accepted = network.check(block);
        if (accepted) {
            augpitn_invoke(&network);
        }
        putchar(accepted);
        fwrite(output->data, output->bytes, 1, stdout);
    }
    free(block);
    return 0;
}
