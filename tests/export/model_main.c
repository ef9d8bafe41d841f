/* The library on the host. Each call comes on standard input, and its answer goes to standard
 * output, as words. A file gets memory of exactly its size, so that ASan sees any stray read. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "augpitn_bp.h"
#include "model_calls.h"

static const augpitn_model *const model = &augpitn_bp_model;

static void put(const void *words, size_t bytes)
{
    fwrite(words, bytes, 1, stdout);
}

static void put_word(int32_t word)
{
    put(&word, sizeof word);
}

static void put_result(const augpitn_result *result)
{
    put(result->pressure, sizeof result->pressure);
    put(result->low, sizeof result->low);
    put(result->high, sizeof result->high);
    put_word(result->flags);
}

/* The count of beats, and the last of them. */
static void push_samples(const int32_t *next, const int32_t *end)
{
    augpitn_result result = {0};
    int32_t beats = 0;
    while (augpitn_push_samples(model, &next, end, &result)) {
        beats++;
    }
    put_word(beats);
    put_result(&result);
}

/* The beat is repeated or cut to the length that the model in use takes. */
static void push_beat(const int32_t *given, size_t count)
{
    const uint32_t *file = augpitn_file(model);
    const size_t length = file != NULL ? file[AUGPITN_FIELD_VALUES] : 1;
    int32_t *values = malloc(length * sizeof *values);
    augpitn_result result;
    for (size_t i = 0; i < length; i++) {
        values[i] = given[i % count];
    }
    augpitn_push_beat(model, values, 0, &result);
    put_result(&result);
    free(values);
}

int main(void)
{
    void *loaded = NULL;
    augpitn_saved_calibration saved;
    augpitn_display display;
    augpitn_status status;

    for (uint32_t call[2]; fread(call, sizeof call, 1, stdin) == 1;) {
        const size_t bytes = call[1];
        int32_t *data = malloc(bytes);
        if (fread(data, 1, bytes, stdin) != bytes) {
            abort();
        }
        switch (call[0]) {
        case AUGPITN_CALL_LOAD:
            put_word(status = augpitn_load(model, data, bytes));
            if (status == AUGPITN_STATUS_OK) {
                free(loaded);
                loaded = data;
                continue;
            }
            break;
        case AUGPITN_CALL_LOAD_ASKEW:
            put_word(augpitn_load(model, (char *)data + 1, bytes - 1));
            break;
        case AUGPITN_CALL_SAMPLES:
            push_samples(data, data + bytes / 4);
            break;
        case AUGPITN_CALL_BEAT:
            push_beat(data, bytes / 4);
            break;
        case AUGPITN_CALL_CALIBRATE:
            put_word(augpitn_calibrate(model, data));
            break;
        case AUGPITN_CALL_READING:
            put_word(augpitn_reading(model, &display));
            put(&display, sizeof display);
            break;
        case AUGPITN_CALL_SAVE:
            augpitn_save_calibration(model, &saved);
            put(&saved, sizeof saved);
            break;
        case AUGPITN_CALL_RESTORE:
            memcpy(&saved, data, sizeof saved);
            put_word(augpitn_restore_calibration(model, &saved));
            break;
        case AUGPITN_CALL_ELAPSE:
            augpitn_elapse(model, (uint32_t)data[0]);
            break;
        default:
            abort();
        }
        free(data);
    }
    free(loaded);
    return 0;
}
