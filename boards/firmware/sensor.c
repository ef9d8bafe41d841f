#include "chip.h"

const augpitn_sensor *const chip_sensor = NULL;
