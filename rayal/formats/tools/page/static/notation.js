// Gaps to and from the notations of a saved row. Gap `i` follows code point `i`, and is "0", "1" or "?".

/** @type {Record<string, string>} */
const TO_KYTEA = { 0: "-", 1: "|", "?": "?" };
/** @type {Record<string, string>} */
const FROM_KYTEA = { "-": "0", "|": "1", "?": "?", " ": "?" };

/**
 * Writes gaps as `segmented` or `partial`. With null, it writes a skip.
 * A label always has a pipe and a skip never spells the text, so that neither can be read as the other.
 * @param {string} text @param {string | null} gaps
 * @returns {Pick<Saved, "segmented" | "partial">}
 */
export function writeGaps(text, gaps) {
  if (gaps === null) return { segmented: /^skip$/iu.test(text.replace(/\P{L}/gu, "")) ? "skipped" : "skip" };
  const letters = Array.from(text);
  if (gaps.includes("?")) {
    return { partial: letters.map((c, at) => c.replace(/[-| ?/&\\\s]/, "\\$&") + (TO_KYTEA[gaps[at]] ?? "")).join("") };
  }
  const pipes = letters.map((c, at) => c.replace(/[|\\<]/, "\\$&") + (gaps[at] === "1" ? "|" : "")).join("");
  return { segmented: gaps.includes("1") ? pipes : `${pipes}|` };
}

/** Gives a saved row's gaps, or null for a skip. @param {Saved} saved */
export function readGaps({ text, segmented, partial }) {
  if (partial) return Array.from(partial.matchAll(/(?:\\.|.)(.)?/gsu), (found) => FROM_KYTEA[found[1]] ?? "").join("");
  if (!segmented || (/^skip(ped)?$/i.test(segmented) && segmented !== text)) return null;
  const gaps = Array.from(segmented.matchAll(/(?:\\[|\\<]|[^|])(\|)?/gsu), (found) => (found[1] ? "1" : "0"));
  return gaps.slice(0, -1).join("");
}

/** Gives the answers in a file that the page has saved. Anything else has none. @param {string} content @returns {Saved[]} */
export function answersIn(content) {
  try {
    const rows = content.split("\n").filter((line) => line.trim()).map((line) => JSON.parse(line));
    return rows.filter((row) => row.answered_at > 0 && typeof (row.segmented ?? row.partial) === "string");
  } catch {
    return [];
  }
}
