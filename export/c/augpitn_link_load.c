/* The LOAD message. It has a file of its own, so that a firmware without it links none of it. */
#include "augpitn_link.h"

int augpitn_link_load(augpitn_store *store, const augpitn_request *request, uint32_t word,
                      uint32_t *reply)
{
    if (request->index == 0) {
        augpitn_store_begin(store, 4 * request->count);
    } else {
        augpitn_store_write(store, &word, sizeof word);
    }
    if (request->index != request->count) {
        return 0;
    }
    reply[0] = augpitn_store_finish(store);
    return 1;
}
