/** A start and an end in UTF-16 units, so that `text.slice(start, end)` is the word. */
export type Span = [start: number, end: number];

/** Gives the text's tokens, which concatenate to the text. */
export function segment(text: string): string[];
/** Gives the span of each token. */
export function spans(text: string): Span[];
/** Gives each token's span, followed by those of the words inside it. */
export function parts(text: string): Span[];
/** Gives the terms under which to index a document: its words, each followed by the words inside it. */
export function indexTerms(text: string): string[];
/** Gives the terms that a document must have to match a query: its words, spelt as `indexTerms` spells them. */
export function queryTerms(text: string): string[];
export const version: string;
