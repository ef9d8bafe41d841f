"""Analog Devices' MAX30009, by revision 2 of its data sheet: for the driver and the emulator."""

from enum import IntEnum

IDENTITY = 0x42
FIFO_DEPTH = 256
SAMPLE_BITS = 20
IN_PHASE_TAG = 1
BANDGAP_SETTLING_MS = 200
GAINS = (1, 2, 5, 10)
CURRENTS_UA = (
    *(0.016, 0.032, 0.08, 0.16),
    *(0.32, 0.64, 1.6, 3.2),
    *(6.4, 12.8, 32, 64),
    *(128, 256, 640, 1280),
)
"""RMS. A current's place is its step: four times BIOZ_IDRV_RGE, plus BIOZ_VDRV_MAG."""
LOWEST_HZ_FOR_UA = {128: 512, 256: 2048, 640: 8192, 1280: 16384}
"""The maker's limits for a patient's safety. Smaller currents are allowed at any frequency."""

# What the driver supports. Below 1 kHz, the inputs need capacitors outside the chip.
LOWEST_STIMULUS_HZ, HIGHEST_STIMULUS_HZ = 1000, 250_000
LOWEST_RATE_HZ, HIGHEST_RATE_HZ = 16, 2000


class Register(IntEnum):
    STATUS_1 = 0x00
    STATUS_2 = 0x01
    FIFO_COUNTER_1 = 0x0A
    FIFO_COUNTER_2 = 0x0B
    FIFO_DATA = 0x0C
    FIFO_1 = 0x0D
    FIFO_2 = 0x0E
    SYSTEM = 0x11
    PLL_1 = 0x17
    PLL_2 = 0x18
    PLL_3 = 0x19
    PLL_4 = 0x1A
    BIOZ_1 = 0x20
    BIOZ_3 = 0x22
    BIOZ_4 = 0x23
    BIOZ_5 = 0x24
    BIOZ_6 = 0x25
    BIOZ_7 = 0x28
    MUX_1 = 0x41
    MUX_3 = 0x43
    LEADS = 0x50
    LEADS_THRESHOLD = 0x51
    LEAD_BIAS = 0x58
    INTERRUPT_ENABLE_1 = 0x80
    PART_ID = 0xFF


class Bits(IntEnum):
    """Masks, under the data sheet's names where it has one."""

    READ = 0x80  # in the command, which is a transfer's second byte
    A_FULL = 0x80  # STATUS_1 and INTERRUPT_ENABLE_1
    FREQ_UNLOCK = 0x10
    FREQ_LOCK = 0x08
    PHASE_LOCK = 0x02
    PWR_RDY = 0x01
    DRV_OOR = 0x10  # STATUS_2
    DC_LOFF = 0x0F
    FIFO_COUNT_MSB = 0x80  # FIFO_COUNTER_1
    OVF_COUNTER = 0x7F
    FLUSH_FIFO = 0x10  # FIFO_2
    FIFO_RO = 0x02
    DISABLE_I2C = 0x40  # SYSTEM
    SHDN = 0x02
    RESET = 0x01
    NDIV = 0x20  # PLL_1
    PLL_EN = 0x01
    PLL_LOCK_WNDW = 0x01  # PLL_3
    CLK_FREQ_SEL = 0x20  # PLL_4
    BG_EN = 0x04  # BIOZ_1
    Q_EN = 0x02
    I_EN = 0x01
    FAST_START_EN = 0x01  # BIOZ_4
    EXT_CAP = 0x80  # BIOZ_6
    DC_RESTORE = 0x40
    INA_CHOP_EN = 0x02  # BIOZ_7
    CH_FSEL = 0x01
    MUX_EN = 0x02  # MUX_1
    EN_LOFF_DET = 0x40  # LEADS
    EN_DRV_OOR = 0x10


def lowest_safe_hz(current_ua: float) -> int:
    return next((hz for ua, hz in LOWEST_HZ_FOR_UA.items() if ua == current_ua), 0)


def registers_header() -> dict[str, str]:
    constants = {
        **Register.__members__,
        **Bits.__members__,
        **{f"{round(1000 * ua)}_na": step for step, ua in enumerate(CURRENTS_UA) if ua % 1},
        **{f"{ua}_ua": step for step, ua in enumerate(CURRENTS_UA) if not ua % 1},
        **{f"gain_{gain}": step for step, gain in enumerate(GAINS)},
        **{f"lowest_hz_for_{ua}_ua": hz for ua, hz in LOWEST_HZ_FOR_UA.items()},
        "identity": IDENTITY,
        "fifo_depth": FIFO_DEPTH,
        "sample_bits": SAMPLE_BITS,
        "in_phase_tag": IN_PHASE_TAG,
        "bandgap_settling_ms": BANDGAP_SETTLING_MS,
        "lowest_stimulus_hz": LOWEST_STIMULUS_HZ,
        "highest_stimulus_hz": HIGHEST_STIMULUS_HZ,
        "lowest_rate_hz": LOWEST_RATE_HZ,
        "highest_rate_hz": HIGHEST_RATE_HZ,
    }
    named = {f"max30009_{name}": int(value) for name, value in constants.items()}
    # Imported here, since listing the boards reads this module and must start quickly.
    from augpitn.toolchain.c_source import constants_header

    return constants_header("augpitn_max30009_registers", **named)
