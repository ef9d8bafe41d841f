/* What the host's messages do to a model, one word at a time. */
#include <string.h>

#include "augpitn_crc.h"
#include "augpitn_file.h"
#include "augpitn_link_parts.h"
#include "augpitn_network_link.h"

typedef struct {
    augpitn_link *link;
    const augpitn_port *port;
    const augpitn_model *model;
} device;

int augpitn_link_report(const augpitn_model *model, const augpitn_result *result, uint32_t ticks,
                        uint32_t *reply)
{
    const augpitn_tensor *output = augpitn_output(model->network, 0);
    const augpitn_beat *beat = result->beat;

    memset(reply, 0, 4 * AUGPITN_REPORT_WORDS);
    if (beat != NULL) {
        const uint32_t count = augpitn_file(model)[AUGPITN_FIELD_VALUES];
        reply[AUGPITN_REPORT_FOOT] = beat->foot;
        memcpy(&reply[AUGPITN_REPORT_FEATURE_1], beat->values, AUGPITN_FEATURES * sizeof *reply);
        reply[AUGPITN_REPORT_VALUES_CRC] = augpitn_crc32(0, beat->values, 4 * count);
    }
    if (!(result->flags & AUGPITN_POOR_QUALITY)) {
        reply[AUGPITN_REPORT_OUTPUT_CRC] = augpitn_crc32(0, output->data, output->bytes);
    }
    memcpy(&reply[AUGPITN_REPORT_SBP], result->pressure, sizeof result->pressure);
    memcpy(&reply[AUGPITN_REPORT_SBP_LOW], result->low, sizeof result->low);
    memcpy(&reply[AUGPITN_REPORT_SBP_HIGH], result->high, sizeof result->high);
    reply[AUGPITN_REPORT_FLAGS] = result->flags;
    reply[AUGPITN_REPORT_TICKS] = ticks;
    return AUGPITN_REPORT_WORDS;
}

/* The host's tests start from a model as it was exported, and leave no trace on the wearer's. */
static void borrow(augpitn_link *link, const augpitn_model *model)
{
    if (!link->borrowed) {
        link->wearers = model->state->calibrated;
        link->wearer_has_stepped = model->estimator->has_stepped;
    }
    link->borrowed = true;
    augpitn_link_stop(link);
    augpitn_restart(model);
}

static void give_back(augpitn_link *link, const augpitn_model *model)
{
    augpitn_link_stop(link);
    if (link->borrowed) {
        augpitn_restart(model);
        model->state->calibrated = link->wearers;
        model->estimator->has_stepped = link->wearer_has_stepped;
    }
    link->borrowed = false;
    augpitn_gap(model);
}

static void on_open(const void *context, uint32_t *hello)
{
    const device *self = context;
    const uint32_t *file = augpitn_file(self->model);

    augpitn_gap(self->model);
    hello[AUGPITN_HELLO_SHAPE_HIGH] = self->model->shape[0];
    hello[AUGPITN_HELLO_SHAPE_LOW] = self->model->shape[1];
    hello[AUGPITN_HELLO_ABILITIES] =
        (self->link->load != NULL && self->link->store != NULL ? AUGPITN_ABILITY_LOADING : 0) |
        (self->link->sensor != NULL ? AUGPITN_ABILITY_SENSOR : 0);
    if (file != NULL) {
        hello[AUGPITN_HELLO_IDENTITY_HIGH] = file[AUGPITN_FIELD_IDENTITY_HIGH];
        hello[AUGPITN_HELLO_IDENTITY_LOW] = file[AUGPITN_FIELD_IDENTITY_LOW];
        hello[AUGPITN_HELLO_CHECKSUM] = augpitn_file_checksum(file);
        hello[AUGPITN_HELLO_TARGETS] = file[AUGPITN_FIELD_TARGETS];
        hello[AUGPITN_HELLO_RATE_MILLIHZ] = file[AUGPITN_FIELD_RATE_MILLIHZ];
    }
}

static void on_close(const void *context)
{
    const device *self = context;
    give_back(self->link, self->model);
}

static uint32_t ticks(const device *self)
{
    return self->port->ticks != NULL ? self->port->ticks() : 0;
}

/* A word of SAMPLES or BEAT. */
static int push(const device *self, const uint32_t *file, const augpitn_request *request,
                uint32_t word, uint32_t *reply)
{
    const augpitn_model *model = self->model;
    const bool is_sample = request->kind == AUGPITN_MESSAGE_SAMPLES;
    int32_t *values = model->state->input.values;
    augpitn_result *result = &self->link->measurement.result;

    if (is_sample ? file[AUGPITN_FIELD_RATE_MILLIHZ] == 0
                  : request->count != 1 + file[AUGPITN_FIELD_VALUES]) {
        return AUGPITN_REFUSE;
    }
    if (!is_sample && request->index > 1) {
        values[request->index - 2] = (int32_t)word;
    }
    if (is_sample ? request->index == 0 : request->index != request->count) {
        return 0;
    }
    self->link->measurement.has_result = false;
    const uint32_t started = ticks(self);
    if (!is_sample) {
        augpitn_push_beat(model, values, (uint16_t)request->subject, result);
    } else if (!augpitn_push_sample(model, (int32_t)word, result)) {
        return 0;
    }
    const uint32_t taken = ticks(self) - started;
    if (!is_sample) {
        augpitn_detector_reset(&model->state->input.detector);
    }
    return augpitn_link_report(model, result, taken, reply);
}

static int take_cuff(const device *self, const augpitn_request *request, uint32_t word,
                     uint32_t *reply)
{
    augpitn_link *link = self->link;

    if (request->count != 3) {
        return AUGPITN_REFUSE;
    }
    if (request->index != 0) {
        link->cuff[request->index - 1] = (int32_t)word;
    }
    if (request->index != 3) {
        return 0;
    }
    reply[0] = augpitn_calibrate(self->model, link->cuff);
    reply[1] = reply[0] == AUGPITN_CUFF_ACCEPTED && !link->borrowed && link->store != NULL &&
               augpitn_store_calibration(link->store) == AUGPITN_STATUS_OK;
    return 2;
}

static int tell_reading(const augpitn_model *model, uint32_t *reply)
{
    augpitn_display display;
    reply[0] = augpitn_reading(model, &display);
    memcpy(reply + 1, &display, sizeof display);
    return 1 + sizeof display / sizeof *reply;
}

static int on_word(const void *context, const augpitn_request *request, uint32_t word,
                   uint32_t *reply)
{
    const device *self = context;
    const augpitn_model *model = self->model;
    const uint32_t *file = augpitn_file(model);
    augpitn_link *link = self->link;

    switch (request->kind) {
    case AUGPITN_MESSAGE_GAP:
        link->measurement.has_result = false;
        augpitn_gap(model);
        return request->count == 0 ? 0 : AUGPITN_REFUSE;
    case AUGPITN_MESSAGE_BORROW:
        borrow(link, model);
        return request->count == 0 ? 0 : AUGPITN_REFUSE;
    case AUGPITN_MESSAGE_READING:
        return request->count == 0 ? tell_reading(model, reply) : AUGPITN_REFUSE;
    case AUGPITN_MESSAGE_START:
        return request->index == 0 ? 0 : augpitn_link_start(link, model, word != 0, reply);
    case AUGPITN_MESSAGE_TAKE:
        return request->index == 0 ? 0 : augpitn_link_next_event(link, model, reply);
    case AUGPITN_MESSAGE_LOAD:
        if (link->load == NULL || link->store == NULL) {
            return AUGPITN_REFUSE;
        }
        if (request->index == 0) {
            give_back(link, model);
        }
        return link->load(link->store, request, word, reply);
    default:
        break;
    }
    if (file == NULL) {
        return AUGPITN_REFUSE;
    }
    switch (request->kind) {
    case AUGPITN_MESSAGE_SAMPLES:
    case AUGPITN_MESSAGE_BEAT:
        return push(self, file, request, word, reply);
    case AUGPITN_MESSAGE_CUFF:
        return take_cuff(self, request, word, reply);
    default:
        return augpitn_network_take(model->network, augpitn_section(file, AUGPITN_FIELD_NETWORK),
                                    request, word, reply);
    }
}

void augpitn_link_poll(augpitn_link *link, const augpitn_port *port, const augpitn_model *model)
{
    static const augpitn_service service = {on_open, on_word, on_close};
    const device self = {link, port, model};
    augpitn_session_poll(&link->session, port, &service, &self);
}
