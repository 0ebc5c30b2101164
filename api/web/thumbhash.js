// Draws a ThumbHash (https://evanw.github.io/thumbhash/): a picture as a few cosine waves in each of a brightness
// and two colour channels. Transparency is left out, since the card's own background shows once the picture loads.

/** The browser stretches and smooths it, so a few pixels for each wave are enough. */
const SIDE = 16;

/** @param {string} base64 @returns {Uint8ClampedArray<ArrayBuffer>} RGBA, SIDE pixels each way. */
function decode(base64) {
  const bytes = Uint8Array.from(atob(base64), (character) => character.charCodeAt(0));
  let position = 0;
  /** The next bits, lowest first. @param {number} count */
  const bits = (count) => {
    let value = 0;
    for (let bit = 0; bit < count; bit++, position++) value |= ((bytes[position >> 3] >> (position & 7)) & 1) << bit;
    return value;
  };
  const unsigned = (/** @type {number} */ count) => bits(count) / (2 ** count - 1);
  const signed = (/** @type {number} */ count) => 2 * unsigned(count) - 1;

  const [lightMean, yellowMean, redMean, lightScale] = [unsigned(6), signed(6), signed(6), unsigned(5)];
  const [hasAlpha, fewer, yellowScale, redScale] = [bits(1), Math.max(3, bits(3)), unsigned(6), unsigned(6)];
  const more = hasAlpha ? 5 : 7;
  const [across, down] = bits(1) ? [more, fewer] : [fewer, more];
  if (hasAlpha) bits(8);

  /** Reads a channel's waves. @param {number} mean @param {number} scale @param {number} columns @param {number} rows */
  const channel = (mean, scale, columns, rows) => {
    const values = new Float32Array(SIDE * SIDE).fill(mean);
    for (let row = 0; row < rows; row++) {
      for (let column = row ? 0 : 1; column / columns + row / rows < 1 - 1e-9; column++) {
        const [strength, horizontal, vertical] = [2 * scale * signed(4), wave(column), wave(row)];
        for (let at = 0; at < values.length; at++) {
          values[at] += strength * horizontal[at % SIDE] * vertical[Math.floor(at / SIDE)];
        }
      }
    }
    return values;
  };
  const light = channel(lightMean, lightScale, across, down);
  // The format asks for a quarter more colour, to make up for rounding.
  const yellow = channel(yellowMean, 1.25 * yellowScale, 3, 3);
  const red = channel(redMean, 1.25 * redScale, 3, 3);

  const pixels = new Uint8ClampedArray(4 * light.length);
  light.forEach((level, at) => {
    const warm = level + yellow[at] / 3;
    pixels.set([255 * (warm + red[at] / 2), 255 * (warm - red[at] / 2), 255 * (warm - yellow[at]), 255], 4 * at);
  });
  return pixels;
}

/** @param {number} frequency */
const wave = (frequency) =>
  Array.from({ length: SIDE }, (_, at) => Math.cos((Math.PI * frequency * (at + 0.5)) / SIDE));

/** @param {string} base64 */
export function placeholder(base64) {
  const canvas = Object.assign(document.createElement("canvas"), { width: SIDE, height: SIDE });
  canvas.getContext("2d")?.putImageData(new ImageData(decode(base64), SIDE), 0, 0);
  return canvas;
}
