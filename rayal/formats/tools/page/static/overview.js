// Draws the figures of the work: a person's totals, and the whole campaign's for the lead.

import { curveOf } from "./curve.js";
import { byId, element } from "./dom.js";
import { setText } from "./panels.js";
import { say } from "./phrases.js";

/** @param {number} amount @param {number} digits */
function fixed(amount, digits) {
  return amount.toLocaleString("en", { minimumFractionDigits: digits, maximumFractionDigits: digits });
}

/** @param {number} amount @param {string} currency */
function moneyText(amount, currency) {
  return `${fixed(amount, 2)} ${currency}`.trim();
}

/** @param {Totals | undefined} totals */
export function showTotals(totals) {
  if (!totals) setText("totals", "");
  else if (totals.pay === null) setText("totals", say("inAll", totals.rows));
  else setText("totals", say("earned", totals.rows, moneyText(totals.pay, totals.currency)));
}

/** Counts a person's rows since midnight, in the browser's time zone. @param {Member} member */
function rowsToday({ recent }) {
  const midnight = new Date().setHours(0, 0, 0, 0) / 1000;
  return recent.reduce((sum, [start, rows]) => sum + (start >= midnight ? rows : 0), 0);
}

/** @param {string} name @param {string | number} value @param {string} meaning */
function figure(name, value, meaning) {
  return element("p", { "data-figure": name }, element("b", {}, value.toLocaleString("en")), meaning);
}

/** @param {Accuracy | null} accuracy */
function accuracyFigure(accuracy) {
  if (!accuracy) return figure("accuracy", "–", say("unmeasured"));
  const [f1, low, high] = [accuracy.word_f1, accuracy.low, accuracy.high].map((share) => (100 * share).toFixed(1));
  return figure("accuracy", f1, say("accuracy", accuracy.sentences, low, high));
}

/** @param {Overview} overview */
function figuresOf({ accuracy, people, rows_out, hours, to_pay, money_out, currency, disputes, rejected }) {
  const today = people.reduce((sum, member) => sum + rowsToday(member), 0);
  const figures = [accuracyFigure(accuracy), figure("today", today, say("rowsToday", rows_out)), figure("hours", fixed(hours, 2), say("hoursWorked"))];
  if (to_pay !== null) figures.push(figure("money", moneyText(to_pay, currency), say("toPay", moneyText(money_out ?? 0, currency))));
  figures.push(figure("disputes", disputes, say("inDispute")));
  if (rejected) figures.push(figure("rejected", rejected, say("rejected")));
  return figures;
}

/** @param {Overview} overview @param {Stage | "noServer"} stage */
function showStage({ round, reason, uncounted }, stage) {
  byId("stage").dataset.stage = stage;
  setText("stage", say(stage));
  setText("round", round ? say("round", round) : say("firstBatch"));
  const explanations = {
    running: "",
    closing: say("whyClosing"),
    failing: say("whyFailing", reason ?? ""),
    finished: say("whyFinished", reason ?? ""),
    noServer: say("whyNoServer"),
  };
  setText("reason", explanations[stage]);
  setText("uncounted", uncounted ? say("counting", uncounted) : "");
}

/** @param {Overview} overview */
function showBudget({ budget, budget_used, budget_unit, currency }) {
  const digits = budget_unit === "hours" || budget_unit === "money" ? 2 : 0;
  const unit = (budget_unit === "money" && currency) || say(budget_unit);
  setText("budget-used", say("budgetUsed", fixed(budget_used, digits), fixed(budget, digits), unit));
  Object.assign(byId("budget-bar"), { max: budget, value: budget_used });
}

/** Gives a person's figures, each after its heading. @param {Member} member */
function cellsOf(member) {
  const cells = [
    [say("today"), fixed(rowsToday(member), 0)],
    [say("rows"), fixed(member.rows, 0)],
    [say("out"), fixed(member.out, 0)],
    [say("time"), fixed(member.hours, 2)],
    [say("overlooked"), member.overlooked === null ? "–" : `${fixed(100 * member.overlooked, 0)}%`],
  ];
  return member.pay === null ? cells : [...cells, [say("pay"), moneyText(member.pay, member.currency)]];
}

/** @param {Member} member */
function memberRow(member) {
  const who = element("th", { scope: "row" }, member.name || say("unsigned"));
  if (member.is_retracted) who.append(element("small", {}, say("isRetracted", member.retracted)));
  else if (member.far_off) who.append(element("small", {}, say("farOff", member.far_off)));
  const cells = cellsOf(member).map(([heading, value]) => element("td", { "data-heading": heading }, value));
  const act = member.is_retracted ? "reinstate" : "retract";
  const button = element("button", { class: "outlined", "data-act": act, "data-name": member.name }, `${say(act)}…`);
  return element("tr", {}, who, ...cells, element("td", {}, member.name ? button : ""));
}

/** @param {Member[]} people */
function showTeam(people) {
  const headings = [say("name"), ...(people[0] ? cellsOf(people[0]) : []).map(([heading]) => heading)];
  const head = element("tr", {}, ...headings.map((heading) => element("th", { scope: "col" }, heading)), element("td"));
  byId("team").replaceChildren(element("thead", {}, head), element("tbody", {}, ...people.map(memberRow)));
}

/** @type {Map<string, string>} */
const drawn = new Map();

/** Draws a part only if it has changed, so that no button vanishes under a finger.
 * @param {string} part @param {unknown} content @param {() => void} draw */
function drawIfNew(part, content, draw) {
  const state = JSON.stringify([content, document.documentElement.lang, new Date().toDateString()]);
  if (drawn.get(part) !== state) draw();
  drawn.set(part, state);
}

/** @param {Overview} overview @param {Stage | "noServer"} stage */
export function showOverview(overview, stage) {
  const { curve, people } = overview;
  showStage(overview, stage);
  showBudget(overview);
  drawIfNew("figures", overview, () => byId("figures").replaceChildren(...figuresOf(overview)));
  drawIfNew("curve", curve, () => byId("curve").replaceChildren(curve.length ? curveOf(curve) : say("noCurve")));
  drawIfNew("team", people, () => showTeam(people));
}
