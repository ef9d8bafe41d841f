/* The sensor's bus on an nRF52: SPI2, without DMA, in mode 0 at 1 MHz. */
#include "chip.h"
#include "gpio.h"

#ifdef BOARD_SPI
#define SPI_READY REGISTER(0x40023108)
#define SPI_ENABLE REGISTER(0x40023500)
#define SPI_PSELSCK REGISTER(0x40023508)
#define SPI_PSELMOSI REGISTER(0x4002350c)
#define SPI_PSELMISO REGISTER(0x40023510)
#define SPI_RXD REGISTER(0x40023518)
#define SPI_TXD REGISTER(0x4002351c)
#define SPI_FREQUENCY REGISTER(0x40023524)

enum { SPI_ENABLED = 1, SPI_1_MHZ = 0x10000000, SPI_POLLS = 1000 };

void chip_spi_start(void)
{
    GPIO_OUTSET(BOARD_CS_PORT) = 1u << BOARD_CS_PIN;
    GPIO_PIN_CNF(BOARD_CS_PORT, BOARD_CS_PIN) = PIN_OUTPUT;
    /* The peripheral reads its own clock back from the pin. */
    GPIO_PIN_CNF(BOARD_SCK_PORT, BOARD_SCK_PIN) = PIN_OUTPUT_AND_INPUT;
    GPIO_PIN_CNF(BOARD_MOSI_PORT, BOARD_MOSI_PIN) = PIN_OUTPUT;
    GPIO_PIN_CNF(BOARD_MISO_PORT, BOARD_MISO_PIN) = PIN_INPUT_PULLED_DOWN;
    SPI_PSELSCK = 32 * BOARD_SCK_PORT + BOARD_SCK_PIN;
    SPI_PSELMOSI = 32 * BOARD_MOSI_PORT + BOARD_MOSI_PIN;
    SPI_PSELMISO = 32 * BOARD_MISO_PORT + BOARD_MISO_PIN;
    SPI_FREQUENCY = SPI_1_MHZ;
    SPI_ENABLE = SPI_ENABLED;
}

int chip_spi_exchange(uint8_t *bytes, uint32_t count)
{
    uint32_t polls = 0;

    GPIO_OUTCLR(BOARD_CS_PORT) = 1u << BOARD_CS_PIN;
    for (uint32_t i = 0; i < count && polls < SPI_POLLS; i++) {
        SPI_READY = 0;
        SPI_TXD = bytes[i];
        for (polls = 0; !SPI_READY && polls < SPI_POLLS; polls++) {
        }
        bytes[i] = (uint8_t)SPI_RXD;
    }
    GPIO_OUTSET(BOARD_CS_PORT) = 1u << BOARD_CS_PIN;
    return polls == SPI_POLLS;
}
#endif
