// JSON in which a number keeps every digit, since a plan goes to the server again as the page has read it.

const EXACT_DIGITS = 15;
const { rawJSON } = /** @type {{rawJSON?: (text: string) => unknown}} */ (/** @type {unknown} */ (JSON));

/** @param {string} _ @param {unknown} value @param {{source?: string}} [context] */
function exact(_, value, context) {
  if (typeof value !== "number") return value;
  const source = context?.source ?? String(value);
  const digits = source.replace(/e.*/i, "").replace(/\D/g, "").replace(/^0+/, "");
  return rawJSON && digits.length > EXACT_DIGITS && source !== String(value) ? rawJSON(source) : value;
}

/** @param {string} text */
export function parse(text) {
  // A reviver makes parsing many times slower.
  return /[\d.]{16}/.test(text) ? JSON.parse(text, exact) : JSON.parse(text);
}

/** JSON where the text is that, and otherwise the text. @param {string} text @returns {Json} */
export function parsed(text) {
  try {
    return parse(text);
  } catch {
    return text;
  }
}

/** What a person would type for a value. @param {Json | undefined} value */
export function asText(value) {
  return typeof value === "string" ? value : (JSON.stringify(value) ?? "");
}

/** A long number is an object too, but one that keeps its digits. @param {unknown} value @returns {value is Fields} */
export function isObject(value) {
  return typeof value === "object" && value !== null && Object.getPrototypeOf(value) === Object.prototype;
}
