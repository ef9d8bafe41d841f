/* Measuring for a host. Samples leave the sensor's FIFO only when the host asks for an event, so
 * a slow or lossy link delays them, and loses none until the FIFO is full. */
#include <string.h>

#include "augpitn_link_parts.h"

#define EVENT(kind, value) (AUGPITN_EVENT_##kind | (uint32_t)(value) << 8)
#define LARGEST_VALUE 0xffffffu
#define CAPACITY (2 * AUGPITN_SAMPLES_PER_EVENT)

void augpitn_link_stop(augpitn_link *link)
{
    if (link->measurement.running) {
        link->sensor->stop(link->sensor->context);
    }
    memset(&link->measurement, 0, sizeof link->measurement);
}

int augpitn_link_start(augpitn_link *link, const augpitn_model *model, bool estimating,
                       uint32_t *reply)
{
    augpitn_measurement *measurement = &link->measurement;
    const uint32_t *file = augpitn_file(model);
    const uint32_t wanted = estimating && file != NULL ? file[AUGPITN_FIELD_RATE_MILLIHZ] : 0;

    if (link->sensor == NULL || (estimating && wanted == 0)) {
        return AUGPITN_REFUSE;
    }
    augpitn_link_stop(link);
    augpitn_gap(model);
    measurement->rate_millihz = wanted;
    measurement->estimating = estimating;
    reply[0] = (uint32_t)link->sensor->start(link->sensor->context, &measurement->rate_millihz);
    reply[1] = measurement->rate_millihz;
    measurement->running = reply[0] == AUGPITN_SENSOR_OK && reply[1] != 0;
    return 2;
}

/* For samples that the model does not get. */
static void pass_time(const augpitn_measurement *measurement, const augpitn_model *model,
                      uint32_t count)
{
    augpitn_recent_count(&model->state->recent, count, measurement->rate_millihz);
}

/* The samples up to the end of the next beat, if that comes before the event is full. */
static int samples_event(augpitn_measurement *measurement, const augpitn_model *model,
                         uint32_t *reply)
{
    const int32_t *first = measurement->samples + measurement->sent, *next = first;
    const uint32_t left = measurement->block.count - measurement->sent;
    const int32_t *end =
        first + (left < AUGPITN_SAMPLES_PER_EVENT ? left : AUGPITN_SAMPLES_PER_EVENT);

    if (measurement->estimating) {
        measurement->has_result = augpitn_push_samples(model, &next, end, &measurement->result);
        end = next;
    } else {
        pass_time(measurement, model, (uint32_t)(end - first));
    }
    const int count = (int)(end - first);
    measurement->sent += (uint32_t)count;
    reply[0] = EVENT(SAMPLES, count);
    memcpy(reply + 1, first, 4 * (size_t)count);
    return 1 + count;
}

int augpitn_link_next_event(augpitn_link *link, const augpitn_model *model, uint32_t *reply)
{
    augpitn_measurement *measurement = &link->measurement;
    augpitn_sensor_block *block = &measurement->block;

    if (measurement->has_result) {
        measurement->has_result = false;
        reply[0] = EVENT(BEAT, 0);
        return 1 + augpitn_link_report(model, &measurement->result, 0, reply + 1);
    }
    if (!measurement->running) {
        return 0;
    }
    if (measurement->sent == block->count && block->lost == 0) {
        measurement->sent = 0;
        const int status =
            link->sensor->take(link->sensor->context, measurement->samples, CAPACITY, block);
        if (status != AUGPITN_SENSOR_OK) {
            augpitn_link_stop(link);
            reply[0] = EVENT(FAILED, status);
            return 1;
        }
    }
    if (block->lost != 0) {
        const uint32_t lost = block->lost < LARGEST_VALUE ? block->lost : LARGEST_VALUE;
        block->lost -= lost;
        augpitn_gap(model);
        pass_time(measurement, model, lost);
        reply[0] = EVENT(LOST, lost);
        return 1;
    }
    if (block->count != 0 && block->lead_off) {
        measurement->sent = block->count;
        augpitn_gap(model);
        pass_time(measurement, model, block->count);
        reply[0] = EVENT(LEAD_OFF, block->count);
        return 1;
    }
    return block->count != 0 ? samples_event(measurement, model, reply) : 0;
}
