// Runs before the page does: notes what is sent to the speakers, and stands in for a digital piano.
window.spied = { strings: [], clicks: [], sent: [], media: [], microphones: [], wakeLocks: 0, tappedMs: 0 };

// The open piece's session shows itself when it is given its memory.
Object.defineProperty(window.Object.prototype, "memory", {
  set(value) {
    spied.session = Object.defineProperty(this, "memory", { value });
  },
});

addEventListener("pointerup", (event) => Object.assign(spied, { tappedMs: event.timeStamp }), true);

for (const [kind, list] of [
  [AudioBufferSourceNode, "strings"],
  [OscillatorNode, "clicks"],
]) {
  const { start } = kind.prototype;
  kind.prototype.start = function (at) {
    const { currentTime, baseLatency, outputLatency } = this.context;
    const dueMs = performance.now() + 1000 * Math.max(at - currentTime, 0);
    spied[list].push({ source: this, at, dueMs, deviceMs: 1000 * (baseLatency + outputLatency) });
    start.call(this, at);
  };
}

const { play } = HTMLAudioElement.prototype;
HTMLAudioElement.prototype.play = function () {
  spied.media.push({ audio: this, from: this.currentTime });
  return play.call(this);
};

if (window.MediaDevices) {
  const { getUserMedia } = MediaDevices.prototype;
  MediaDevices.prototype.getUserMedia = async function (wanted) {
    const stream = await getUserMedia.call(this, wanted);
    spied.microphones.push(...stream.getAudioTracks());
    return stream;
  };
}

const measured = new WeakMap();

/** The lowest strong frequency in the samples, as a MIDI pitch. */
function pitchOf(buffer) {
  if (!measured.has(buffer)) {
    const samples = buffer.getChannelData(0).subarray(0, 8192);
    const strengths = Array.from({ length: 109 }, (_, pitch) => {
      const turn = (2 * Math.PI * 440 * 2 ** ((pitch - 69) / 12)) / buffer.sampleRate;
      let [real, imaginary] = [0, 0];
      for (let at = 0; at < samples.length; at += 2) {
        const windowed = samples[at] * Math.sin((Math.PI * at) / samples.length);
        real += windowed * Math.cos(turn * at);
        imaginary += windowed * Math.sin(turn * at);
      }
      return Math.hypot(real, imaginary);
    });
    const strong = 0.25 * Math.max(...strengths);
    measured.set(
      buffer,
      strengths.findIndex((one, pitch) => one > strong && one > strengths[pitch + 1]),
    );
  }
  return measured.get(buffer);
}

spied.notes = () =>
  spied.strings.map(({ source, at }) => [
    at,
    pitchOf(source.buffer) + Math.round(12 * Math.log2(source.playbackRate.value)),
  ]);

const port = (name) => ({ name, state: "connected", send: (message) => spied.sent.push(message) });
const [input, through] = [port("Test piano"), port("Midi Through Port-0")];
const access = {
  inputs: new Map([
    ["through", through],
    ["in", input],
  ]),
  outputs: new Map([
    ["through", through],
    ["out", port("Test piano")],
  ]),
};
navigator.requestMIDIAccess = async () => access;

spied.plug = (isIn) => {
  for (const one of [input, access.outputs.get("out")]) one.state = isIn ? "connected" : "disconnected";
  access.onstatechange?.();
};

/** Plays [seconds, pitch] pairs at once, stamped with their times. */
spied.play = (keys) => {
  for (const [seconds, pitch] of keys) {
    for (const velocity of [70, 0]) input.onmidimessage({ data: [0x90, pitch, velocity], timeStamp: 1000 * seconds });
  }
};

if (navigator.wakeLock) {
  navigator.wakeLock.request = async () => {
    if (spied.needsTap && !navigator.userActivation.isActive) throw new DOMException("", "NotAllowedError");
    spied.wakeLocks++;
    return { release: () => spied.wakeLocks-- };
  };
}
