// Runs a UF2 file in rp2040js, with UART0 on a loopback port that it prints.
// The package has no boot ROM, so this does the ROM's part: load the second stage and start it.
const fs = require("fs");
const net = require("net");
const { Simulator } = require("rp2040js");
const { attachFlash, attachSensor } = require("./pico_parts.js");

const FLASH = 0x10000000;
const SECOND_STAGE = 0x20041f00;
const { rp2040, clock } = new Simulator();
rp2040.logger = { debug() {}, info() {}, warn() {}, error: (_, text) => console.error(text) };

const uf2 = fs.readFileSync(process.argv[2]);
for (let block = 0; block < uf2.length; block += 512) {
  const [address, length] = [uf2.readUInt32LE(block + 12), uf2.readUInt32LE(block + 16)];
  rp2040.flash.set(uf2.subarray(block + 32, block + 32 + length), address - FLASH);
}
rp2040.flash.subarray(0, 256).forEach((byte, i) => rp2040.writeUint8(SECOND_STAGE + i, byte));
rp2040.core.SP = SECOND_STAGE;
rp2040.core.PC = SECOND_STAGE;

const checkFetch = attachFlash(rp2040);

function runUntilAsleep() {
  do {
    checkFetch();
    clock.tick(8 * rp2040.core.executeInstruction());
  } while (!rp2040.core.waiting);
}

runUntilAsleep();
if (process.argv[3] === "sensor") attachSensor(rp2040, clock);
const [uart] = rp2040.uart;
const server = net.createServer({ noDelay: true }, (host) => {
  const sent = [];
  uart.onByte = (byte) => sent.push(byte);
  host.on("data", (bytes) => {
    for (const byte of bytes) {
      uart.feedByte(byte);
      runUntilAsleep();
    }
    host.write(Buffer.from(sent.splice(0)));
  });
});
server.listen(0, "127.0.0.1", () => {
  console.log(JSON.stringify({ port: server.address().port, baud: uart.baudRate, hz: rp2040.clkSys }));
});
