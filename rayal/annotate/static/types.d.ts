// The data that Python and the page exchange. ../items.py says what each field means.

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
  annotator?: string;
  answers?: OtherAnswer[];
  saved?: Saved;
}

interface PageData {
  version: 1;
  key: string;
  person: string | null;
  lead: boolean;
  guideline: string | null;
  items: Item[];
}

/** Work on a row that has not been accepted. `after` is the `answered_at` of the answer that it started from. */
interface Draft {
  id: string;
  gaps: string;
  comment: string;
  seconds: number;
  after: number;
}

/** A string that starts at code point `start` of the open row, and that was cut as `gaps` in `count` earlier rows. */
interface Hint {
  start: number;
  text: string;
  gaps: string;
  count: number;
}
