// How the answers to one row relate. Each is named by its `answered_at`, and lists the answers that it replaces.

import { readGaps } from "./notation.js";

/**
 * Gives the answers that no other replaces, without any that only repeats one before it.
 * If more than one is left, they were made without sight of each other, and the person must choose.
 * @param {Saved[]} answers
 */
export function standing(answers) {
  const replaced = new Set(answers.flatMap((answer) => answer.replaces ?? []));
  const left = answers.filter((answer) => !replaced.has(answer.answered_at));
  return left.filter((answer, at) => !left.slice(0, at).some((earlier) => repeats(answer, earlier)));
}

/** @param {Saved} answer @param {Saved} earlier */
function repeats(answer, earlier) {
  if (answer.answered_at === earlier.answered_at) return true;
  const addsNoComment = !answer.comment || answer.comment === earlier.comment;
  return addsNoComment && readGaps(answer) === readGaps(earlier);
}

/** Lists what a new answer replaces: all of these, and all that they replaced. @param {Saved[]} answers */
export function stampsOf(answers) {
  return [...new Set(answers.flatMap((answer) => [...(answer.replaces ?? []), answer.answered_at]))];
}

/** Says whether two names are one person's, as a campaign judges it. @param {string | null} name @param {string | null} other */
export function isSamePerson(name, other) {
  return folded(name) === folded(other);
}

/** @param {string | null} name */
function folded(name) {
  return (name ?? "").normalize("NFKC").toUpperCase().replace(/\s+/g, " ").trim();
}
