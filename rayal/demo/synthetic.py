"""A made-up Thai corpus in two domains. It needs no download, and its figures say nothing about real text."""

import random

from rayal.demo.corpus import Corpus
from rayal.text.sentence import Sentence

WORDS = {
    "agency": "รัฐบาล กระทรวง เทศบาล ตำรวจ ธนาคาร บริษัท มหาวิทยาลัย โรงพยาบาล คณะกรรมการ สมาคม ศาล กองทัพ มูลนิธิ สหกรณ์ "
    "สภา โรงงาน สำนักงาน สถาบัน ชุมชน องค์กร",
    "announce": "ประกาศ แถลง ยืนยัน เสนอ อนุมัติ รายงาน เปิดเผย ชี้แจง พิจารณา ทบทวน เลื่อน ยกเลิก สนับสนุน คัดค้าน เร่ง ผลักดัน",
    "plan": "โครงการ แผน มาตรการ นโยบาย งบประมาณ กฎหมาย ข้อเสนอ แนวทาง ระเบียบ สัญญา กองทุน ยุทธศาสตร์",
    "improve": "พัฒนา สร้าง ดูแล ปรับปรุง ส่งเสริม ซ่อม ขยาย ตรวจสอบ ฟื้นฟู ควบคุม อนุรักษ์ สำรวจ จัดการ ป้องกัน ประเมิน บูรณะ",
    "asset": "ถนน โรงเรียน ตลาด สะพาน คลอง เขื่อน ป่า รถไฟ สนามบิน ท่าเรือ ไฟฟ้า ประปา ห้องสมุด พิพิธภัณฑ์ ชายหาด วัด เกษตรกรรม "
    "อุตสาหกรรม สาธารณสุข เศรษฐกิจ พลังงาน สิ่งแวดล้อม เทคโนโลยี วัฒนธรรม ประมง อุทยาน กีฬา แรงงาน ภาษี ขยะ",
    "province": "เชียงใหม่ ขอนแก่น ภูเก็ต สงขลา ระยอง ลำปาง น่าน ตาก ตรัง กระบี่ สุรินทร์ อุดรธานี พิษณุโลก นครพนม จันทบุรี ราชบุรี "
    "เพชรบูรณ์ ชุมพร ยะลา แพร่ สกลนคร บุรีรัมย์ กาญจนบุรี สุโขทัย พัทลุง ยโสธร มุกดาหาร อ่างทอง ปัตตานี หนองคาย",
    "month": "มกราคม กุมภาพันธ์ มีนาคม เมษายน พฤษภาคม มิถุนายน กรกฎาคม สิงหาคม กันยายน ตุลาคม พฤศจิกายน ธันวาคม",
    "people": "ประชาชน ชาวบ้าน นักเรียน เกษตรกร แม่ค้า ครู แพทย์ เยาวชน พนักงาน อาสาสมัคร วิศวกร ลูกจ้าง",
    "person": "เรา ฉัน แม่ เพื่อน พี่ น้อง เขา พ่อ เธอ แฟน ยาย ลุง ป้า หลาน หัวหน้า ตา",
    "when": "วันนี้ เมื่อวาน พรุ่งนี้ คืนนี้ ตอนเช้า เมื่อกี้ เย็นนี้ ตอนเที่ยง มะรืน",
    "want": "อยาก จะ เพิ่ง ชอบ เคย กำลัง ลอง แอบ รีบ มัว",
    "eat": "กิน ซื้อ ทำ สั่ง ชิม ขาย หา แบ่ง ห่อ อุ่น",
    "food": "ข้าว กาแฟ ส้มตำ ก๋วยเตี๋ยว ขนม ไก่ ปลา หมู มะม่วง ทุเรียน ชา ไข่ แกง กุ้ง โจ๊ก มังคุด ปลาหมึก ลูกชิ้น ไอติม เงาะ ลำไย "
    "สับปะรด บะหมี่ เต้าหู้ กล้วย แตงโม ซาลาเปา มะพร้าว ทับทิม ขนุน ลาบ โรตี เผือก น้อยหน่า",
    "taste": "อร่อย เผ็ด หวาน แพง ถูก เค็ม เปรี้ยว หอม กรอบ จืด ขม นุ่ม เหนียว สด เลี่ยน",
    "place": "ร้าน บ้าน ตลาด ห้าง หอพัก สถานี ซอย โรงอาหาร ทะเล สวน ออฟฟิศ โรงแรม ดอย น้ำตก",
    "feel": "หิว เหนื่อย ง่วง ดีใจ เบื่อ อิ่ม สนุก ร้อน หนาว เหงา ตื่นเต้น งง เสียดาย คิดถึง",
    "very": "มาก จัง สุด เกิน นิดหน่อย จริง ชะมัด",
    "particle": "นะ ครับ ค่ะ เลย จ้า แหละ ล่ะ เนอะ สิ",
}

ONSETS = "ก ข ค จ ช ด ต ท น บ ป พ ม ย ร ล ว ส ห อ กล ปร คว"
RHYMES = "-า -ี -ู -าน -ิน -ุม -อง -ัก -วย -ิต เ-า แ-ง โ-ม ไ- เ-ือง -ำ -้อย -่าง"
"""A {name} is an invented brand or place, of two or three of these syllables: the pool's unknown words."""

PATTERNS = {
    "news": (
        "{agency} {announce} {plan} {improve} {asset} ใน จังหวัด {province}",
        "{agency} {name} {announce} ว่า จะ {improve} {asset} ภายใน เดือน {month}",
        "{people} กว่า _ {number} _ คน ขอ ให้ {agency} {improve} {asset}",
        "วัน ที่ _ {number} _ {month} _ {agency} ได้ {announce} {plan} ใหม่",
        "{plan} นี้ ใช้ เงิน _ {number} _ ล้าน บาท เพื่อ {improve} {asset} และ {asset}",
        "{people} ตำบล {name} จังหวัด {province} ร่วม กัน {improve} {asset}",
    ),
    "chat": (
        "{when} {person} {want} {eat} {food} {particle}",
        "{food} ร้าน {name} {taste} {very} {particle}",
        "{person} {feel} {very} _ ไป {eat} {food} ที่ {place} กัน ไหม",
        "{food} ที่ {place} {taste} กว่า {food} อีก",
        "{person} บอก ว่า {food} ยี่ห้อ {name} {taste} แต่ ไม่ {taste}",
        "{when} ไป {province} กับ {person} มา _ {feel} {very}",
    ),
}
"""`_` is a space."""


_CREDIT = "This corpus is synthetic: generated from a small Thai lexicon and sentence patterns."
_LISTS = {slot: words.split() for slot, words in WORDS.items()}
_WEIGHTS = {slot: [rank**-1.5 for rank in range(1, len(words) + 1)] for slot, words in _LISTS.items()}


def corpus(seed: int = 0, pool_size: int = 20_000) -> Corpus:
    drawn = sentences(pool_size + 1100, seed)
    labelled = [sentence for _, sentence in drawn[:1100]]
    return Corpus(_CREDIT, labelled[:300], labelled[300:600], labelled[600:], drawn[1100:])


def sentences(count: int, seed: int) -> list[tuple[str, Sentence]]:
    """Makes distinct sentences, each with its domain."""
    dice = random.Random(seed)
    by_text: dict[str, tuple[str, Sentence]] = {}
    while len(by_text) < count:
        domain = "news" if dice.random() < 0.6 else "chat"
        clauses = dice.choices(PATTERNS[domain], k=dice.choice((1, 1, 2, 2, 3)))
        sentence = Sentence.from_tokens(_word(part, dice) for part in " _ ".join(clauses).split())
        by_text.setdefault(sentence.text, (domain, sentence))
    return list(by_text.values())


def _word(part: str, dice: random.Random) -> str:
    slot = part.strip("{}")
    if slot == part:
        return " " if part == "_" else part
    if slot == "number":
        return str(dice.randint(2, 28))
    if slot == "name":
        syllables = dice.choices(RHYMES.split(), k=dice.randint(2, 3))
        return "".join(rhyme.replace("-", dice.choice(ONSETS.split())) for rhyme in syllables)
    return dice.choices(_LISTS[slot], _WEIGHTS[slot])[0]
