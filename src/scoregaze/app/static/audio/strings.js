// The sound of a struck piano string, computed from its physics.

const RINGS_SEC = { low: 7, high: 1.2 };
const HIGHEST_PARTIAL_HZ = 9000;
const MOST_PARTIALS = 36;
const HAMMER_PLACE = 0.118; // along the string: partials with a node there are weak
const UNISON_DETUNING = 0.0007; // between the strings of one key, which makes the tone breathe
const AFTERSOUND = 0.3;
const INAUDIBLE = 2e-4;

/** @param {number} pitch */
export const hertz = (pitch) => 440 * 2 ** ((pitch - 69) / 12);

/** One hard blow, in samples. Softer ones are this, filtered. @param {number} pitch @param {number} rate samples a second */
export function struckString(pitch, rate) {
  const height = Math.min(Math.max((pitch - 21) / 87, 0), 1);
  const ringSec = RINGS_SEC.low * (RINGS_SEC.high / RINGS_SEC.low) ** (height * height);
  const samples = new Float32Array(Math.round(ringSec * rate));
  const stiffness = 1.3e-4 * 2 ** (Math.max(pitch - 45, 0) / 9.5); // stretches the partials apart
  let energy = 0;
  for (let partial = 1; partial <= MOST_PARTIALS; partial++) {
    const frequency = hertz(pitch) * partial * Math.sqrt((1 + stiffness * partial ** 2) / (1 + stiffness));
    if (partial > 1 && frequency > HIGHEST_PARTIAL_HZ) break;
    const radiated = frequency ** 2 / (frequency ** 2 + 110 ** 2) / (1 + (frequency / 2400) ** 2); // by the soundboard
    const level = ((0.08 + Math.abs(Math.sin(Math.PI * partial * HAMMER_PLACE))) * radiated) / partial ** 1.3;
    const loss = 0.9 + frequency / 420 + (frequency / 1700) ** 2;
    // The prompt sound dies quickly, and leaves the slower aftersound of strings that are out of step.
    ring(samples, frequency / rate, level * (1 - AFTERSOUND), (1.5 * loss) / rate);
    ring(samples, (frequency * (1 + UNISON_DETUNING)) / rate, level * AFTERSOUND, (0.36 * loss) / rate);
    energy += level ** 2;
  }
  const [gain, attack, fade] = [0.3 / Math.sqrt(energy), 0.003 * rate, 0.3 * samples.length];
  let [knock, noise] = [0, pitch + 1];
  for (let at = 0; at < samples.length; at++) {
    let sample = samples[at] * gain;
    if (at < 0.08 * rate) {
      noise = (noise * 16807) % 2147483647;
      knock += 0.06 * (noise / 2 ** 30 - 1 - knock);
      sample += (0.25 + 0.5 * height) * knock * Math.exp(-at / (0.014 * rate));
    }
    samples[at] = sample * Math.min(at / attack, 1, (samples.length - at) / fade);
  }
  return samples;
}

/** Adds a dying sine, by recurrence. @param {Float32Array} samples @param {number} cycles a sample @param {number} level @param {number} loss a sample */
function ring(samples, cycles, level, loss) {
  const [turn, keep] = [2 * Math.PI * cycles, Math.exp(-loss)];
  const [a, b] = [2 * keep * Math.cos(turn), keep * keep];
  const length = Math.min(samples.length, Math.log(level / INAUDIBLE) / loss);
  let before = 0;
  let now = level * Math.sin(turn);
  for (let at = 0; at < length; at++) {
    samples[at] += now;
    const next = a * now - b * before;
    before = now;
    now = next;
  }
}
