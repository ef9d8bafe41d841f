#ifndef GPIO_H
#define GPIO_H

#define GPIO_OUTSET(port) REGISTER(0x50000508 + 0x300 * (port))
#define GPIO_OUTCLR(port) REGISTER(0x5000050c + 0x300 * (port))
#define GPIO_PIN_CNF(port, pin) REGISTER(0x50000700 + 0x300 * (port) + 4 * (pin))

enum { PIN_OUTPUT_AND_INPUT = 1, PIN_OUTPUT = 3 };
enum { PIN_INPUT_PULLED_DOWN = 1 << 2, PIN_INPUT_PULLED_UP = 3 << 2 };

#endif
