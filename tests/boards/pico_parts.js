// What the Pico has around its RP2040, and rp2040js does not: the serial flash, and a sensor.
const fs = require("fs");

const FLASH = 0x10000000;
const SSI = { peripheral: 0x18000, frames: 0x00, enable: 0x08, data: 0x60 };
const QSPI = { peripheral: 0x40018, select: 0x0c, low: 0x200 };
const [PAGE_PROGRAM, READ_STATUS, WRITE_ENABLE, SECTOR_ERASE] = [0x02, 0x05, 0x06, 0x20];
const SENSOR_SELECT_PIN = 17;
const [FIFO_DATA, READ] = [0x0c, 0x80];

// Returns a function that throws if the core is fetching from flash that cannot answer.
function attachFlash(rp2040) {
  const ssi = rp2040.peripherals[SSI.peripheral];
  const writeSsi = ssi.writeUint32.bind(ssi);
  const bytewise = () => ssi.readUint32(SSI.frames) === 7 << 16;
  let [command, writable, busyPolls] = [null, false, 0];

  ssi.writeUint32 = (offset, value) => {
    if (offset === SSI.frames && ssi.readUint32(SSI.enable)) throw Error("the SSI is enabled");
    if (offset !== SSI.data) return writeSsi(offset, value);
    if (!bytewise() || !command) throw Error("a byte that the flash would not see");
    command.push(value);
    ssi.dr0 = command[0] === READ_STATUS && command.length > 1 && busyPolls ? 1 : 0;
  };

  function carryOut([opcode, high, middle, low, ...data]) {
    const address = (high << 16) | (middle << 8) | low;
    if (opcode === READ_STATUS) return (busyPolls = Math.max(busyPolls - 1, 0));
    if (busyPolls) throw Error("the flash is busy");
    if (opcode === SECTOR_ERASE && writable) {
      rp2040.flash.fill(0xff, address & ~0xfff, (address | 0xfff) + 1);
    } else if (opcode === PAGE_PROGRAM && writable) {
      data.forEach((byte, i) => (rp2040.flash[(address & ~0xff) | ((address + i) & 0xff)] &= byte));
    }
    writable = opcode === WRITE_ENABLE;
    busyPolls = writable ? 0 : 3;
  }

  rp2040.peripherals[QSPI.peripheral] = {
    readUint32: () => 0,
    writeUint32Atomic(offset, value) {
      if (offset !== QSPI.select) return;
      if (command) carryOut(command);
      command = value === QSPI.low ? [] : null;
    },
  };
  return () => {
    if ((busyPolls || ssi.crtlr0 === 7 << 16) && rp2040.core.PC >> 28 === FLASH >> 28) {
      throw Error("a fetch from flash that is not readable");
    }
  };
}

// The sensor is at the other end of the standard input and output, and takes whole transfers.
function attachSensor(rp2040, clock) {
  const [spi] = rp2040.spi;
  const select = rp2040.gpio[SENSOR_SELECT_PIN];
  let [sent, replies] = [[], []];

  function exchange(bytes) {
    fs.writeSync(1, `${clock.nanos / 1e6} ${Buffer.from(bytes).toString("hex")}\n`);
    const line = Buffer.alloc(2 * bytes.length + 1);
    for (let count = 0; count < line.length; ) count += fs.readSync(0, line, count, line.length - count);
    return [...Buffer.from(line.toString().trim(), "hex")].slice(2);
  }

  select.addListener(() => ([sent, replies] = [[], []]));
  spi.onTransmit = (byte) => {
    if (select.outputValue || spi.spiMode || spi.dataBits !== 8) throw Error("a wrong SPI frame");
    const [address, command] = sent;
    if (sent.push(byte) > 2 && !replies.length) {
      const word = command === READ && address === FIFO_DATA;
      replies = exchange([address, command, ...(word ? [0, 0, 0] : [byte])]);
    }
    spi.completeTransmit(replies.shift() ?? 0);
  };
}

module.exports = { attachFlash, attachSensor };
