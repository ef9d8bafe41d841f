/* Keeps a loaded model and its calibration in flash, so that they survive a reset.
 *
 * There are two slots. A new model goes into the spare one, and one last write makes that the
 * live one, so a cut in the power leaves the old model or the new, whole. */
#ifndef AUGPITN_STORE_H
#define AUGPITN_STORE_H

#include "augpitn.h"
#include "augpitn_flash.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Every write is this long, so the port's `write_bytes` must divide it. */
#define AUGPITN_STORE_PAGE_BYTES 64

typedef struct {
    const augpitn_flash *flash;
    const augpitn_model *model;
    uint32_t live;               /* the offset of the live slot */
    uint32_t generation;         /* counts the changes of slot, and is 0 while both are empty */
    uint32_t model_bytes;        /* in the live slot, and 0 for a model that is compiled in */
    uint32_t expected, received; /* bytes of the model that is on its way */
    augpitn_status status;       /* how that is going */
    uint32_t page[AUGPITN_STORE_PAGE_BYTES / 4];
} augpitn_store;

/* Call this at start-up. It gives the model what the flash holds, if anything. If that can no
 * longer be used, it returns the reason, and the model holds nobody. */
augpitn_status augpitn_store_open(augpitn_store *store, const augpitn_flash *flash,
                                  const augpitn_model *model);

/* Take a new model.bin of `bytes` bytes, in pieces of any length. The old model goes on working
 * until `finish` has checked the new one and returned AUGPITN_STATUS_OK. The calibration then
 * starts afresh. `finish` also returns whatever went wrong in the two calls before it. */
void augpitn_store_begin(augpitn_store *store, uint32_t bytes);
void augpitn_store_write(augpitn_store *store, const void *data, size_t bytes);
augpitn_status augpitn_store_finish(augpitn_store *store);

/* Call this after augpitn_calibrate. It abandons a model that is on its way. */
augpitn_status augpitn_store_calibration(augpitn_store *store);

#ifdef __cplusplus
}
#endif

#endif
