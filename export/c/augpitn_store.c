/* A slot has the model at its start, and a log that grows down from its end, a record to a page.
 * The first record is what makes the slot valid, and each later one holds a newer calibration.
 * When the log is full, the model moves to the other slot with the latest calibration. */
#include "augpitn_store.h"

#include <string.h>

#include "augpitn_crc.h"

#define PAGE AUGPITN_STORE_PAGE_BYTES

typedef struct {
    uint32_t crc; /* of the rest of the page */
    uint32_t generation, model_bytes;
    augpitn_saved_calibration calibration;
} record;

typedef char a_record_fits_a_page[sizeof(record) <= PAGE ? 1 : -1];

static uint32_t slot_bytes(const augpitn_store *store)
{
    return store->flash->bytes / 2;
}

static uint32_t spare(const augpitn_store *store)
{
    return slot_bytes(store) - store->live;
}

static bool is_erased(const augpitn_store *store, uint32_t offset, uint32_t bytes)
{
    for (const uint8_t *byte = store->flash->base + offset; bytes != 0; bytes--) {
        if (*byte++ != 0xff) {
            return false;
        }
    }
    return true;
}

/* The last block goes first, because it holds the record that makes the slot valid. */
static bool erase_spare(const augpitn_store *store)
{
    const augpitn_flash *flash = store->flash;
    for (uint32_t offset = spare(store) + slot_bytes(store); offset != spare(store);) {
        offset -= flash->block_bytes;
        if (!is_erased(store, offset, flash->block_bytes) && flash->erase(flash->context, offset)) {
            return false;
        }
    }
    return true;
}

static uint32_t page_crc(const void *page)
{
    return augpitn_crc32(0, (const uint8_t *)page + 4, PAGE - 4);
}

static bool write_page(const augpitn_store *store, uint32_t offset)
{
    const augpitn_flash *flash = store->flash;
    return flash->write(flash->context, offset, store->page, PAGE) == 0 &&
           augpitn_crc32(0, flash->base + offset, PAGE) == augpitn_crc32(0, store->page, PAGE);
}

/* NULL for a page that is empty, or was cut short. */
static const record *record_at(const augpitn_store *store, uint32_t offset)
{
    const record *found = (const record *)(const void *)(store->flash->base + offset);
    const bool sound = found->crc == page_crc(found) && found->generation != 0 &&
                       found->model_bytes <= slot_bytes(store) - PAGE;
    return sound ? found : NULL;
}

static bool write_record(augpitn_store *store, uint32_t offset, record *entry)
{
    memset(store->page, 0, PAGE);
    memcpy(store->page, entry, sizeof *entry);
    store->page[0] = page_crc(store->page);
    return write_page(store, offset);
}

/* Walk the live slot's log. Returns the offset of its first free page, or 0 if it is full. */
static uint32_t read_log(const augpitn_store *store, const record **latest)
{
    for (uint32_t offset = slot_bytes(store) - PAGE; offset >= store->model_bytes && offset != 0;
         offset -= PAGE) {
        if (is_erased(store, store->live + offset, PAGE)) {
            return store->live + offset;
        }
        const record *found = record_at(store, store->live + offset);
        *latest = found != NULL ? found : *latest;
    }
    return 0;
}

augpitn_status augpitn_store_open(augpitn_store *store, const augpitn_flash *flash,
                                  const augpitn_model *model)
{
    const record *latest = NULL;

    *store = (augpitn_store){.flash = flash, .model = model, .status = AUGPITN_STATUS_TRUNCATED};
    for (uint32_t slot = 0; slot < flash->bytes; slot += slot_bytes(store)) {
        const record *first = record_at(store, slot + slot_bytes(store) - PAGE);
        if (first != NULL && first->generation > store->generation) {
            store->live = slot;
            store->generation = first->generation;
            store->model_bytes = first->model_bytes;
        }
    }
    if (store->model_bytes != 0) {
        /* Whatever else the model holds is someone else's, so there is no falling back on it. */
        augpitn_unload(model);
        const augpitn_status status =
            augpitn_load(model, flash->base + store->live, store->model_bytes);
        if (status != AUGPITN_STATUS_OK) {
            return status;
        }
    }
    if (store->generation != 0) {
        read_log(store, &latest);
    }
    if (latest != NULL) {
        augpitn_restore_calibration(model, &latest->calibration);
    }
    return AUGPITN_STATUS_OK;
}

void augpitn_store_begin(augpitn_store *store, uint32_t bytes)
{
    store->expected = bytes;
    store->received = 0;
    store->status = bytes > slot_bytes(store) - PAGE ? AUGPITN_STATUS_TOO_BIG
                    : erase_spare(store)             ? AUGPITN_STATUS_OK
                                                     : AUGPITN_STATUS_FLASH_FAILED;
}

void augpitn_store_write(augpitn_store *store, const void *data, size_t bytes)
{
    for (const uint8_t *byte = data; bytes != 0 && store->status == AUGPITN_STATUS_OK; bytes--) {
        const uint32_t within = store->received % PAGE;
        if (store->received == store->expected) {
            store->status = AUGPITN_STATUS_TOO_BIG;
            return;
        }
        if (within == 0) {
            memset(store->page, 0xff, PAGE);
        }
        ((uint8_t *)store->page)[within] = *byte++;
        const uint32_t page = spare(store) + store->received++ - within;
        if ((within == PAGE - 1 || store->received == store->expected) &&
            !write_page(store, page)) {
            store->status = AUGPITN_STATUS_FLASH_FAILED;
        }
    }
}

/* Make the spare slot the live one, with `entry` as its first record. */
static augpitn_status commit(augpitn_store *store, record *entry)
{
    const uint8_t *file = store->flash->base + spare(store);
    augpitn_status status = store->status;

    store->status = AUGPITN_STATUS_TRUNCATED;
    entry->generation = store->generation + 1;
    entry->model_bytes = store->received;
    if (status == AUGPITN_STATUS_OK && store->received != 0) {
        status = augpitn_check(store->model, file, store->received);
    }
    if (status != AUGPITN_STATUS_OK) {
        return status;
    }
    if (!write_record(store, spare(store) + slot_bytes(store) - PAGE, entry)) {
        erase_spare(store); /* The record may be whole, whatever the port has said. */
        return AUGPITN_STATUS_FLASH_FAILED;
    }
    store->live = spare(store);
    store->generation = entry->generation;
    store->model_bytes = entry->model_bytes;
    return AUGPITN_STATUS_OK;
}

augpitn_status augpitn_store_finish(augpitn_store *store)
{
    record entry = {0};

    if (store->status == AUGPITN_STATUS_OK &&
        (store->received == 0 || store->received != store->expected)) {
        store->status = AUGPITN_STATUS_TRUNCATED;
    }
    const augpitn_status status = commit(store, &entry);
    if (status == AUGPITN_STATUS_OK) {
        augpitn_load(store->model, store->flash->base + store->live, store->model_bytes);
        erase_spare(store); /* The last wearer's model does not stay on the device. */
    }
    return status;
}

augpitn_status augpitn_store_calibration(augpitn_store *store)
{
    record entry = {.generation = store->generation, .model_bytes = store->model_bytes};
    const record *latest = NULL;
    const uint32_t free_page = store->generation != 0 ? read_log(store, &latest) : 0;

    store->status = AUGPITN_STATUS_TRUNCATED;
    augpitn_save_calibration(store->model, &entry.calibration);
    if (free_page != 0 && write_record(store, free_page, &entry)) {
        return AUGPITN_STATUS_OK;
    }
    const uint8_t *file = store->flash->base + store->live;
    augpitn_store_begin(store, store->model_bytes);
    augpitn_store_write(store, file, store->model_bytes);
    const augpitn_status status = commit(store, &entry);
    /* The copy is the same model, so the measurement goes on undisturbed. */
    if (status == AUGPITN_STATUS_OK && augpitn_file(store->model) == (const void *)file) {
        store->model->state->file =
            (const uint32_t *)(const void *)(store->flash->base + store->live);
    }
    return status;
}
