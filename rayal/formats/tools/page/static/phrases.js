// Everything that the page says, in English and in Thai. The Thai is model-written.

const PHRASES = {
  title: ["Mark the words", "แบ่งคำ"],
  language: ["ไทย", "English"],
  guideline: ["Guideline", "แนวทาง"],
  keys: ["Keys", "ปุ่มลัด"],
  close: ["Close", "ปิด"],
  save: ["Save", "บันทึกไฟล์"],
  accept: ["Accept", "ยืนยัน"],
  readOn: ["Read on ↓", "อ่านต่อ ↓"],
  skip: ["Skip", "ข้าม"],
  back: ["Back", "ย้อนกลับ"],
  forward: ["Next row", "แถวถัดไป"],
  undo: ["Undo", "เลิกทำ"],
  unsure: ["Unsure", "ไม่แน่ใจ"],
  comment: ["Add a comment", "เพิ่มหมายเหตุ"],
  row: ["Row", "แถวที่"],
  progress: ["{0} of {1} done", "เสร็จแล้ว {0} จาก {1}"],
  whole: ["Click between two letters to add or remove a break.", "กดระหว่างตัวอักษรเพื่อเพิ่มหรือลบจุดแบ่งคำ"],
  alone: ["Cut this part of a longer text. If … cuts a word, remove the break beside it.", "แบ่งคำในส่วนนี้ของข้อความ ถ้า … ตัดกลางคำ ให้ลบเส้นแบ่งข้างนั้นออก"],
  stretch: ["Cut only the highlighted part. The rest is context.", "แบ่งคำเฉพาะส่วนที่เน้นไว้ ส่วนอื่นเป็นบริบท"],
  dispute: ["Pick an answer, or decide each marked gap.", "เลือกคำตอบหนึ่ง หรือตัดสินทีละจุดที่มีเครื่องหมาย"],
  accepted: ["Accepted", "ยืนยันแล้ว"],
  skipped: ["Skipped", "ข้ามแล้ว"],
  edited: ["Changed: accept it again", "มีการแก้ไข กรุณายืนยันอีกครั้ง"],
  open: ["Not accepted yet", "ยังไม่ได้ยืนยัน"],
  gap: ["Break between {0} and {1}", "แบ่งคำระหว่าง {0} กับ {1}"],
  disputed: ["disputed", "ความเห็นไม่ตรงกัน"],
  space: ["space", "ช่องว่าง"],
  earlier: ["Earlier you cut", "คุณเคยแบ่งว่า"],
  unsaved: ["{0} not in a file yet", "ยังไม่บันทึกลงไฟล์ {0} แถว"],
  downloaded: ["Check that you have the file", "กรุณาตรวจว่าได้รับไฟล์แล้ว"],
  unaccepted: ["{0} changed, not accepted yet", "แก้ไขแล้วแต่ยังไม่ยืนยัน {0} แถว"],
  noFile: ["No file? Copy this text, and send it", "ไม่ได้ไฟล์ใช่ไหม คัดลอกข้อความนี้แล้วส่งแทน"],
  load: ["Open a saved file", "เปิดไฟล์ที่บันทึกไว้"],
  elsewhere: ["Did you start somewhere else?", "เคยเริ่มทำที่อื่นไว้หรือไม่"],
  loaded: ["Answers in that file: {0}.", "ไฟล์นั้นมีคำตอบ {0} แถว"],
  notLoaded: ["That file has none of your answers to these rows.", "ไฟล์นั้นไม่มีคำตอบของคุณสำหรับงานชุดนี้"],
  uncut: ["This row has no breaks yet. Cut it, or say in a comment why it needs none.", "แถวนี้ยังไม่ได้แบ่งคำ กรุณาแบ่งคำ หรือเขียนหมายเหตุว่าทำไมไม่ต้องแบ่ง"],
  unsettled: ["Decide each gap that is marked ?, or pick an answer.", "กรุณาตัดสินทุกจุดที่มีเครื่องหมาย ? หรือเลือกคำตอบหนึ่ง"],
  later: ["Later", "ไว้ทีหลัง"],
  contested: ["Choose a cut", "กรุณาเลือกการแบ่ง"],
  choose: [
    "This row was also answered somewhere else. Accept keeps the cut below, or pick your other one first.",
    "แถวนี้มีคำตอบจากที่อื่นด้วย กดยืนยันเพื่อใช้การแบ่งด้านล่าง หรือเลือกอีกแบบของคุณก่อน",
  ],
  keptAnswer: ["Saved", "ที่บันทึกไว้"],
  otherAnswer: ["Your other cut", "อีกแบบของคุณ"],
  toChoose: ["{0} with two cuts to choose from", "มีสองแบบให้เลือก {0} แถว"],
  notSaved: ["{0} not saved", "ยังไม่ได้บันทึก {0} แถว"],
  othersFile: ["That file is {0}'s, so nothing was taken from it.", "ไฟล์นั้นเป็นของ {0} จึงไม่ได้นำคำตอบมาใช้"],
  taken: [
    "{0} has begun these rows in this browser. Ask your lead for rows of your own, so that none is done twice.",
    "{0} เริ่มทำงานชุดนี้ในเบราว์เซอร์นี้แล้ว กรุณาของานของคุณเองจากหัวหน้าทีม เพื่อไม่ให้ทำซ้ำกัน",
  ],
  saveEarlier: ["Save {0} ruling(s) left from an earlier page", "บันทึกคำตัดสิน {0} แถวที่ค้างจากหน้าก่อน"],
  ownCuts: ["The blue marks are corrections that you made in earlier rows.", "เครื่องหมายสีน้ำเงินคือการแก้ไขที่คุณเคยทำในแถวก่อน"],
  from: ["Check this label, from {0}.", "ตรวจการแบ่งคำนี้ ซึ่งมาจาก {0}"],
  inAll: ["{0} in all", "รวม {0} แถว"],
  earned: ["{0} in all, {1} earned", "รวม {0} แถว ค่าตอบแทน {1}"],
  ended: ["The campaign has ended. Thank you.", "โครงการสิ้นสุดแล้ว ขอบคุณ"],
  keptHere: [
    "Answers not sent: {0}. Open your new link in this browser to send them, or press Save.",
    "ยังไม่ได้ส่งคำตอบ {0} แถว เปิดลิงก์ใหม่ในเบราว์เซอร์นี้เพื่อส่ง หรือกดบันทึกไฟล์",
  ],
  noDisputes: ["No dispute is waiting", "ไม่มีข้อขัดแย้งที่รอตัดสิน"],
  counting: ["Answers not counted yet: {0}", "ยังไม่ได้นับคำตอบล่าสุด {0} แถว"],
  name: ["Name", "ชื่อ"],
  start: ["Start", "เริ่ม"],
  giveName: ["Your work is counted under this name.", "งานของคุณจะถูกนับในชื่อนี้"],
  accuracy: [
    "of 100 words are right (95% interval {1} to {2}), in {0} test sentences",
    "จาก 100 คำที่ถูกต้อง (ช่วงความเชื่อมั่น 95% คือ {1} ถึง {2}) ในประโยคทดสอบ {0} ประโยค",
  ],
  unmeasured: ["The accuracy is not measured yet", "ยังไม่ได้วัดความแม่นยำ"],
  toPay: ["to pay, and {0} for the rows still out", "ที่ต้องจ่าย และอีก {0} สำหรับงานที่ยังไม่ส่ง"],
  disputes: ["in dispute", "ข้อขัดแย้ง"],
  rejected: ["rejected or held: see the rejects folder", "ถูกปฏิเสธหรือพักไว้ ดูโฟลเดอร์ rejects"],
  today: ["Today", "วันนี้"],
  rows: ["In all", "รวม"],
  out: ["Still out", "ค้างอยู่"],
  pay: ["Pay", "ค่าตอบแทน"],
  unsigned: ["Unsigned", "ไม่ระบุชื่อ"],
  farOff: ["Far off: {0}", "ต่างจากคนอื่นมาก: {0}"],
  markOwn: ["yours, from earlier", "ของคุณจากแถวก่อน"],
  sending: ["Sending {0}…", "กำลังส่ง {0} แถว…"],
  sent: ["All saved", "บันทึกครบแล้ว"],
  waiting: ["{0} waiting to be sent", "รอส่ง {0} แถว"],
  away: [
    "The server cannot be reached. Keep working: your answers stay in this browser, and are sent when it is back.",
    "ติดต่อเซิร์ฟเวอร์ไม่ได้ คุณทำงานต่อได้ คำตอบจะเก็บไว้ในเบราว์เซอร์นี้และส่งให้เมื่อติดต่อได้อีกครั้ง",
  ],
  refusedRow: ["The server did not take row {0}: {1}. Answer it again.", "เซิร์ฟเวอร์ไม่รับแถวที่ {0}: {1} กรุณาตอบอีกครั้ง"],
  refused: [
    "The server did not take an answer: {0}. Press Save, and send the file to your lead.",
    "เซิร์ฟเวอร์ไม่รับคำตอบหนึ่ง: {0} กรุณากดบันทึกไฟล์ แล้วส่งไฟล์ให้หัวหน้าทีม",
  ],
  noStorage: [
    "This browser cannot keep your progress. Press Save before you close the tab.",
    "เบราว์เซอร์นี้เก็บความคืบหน้าไม่ได้ กรุณากดบันทึกไฟล์ก่อนปิดแท็บ",
  ],
  finished: ["Every row is done", "ทำครบทุกแถวแล้ว"],
  sendFile: [
    "Press Save, and send the file that it gives you. This page itself holds no answers.",
    "กดบันทึกไฟล์ แล้วส่งไฟล์ที่ได้กลับไป หน้านี้เองไม่มีคำตอบของคุณอยู่",
  ],
  nothing: ["There are no rows for you now", "ตอนนี้ยังไม่มีงานสำหรับคุณ"],
  nextBatch: ["New rows will appear here by themselves.", "งานใหม่จะปรากฏที่นี่โดยอัตโนมัติ"],
  noMoreBatches: [
    "No more batches are planned. Rows that others leave undone may still come to you.",
    "ไม่มีงานชุดใหม่แล้ว แต่งานที่คนอื่นทำค้างไว้อาจถูกส่งต่อมาให้คุณ",
  ],
  noBatchYet: ["The next batch could not be made. Please tell your lead.", "สร้างงานชุดถัดไปไม่สำเร็จ กรุณาแจ้งหัวหน้าทีม"],
  loading: ["Waiting for the server…", "กำลังรอเซิร์ฟเวอร์…"],
  denied: ["This link does not work", "ลิงก์นี้ใช้ไม่ได้"],
  newLink: ["It is incomplete or was revoked. Ask your lead for a new one.", "ลิงก์ไม่ครบหรือถูกยกเลิกแล้ว กรุณาขอลิงก์ใหม่จากหัวหน้าทีม"],
  who: ["Who are you?", "คุณคือใคร"],
  pickName: ["Pick your name to see your rows.", "เลือกชื่อของคุณเพื่อดูงานของคุณ"],
  defaultGuideline: [
    "Put a break wherever one word ends and the next begins.\n\nThe breaks that you see are a model's guess, so read the whole row before you accept it. Cut the same string in the same way every time.\n\nIf you cannot decide a gap, mark it unsure rather than guess. Skip a row that is not real text.",
    "ใส่จุดแบ่งคำทุกตำแหน่งที่คำหนึ่งจบและคำถัดไปเริ่ม\n\nจุดแบ่งที่เห็นเป็นการคาดเดาของโมเดล จึงควรอ่านให้จบแถวก่อนยืนยัน และแบ่งข้อความเดียวกันให้เหมือนกันทุกครั้ง\n\nหากตัดสินใจไม่ได้ ให้ทำเครื่องหมายไม่แน่ใจแทนการเดา และข้ามแถวที่ไม่ใช่ข้อความจริง",
  ],
  markBreak: ["break", "แบ่งคำ"],
  markAdded: ["added", "เพิ่มเอง"],
  markRemoved: ["removed", "ลบออก"],
  markUnsure: ["unsure (hold or right-click)", "ไม่แน่ใจ (กดค้างหรือคลิกขวา)"],
  byGap: ["Move by a gap", "เลื่อนทีละตำแหน่ง"],
  byWord: ["Move by a word", "เลื่อนทีละคำ"],
  byLine: ["Move by a line", "เลื่อนทีละบรรทัด"],
  toggle: ["Add or remove a break", "เพิ่มหรือลบจุดแบ่งคำ"],
  useChoice: ["Use an earlier cut or a listed answer", "ใช้การแบ่งที่เคยใช้หรือคำตอบในรายการ"],
  nextDisputed: ["Go to the next disputed or unsure gap", "ไปยังจุดถัดไปที่เห็นไม่ตรงกันหรือไม่แน่ใจ"],
};

/** @typedef {keyof typeof PHRASES} Phrase */

/** @param {Phrase} phrase @param {(string | number)[]} values */
export function say(phrase, ...values) {
  const pattern = PHRASES[phrase][document.documentElement.lang === "th" ? 1 : 0];
  const counted = pattern.replace("(s)", values[0] === 1 ? "" : "s");
  return counted.replace(/\{(\d)\}/g, (_, at) => values[at].toLocaleString("en"));
}

/** Fills in every element that names a phrase. @param {string} language */
export function setLanguage(language) {
  document.documentElement.lang = language.startsWith("th") ? "th" : "en";
  for (const one of document.querySelectorAll("[data-say]")) {
    one.textContent = say(/** @type {Phrase} */ (one.getAttribute("data-say")));
  }
  for (const one of document.querySelectorAll("[data-label]")) {
    const label = say(/** @type {Phrase} */ (one.getAttribute("data-label")));
    one.setAttribute("aria-label", label);
    one.setAttribute(one instanceof HTMLTextAreaElement ? "placeholder" : "title", label);
  }
}
