/* Runs a network on each case that comes on standard input, and writes out its outputs. */
#include <stdio.h>

#include "augpitn_bp.h"

int main(void)
{
    const augpitn_network *network = &augpitn_bp_network;
    for (;;) {
        for (unsigned i = 0; i < network->input_count; i++) {
            if (fread(network->tensors[i].data, network->tensors[i].bytes, 1, stdin) != 1) {
                return 0;
            }
        }
        augpitn_invoke(network);
        for (unsigned i = 0; i < network->output_count; i++) {
            fwrite(augpitn_output(network, i)->data, augpitn_output(network, i)->bytes, 1, stdout);
        }
    }
}
