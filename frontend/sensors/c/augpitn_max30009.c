#include "augpitn_max30009.h"

#define CHIP(name) AUGPITN_MAX30009_##name

enum { CLOCK_STEP_MS = 10, LOCK_ATTEMPTS = 5, COMMAND_BYTES = 2, WORD_BYTES = 3, BURST_WORDS = 32 };
enum { HIGH_PASS_200_HZ = 1 << 4, BANDWIDTH_MEDIUM_HIGH = 2, SENSE_ON_EL2B_EL3B = 0xa0 };
enum { LEAD_OFF_5_NA = 1, LEAD_OFF_AT_455_MV = 8, BIAS_BOTH_BY_100_MOHM = 7 };

/* The PLL's frequency is held in units of 1.024 Hz. Then a rate in millihertz is a shift away from
 * it, and both reference clocks, of 32.0 and 32.768 kHz, are whole numbers. */
#define PLL_LOWEST 13671875u       /* 14 MHz */
#define PLL_FOR_NDIV_1024 16000000 /* 16.384 MHz, from which the ADC's clock allows it */
#define REFERENCE_32000 31250u
#define REFERENCE_32768 32000u
#define UNIT_SHIFT 10

typedef struct {
    uint8_t address, value;
} setting;

typedef struct {
    uint32_t reference, multiplier;
    /* The powers of two that divide the PLL for the samples, the ADC's clock and the stimulus. */
    uint32_t rate_shift, adc_shift, stimulus_shift;
    uint32_t rate_millihz;
} clock_plan;

static void fail(augpitn_max30009 *chip, uint8_t status)
{
    if (chip->status == AUGPITN_SENSOR_OK) {
        chip->status = status;
    }
}

static void exchange(augpitn_max30009 *chip, uint8_t *bytes, uint32_t count)
{
    if (chip->config->exchange(chip->config->context, bytes, count) != 0) {
        fail(chip, AUGPITN_SENSOR_BUS);
    }
}

static uint32_t get(augpitn_max30009 *chip, uint8_t address)
{
    uint8_t bytes[] = {address, CHIP(READ), 0};
    exchange(chip, bytes, sizeof bytes);
    return bytes[COMMAND_BYTES];
}

static void put(augpitn_max30009 *chip, uint8_t address, uint8_t value)
{
    uint8_t bytes[] = {address, 0, value};
    exchange(chip, bytes, sizeof bytes);
}

/* Write and read back, unless something has already gone wrong. */
static void set(augpitn_max30009 *chip, uint8_t address, uint32_t value)
{
    if (chip->status == AUGPITN_SENSOR_OK) {
        put(chip, address, (uint8_t)value);
        if (get(chip, address) != value) {
            fail(chip, AUGPITN_SENSOR_FAULT);
        }
    }
}

static uint32_t now_ms(const augpitn_max30009 *chip)
{
    return chip->config->milliseconds(chip->config->context);
}

static void wait_ms(const augpitn_max30009 *chip, uint32_t milliseconds)
{
    const uint32_t start = now_ms(chip);
    while (chip->status == AUGPITN_SENSOR_OK &&
           now_ms(chip) - start < milliseconds + CLOCK_STEP_MS) {
    }
}

static void check_identity(augpitn_max30009 *chip)
{
    if (get(chip, CHIP(PART_ID)) != CHIP(IDENTITY)) {
        fail(chip, AUGPITN_SENSOR_MISSING);
    }
}

/* The stimulus goes first. Every write is tried, and the last would end it too. */
static void shut_down(augpitn_max30009 *chip)
{
    chip->rate_millihz = 0;
    put(chip, CHIP(BIOZ_1), 0);
    put(chip, CHIP(MUX_1), 0);
    put(chip, CHIP(PLL_1), 0);
    put(chip, CHIP(SYSTEM), CHIP(DISABLE_I2C) | CHIP(SHDN));
}

static int finish(augpitn_max30009 *chip)
{
    if (chip->status != AUGPITN_SENSOR_OK) {
        shut_down(chip);
    }
    return chip->status;
}

static bool is_safe(const augpitn_max30009_config *config)
{
    static const uint16_t lowest_hz[] = {CHIP(LOWEST_HZ_FOR_128_UA), CHIP(LOWEST_HZ_FOR_256_UA),
                                         CHIP(LOWEST_HZ_FOR_640_UA), CHIP(LOWEST_HZ_FOR_1280_UA)};
    const uint32_t hz = config->stimulus_hz, current = config->current;
    return hz >= CHIP(LOWEST_STIMULUS_HZ) && hz <= CHIP(HIGHEST_STIMULUS_HZ) &&
           config->gain <= CHIP(GAIN_10) && current <= CHIP(1280_UA) &&
           (current < CHIP(128_UA) || hz >= lowest_hz[current - CHIP(128_UA)]);
}

static uint32_t distance_to_multiple(uint32_t value, uint32_t step)
{
    const uint32_t over = value % step;
    return over < step - over ? over : step - over;
}

static void plan_clocks(clock_plan *plan, uint32_t rate_millihz, uint32_t stimulus_hz)
{
    uint32_t shift = 0, pll = rate_millihz;
    for (; pll < PLL_LOWEST; pll <<= 1) {
        shift++;
    }
    const bool faster =
        distance_to_multiple(pll, REFERENCE_32768) < distance_to_multiple(pll, REFERENCE_32000);
    plan->reference = faster ? REFERENCE_32768 : REFERENCE_32000;
    plan->multiplier = (pll + plan->reference / 2) / plan->reference;
    pll = plan->multiplier * plan->reference;
    plan->rate_millihz = ((pll >> (shift - 1)) + 1) / 2;
    plan->rate_shift = shift += UNIT_SHIFT;
    plan->adc_shift = pll < PLL_FOR_NDIV_1024 ? 9 : 10;

    /* A sample must span a whole number of the stimulus's cycles. */
    const uint32_t pll_hz = plan->multiplier * (faster ? 32768 : 32000);
    while (pll_hz >> shift < stimulus_hz) {
        shift--;
    }
    plan->stimulus_shift = shift;
}

/* In the data sheet's order. With any other, the registers may stop answering. */
static void soft_reset(augpitn_max30009 *chip)
{
    set(chip, CHIP(BIOZ_1), CHIP(BG_EN));
    set(chip, CHIP(SYSTEM), CHIP(DISABLE_I2C));
    set(chip, CHIP(PLL_4), 0);
    set(chip, CHIP(PLL_1), 0);
    wait_ms(chip, 1);
    if (chip->status == AUGPITN_SENSOR_OK) {
        put(chip, CHIP(SYSTEM), CHIP(RESET));
    }
    wait_ms(chip, 1);
}

/* Returns the value of BIOZ_1, which holds two of the dividers. */
static uint32_t start_clocks(augpitn_max30009 *chip, const clock_plan *plan)
{
    const uint32_t stimulus = plan->stimulus_shift, adc = plan->adc_shift;
    const uint32_t dac = stimulus < 8 ? stimulus : 8, mdiv = plan->multiplier - 1;
    const uint32_t bioz = (dac - 5) << 6 | (plan->rate_shift - adc - 3) << 3 | CHIP(BG_EN);

    set(chip, CHIP(BIOZ_1), bioz);
    /* Neither amplifier may chop at the stimulus's frequency. */
    set(chip, CHIP(BIOZ_7),
        (stimulus == adc + 1 ? 0 : CHIP(INA_CHOP_EN)) | (stimulus == adc + 3 ? CHIP(CH_FSEL) : 0));
    set(chip, CHIP(PLL_4), plan->reference == REFERENCE_32768 ? CHIP(CLK_FREQ_SEL) : 0);
    set(chip, CHIP(PLL_2), mdiv & 0xff);
    wait_ms(chip, CHIP(BANDGAP_SETTLING_MS));
    set(chip, CHIP(PLL_1),
        mdiv >> 8 << 6 | (adc - 9) * CHIP(NDIV) | (stimulus - dac) << 1 | CHIP(PLL_EN));

    const uint32_t locked = CHIP(FREQ_LOCK) | CHIP(PHASE_LOCK);
    for (int attempt = 0; attempt < LOCK_ATTEMPTS; attempt++) {
        wait_ms(chip, 1);
        if ((get(chip, CHIP(STATUS_1)) & (locked | CHIP(FREQ_UNLOCK))) == locked) {
            return bioz;
        }
    }
    fail(chip, AUGPITN_SENSOR_NO_LOCK);
    return bioz;
}

static void configure(augpitn_max30009 *chip)
{
    static const setting settings[] = {
        {CHIP(SYSTEM), CHIP(DISABLE_I2C)},
        /* A full FIFO loses its oldest samples, so the gap lies before all that it holds. */
        {CHIP(FIFO_2), CHIP(FIFO_RO)},
        {CHIP(INTERRUPT_ENABLE_1), CHIP(A_FULL)},
        {CHIP(PLL_3), CHIP(PLL_LOCK_WNDW)},
        {CHIP(BIOZ_4), CHIP(FAST_START_EN)},
        {CHIP(MUX_3), SENSE_ON_EL2B_EL3B},
        {CHIP(LEADS), CHIP(EN_LOFF_DET) | CHIP(EN_DRV_OOR) | LEAD_OFF_5_NA},
        {CHIP(LEADS_THRESHOLD), LEAD_OFF_AT_455_MV},
        {CHIP(LEAD_BIAS), BIAS_BOTH_BY_100_MOHM},
    };
    for (uint32_t i = 0; i < sizeof settings / sizeof *settings; i++) {
        set(chip, settings[i].address, settings[i].value);
    }
}

int augpitn_max30009_start(void *context, uint32_t *rate_millihz)
{
    augpitn_max30009 *chip = context;
    const augpitn_max30009_config *config = chip->config;
    const uint32_t wanted = *rate_millihz != 0 ? *rate_millihz : config->rate_millihz;
    const uint32_t range = config->current / 4u, magnitude = config->current % 4u;
    clock_plan plan;

    augpitn_max30009_stop(chip);
    check_identity(chip);
    if (!is_safe(config)) {
        fail(chip, AUGPITN_SENSOR_UNSAFE);
    }
    if (wanted < 1000 * CHIP(LOWEST_RATE_HZ) || wanted > 1000 * CHIP(HIGHEST_RATE_HZ)) {
        fail(chip, AUGPITN_SENSOR_BAD_RATE);
    }
    if (chip->status != AUGPITN_SENSOR_OK) {
        return chip->status;
    }
    plan_clocks(&plan, wanted, config->stimulus_hz);
    soft_reset(chip);
    configure(chip);
    const uint32_t bioz = start_clocks(chip, &plan);

    /* The current follows the frequency, by which the chip limits it too. */
    set(chip, CHIP(BIOZ_3), magnitude << 4 | range << 2);
    set(chip, CHIP(BIOZ_5), HIGH_PASS_200_HZ | config->gain);
    set(chip, CHIP(BIOZ_6), CHIP(EXT_CAP) | CHIP(DC_RESTORE) | range << 2 | BANDWIDTH_MEDIUM_HIGH);
    set(chip, CHIP(MUX_1), CHIP(MUX_EN));
    set(chip, CHIP(BIOZ_1), bioz | CHIP(I_EN));

    *rate_millihz = chip->rate_millihz = plan.rate_millihz;
    chip->taken_ms = now_ms(chip);
    chip->left = chip->suspect = 0;
    return finish(chip);
}

int augpitn_max30009_stop(void *context)
{
    augpitn_max30009 *chip = context;
    chip->status = AUGPITN_SENSOR_OK;
    shut_down(chip);
    return chip->status;
}

/* The chip counts lost samples only up to 127. Beyond that, the time that has passed tells. */
static uint32_t count_lost(const augpitn_max30009 *chip, uint32_t counted, uint32_t elapsed_ms)
{
    if (counted < CHIP(OVF_COUNTER)) {
        return counted;
    }
    const uint32_t rate = chip->rate_millihz;
    const uint32_t thousandths = elapsed_ms / 1000 * rate + elapsed_ms % 1000 * rate / 1000;
    const uint32_t offered = chip->left + (thousandths + 500) / 1000;
    return offered > CHIP(FIFO_DEPTH) + counted ? offered - CHIP(FIFO_DEPTH) : counted;
}

static void read_fifo(augpitn_max30009 *chip, int32_t *samples, uint32_t count)
{
    const int32_t sign = INT32_C(1) << (CHIP(SAMPLE_BITS) - 1);
    while (count != 0) {
        uint8_t bytes[COMMAND_BYTES + WORD_BYTES * BURST_WORDS] = {0};
        uint32_t burst = count < BURST_WORDS ? count : BURST_WORDS;

        bytes[0] = CHIP(FIFO_DATA);
        bytes[1] = CHIP(READ);
        exchange(chip, bytes, COMMAND_BYTES + WORD_BYTES * burst);
        count -= burst;
        for (const uint8_t *at = bytes + COMMAND_BYTES; burst-- != 0; at += WORD_BYTES) {
            const int32_t word = (int32_t)at[0] << 16 | at[1] << 8 | at[2];
            if (word >> CHIP(SAMPLE_BITS) != CHIP(IN_PHASE_TAG)) {
                fail(chip, AUGPITN_SENSOR_FAULT);
            }
            *samples++ = (word & (sign - 1)) - (word & sign);
        }
    }
}

int augpitn_max30009_take(void *context, int32_t *samples, uint32_t capacity,
                          augpitn_sensor_block *block)
{
    augpitn_max30009 *chip = context;

    block->count = block->lost = 0;
    block->lead_off = false;
    if (chip->rate_millihz == 0) {
        return AUGPITN_SENSOR_STOPPED;
    }
    check_identity(chip);
    const uint32_t status = get(chip, CHIP(STATUS_1));
    if (status & (CHIP(PWR_RDY) | CHIP(FREQ_UNLOCK))) {
        fail(chip, status & CHIP(PWR_RDY) ? AUGPITN_SENSOR_FAULT : AUGPITN_SENSOR_NO_LOCK);
    }
    const uint32_t counter = get(chip, CHIP(FIFO_COUNTER_1));
    const uint32_t held = (counter & CHIP(FIFO_COUNT_MSB)) << 1 | get(chip, CHIP(FIFO_COUNTER_2));
    const uint32_t count = held < capacity ? held : capacity;

    /* Only reading a sample clears the count of lost ones, so without one nothing is reported. */
    if (count != 0) {
        const uint32_t now = now_ms(chip);
        read_fifo(chip, samples, count);
        if (get(chip, CHIP(STATUS_2)) & (CHIP(DRV_OOR) | CHIP(DC_LOFF))) {
            chip->suspect = (uint16_t)held;
        }
        if (chip->status == AUGPITN_SENSOR_OK) {
            block->count = count;
            block->lost = count_lost(chip, counter & CHIP(OVF_COUNTER), now - chip->taken_ms);
            block->lead_off = chip->suspect != 0;
        }
        chip->suspect = (uint16_t)(chip->suspect > count ? chip->suspect - count : 0);
        chip->left = (uint16_t)(held - count);
        chip->taken_ms = now;
    }
    return finish(chip);
}
