// A word segmenter, which rayal packaged. README.md describes it.

// oxlint-disable-next-line no-unassigned-import
import "./commonjs/core.js";

export const { segment, spans, parts, indexTerms, queryTerms, version } = globalThis[Symbol.for("PACKAGE_KEY")];
