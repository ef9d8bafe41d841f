/* Stands in for main.c, and lets a test call a board's ports through its UART. */
#include "chip.h"
#include "ports_calls.h"

#define AIRCR REGISTER(0xe000ed0c)
#define REQUEST_RESET 0x05fa0004

static int32_t buffer[256];

static void receive(void *target, uint32_t count)
{
    for (uint8_t *bytes = target; count != 0;) {
        const int byte = chip_read();
        if (byte < 0) {
            chip_sleep(1000);
        } else {
            *bytes++ = (uint8_t)byte;
            count--;
        }
    }
}

static void reply(int32_t word)
{
    chip_write((const uint8_t *)&word, sizeof word);
}

static void take(uint32_t capacity)
{
    augpitn_sensor_block block;
    reply(chip_sensor->take(chip_sensor->context, buffer, capacity, &block));
    reply((int32_t)block.count);
    reply((int32_t)block.lost);
    reply(block.lead_off);
    chip_write((const uint8_t *)buffer, sizeof *buffer * block.count);
}

void report_fault(uint32_t address)
{
    reply((int32_t)address);
    for (;;) {
        chip_sleep(1000);
    }
}

int main(void)
{
    chip_start();
    reply(AUGPITN_CALL_RESET);
    for (;;) {
        uint32_t request[3];
        receive(request, sizeof request);
        uint32_t first = request[1], second = request[2];
        switch (request[0]) {
        case AUGPITN_CALL_READ:
            chip_write(chip_flash.base + first, second);
            break;
        case AUGPITN_CALL_ERASE:
            reply(chip_flash.erase(chip_flash.context, first));
            break;
        case AUGPITN_CALL_WRITE:
            receive(buffer, second);
            reply(chip_flash.write(chip_flash.context, first, buffer, second));
            break;
        case AUGPITN_CALL_START:
            reply(chip_sensor->start(chip_sensor->context, &first));
            reply((int32_t)first);
            break;
        case AUGPITN_CALL_STOP:
            reply(chip_sensor->stop(chip_sensor->context));
            break;
        case AUGPITN_CALL_TAKE:
            take(first);
            break;
        case AUGPITN_CALL_SLEEP:
            second = chip_milliseconds();
            chip_sleep(first);
            reply((int32_t)(chip_milliseconds() - second));
            break;
        default:
            AIRCR = REQUEST_RESET;
        }
    }
}
