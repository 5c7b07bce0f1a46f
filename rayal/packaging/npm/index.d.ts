/** A start and an end in UTF-16 units, so that `text.slice(start, end)` is the word. */
export type Span = [start: number, end: number];

/** Gives the text's tokens, which concatenate to the text. */
export function segment(text: string): string[];
/** Gives the span of each token. */
export function spans(text: string): Span[];
/** Gives the spans to index for search: each token's, followed by those of the words inside it. */
export function parts(text: string): Span[];
export const version: string;
