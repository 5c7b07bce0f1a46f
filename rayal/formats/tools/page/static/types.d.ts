// The data that Python and the page exchange. ../items.py says what each field means.

type Stage = "running" | "closing" | "failing" | "finished";

interface Saved {
  id: string;
  text: string;
  segmented?: string;
  partial?: string;
  annotator: string | null;
  comment: string;
  seconds: number;
  corrections: number;
  answered_at: number;
  replaces?: number[];
  issue?: string;
  was?: string;
}

interface OtherAnswer {
  name: string;
  gaps: string | null;
  comment: string | null;
}

interface Item {
  id: string;
  text: string;
  suggestion: string | null;
  allowed: string;
  stretch: [number, number] | null;
  needs_cut?: number[];
  annotator?: string;
  issue?: string;
  was?: string;
  source?: string;
  answers?: OtherAnswer[];
  saved?: Saved;
}

interface Totals {
  rows: number;
  pay: number | null;
  currency: string;
}

interface Member extends Totals {
  name: string;
  recent: [number, number][];
  out: number;
  hours: number;
  overlooked: number | null;
  far_off: string | null;
  is_retracted: boolean;
  retracted: number;
}

interface Accuracy {
  word_f1: number;
  low: number;
  high: number;
  sentences: number;
}

interface CurvePoint extends Accuracy {
  labels: number;
}

interface Overview {
  round: number;
  budget: number;
  budget_used: number;
  budget_unit: "sentences" | "code_points" | "hours" | "money";
  hours: number;
  has_model: boolean;
  accuracy: Accuracy | null;
  curve: CurvePoint[];
  to_pay: number | null;
  money_out: number | null;
  currency: string;
  rows_out: number;
  disputes: number;
  rejected: number;
  people: Member[];
  uncounted: number;
  reason: string | null;
}

interface PageData {
  version: 1;
  key: string;
  shared_key?: string;
  person: string | null;
  lead: boolean;
  guideline: string | null;
  items: Item[];
  stage?: Stage;
  totals?: Totals;
  overview?: Overview;
}

/** Changes to a row that have not been accepted. `after` is the `answered_at` of the answer that they began from. */
interface Changes {
  gaps: string;
  comment: string;
  after: number;
}

/** What the browser keeps of a row that has been open. */
interface Draft extends Partial<Changes> {
  id: string;
  seconds: number;
}

/** A string that starts at code point `start` of the open row, and that was cut as `gaps` in `count` earlier rows. */
interface Hint {
  start: number;
  text: string;
  gaps: string;
  count: number;
}
