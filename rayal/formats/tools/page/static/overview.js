// Draws the figures of the work: a person's totals, and the whole campaign's for the lead.

import { byId, element } from "./dom.js";
import { setText } from "./panels.js";
import { say } from "./phrases.js";

/** @param {number} amount @param {string} currency */
function moneyText(amount, currency) {
  return `${amount.toLocaleString("en", { minimumFractionDigits: 2, maximumFractionDigits: 2 })} ${currency}`.trim();
}

/** @param {string | number} value @param {string} meaning */
function figure(value, meaning) {
  return element("p", {}, element("b", {}, value.toLocaleString("en")), meaning);
}

/** @param {Accuracy | null} accuracy */
function accuracyFigure(accuracy) {
  if (!accuracy) return figure("–", say("unmeasured"));
  const [f1, low, high] = [accuracy.word_f1, accuracy.low, accuracy.high].map((share) => (100 * share).toFixed(1));
  return figure(f1, say("accuracy", accuracy.sentences, low, high));
}

/** @param {Member} member */
function memberRow({ name, today, rows, out, pay, currency, far_off }) {
  const who = element("th", { scope: "row" }, name || say("unsigned"));
  if (far_off) who.append(element("small", {}, say("farOff", far_off)));
  const cells = [today, rows, out, ...(pay === null ? [] : [moneyText(pay, currency)])];
  return element("tr", {}, who, ...cells.map((cell) => element("td", {}, cell.toLocaleString("en"))));
}

/** The totals are the server's, so they are hidden while it is away. @param {PageData | undefined} data @param {boolean} isFresh */
export function showFigures(data, isFresh) {
  const [totals, all] = [isFresh ? data?.totals : undefined, data?.overview];
  const earned = totals && totals.pay !== null && say("earned", totals.rows, moneyText(totals.pay, totals.currency));
  setText("totals", earned || (totals ? say("inAll", totals.rows) : ""));
  byId("overview").hidden = !all;
  if (!all) return;
  byId("figures").replaceChildren(
    accuracyFigure(all.accuracy),
    ...(all.to_pay === null ? [] : [figure(moneyText(all.to_pay, all.currency), say("toPay", moneyText(all.money_out ?? 0, all.currency)))]),
    figure(all.disputes, [say("disputes"), ...(all.uncounted ? [say("counting", all.uncounted)] : [])].join(". ")),
    ...(all.rejected ? [figure(all.rejected, say("rejected"))] : []),
  );
  const headings = [say("name"), say("today"), say("rows"), say("out"), ...(all.to_pay === null ? [] : [say("pay")])];
  const head = element("tr", {}, ...headings.map((heading) => element("th", { scope: "col" }, heading)));
  byId("team").replaceChildren(element("thead", {}, head), element("tbody", {}, ...all.people.map(memberRow)));
}
