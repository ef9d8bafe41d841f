/* The board's sensor, as its description sets it. */
#include "chip.h"

#ifdef BOARD_SENSOR_CURRENT
#include "augpitn_max30009.h"

static int exchange(void *context, uint8_t *bytes, uint32_t count)
{
    (void)context;
    return chip_spi_exchange(bytes, count);
}

static uint32_t milliseconds(void *context)
{
    (void)context;
#ifdef BOARD_VIRTUAL
    return chip_played_milliseconds();
#else
    return chip_milliseconds();
#endif
}

static int start(void *context, uint32_t *rate_millihz)
{
#ifdef BOARD_VIRTUAL
    if (*rate_millihz == 0) {
        *rate_millihz = chip_played_rate_millihz();
    }
#endif
    return augpitn_max30009_start(context, rate_millihz);
}

static const augpitn_max30009_config config = {
    .exchange = exchange,
    .milliseconds = milliseconds,
    .rate_millihz = BOARD_SENSOR_RATE_MILLIHZ,
    .stimulus_hz = BOARD_SENSOR_STIMULUS_HZ,
    .current = BOARD_SENSOR_CURRENT,
    .gain = BOARD_SENSOR_GAIN,
};
static augpitn_max30009 max30009 = {.config = &config};
static const augpitn_sensor sensor = {
    .context = &max30009,
    .start = start,
    .stop = augpitn_max30009_stop,
    .take = augpitn_max30009_take,
};
const augpitn_sensor *const chip_sensor = &sensor;

void stop_sensor(void)
{
    augpitn_max30009_stop(&max30009);
}
#else
const augpitn_sensor *const chip_sensor = NULL;
#endif
