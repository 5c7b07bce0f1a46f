import random

import pytest
from support import INLINE, RESPELT_LETTERS

import rayal

HARD = [
    "",
    "   ",
    "ก\nข\u2028ค\tง\r\n",
    "a|b\\c\0d",
    "ไป\u200bมา\xa0หา",
    "น\u0e4d\u0e49าท\u0e4dางานเเละเเเมว น้ำแข็ง ก่่็ิ \u0e4d\u0e4dาา\u0e4d่่า",
    "เเ",
    "\u0e4dา",
    "👩🏽\u200d👩\u200d👧🇹🇭🇯🇵🇹 ก\u200d😀\u200d\u200d😀",
    "\u0e31กา",
    "្ក្រុម ក្ ្្ မမ္မာ ｶﾞｽﾊﾟﾝ ำทำຄຳ ป\uf70aา 😀ำ\u200d😀្\u200d😀 ទ្เเ\u0e4d\u0e49า",
    "โทร0000123456ค่ะ ซื้อiPhone15ProMAXมา ๒๕๖๐ปี 1\ufe0f\u20e32\ufe0f\u20e3 ກ5ຳ",
    "\ufeffชา\u2060นม \u2060 de\xadmo\u2060",
    "\u2060",
    "Vie\u0302\u0323t Viê\u0323t Việt か\u3099が \u1112\u1161\u11ab하\u11ab \u0958क\u094d\u093cष \u1f82\u0344",
    "ນ\u0ecd\u0ec9າ ເເລະເເເເເ ស\u17d2រ\u17b8\u17d2ត ក\u17c1\u17b6 သင\u103a\u1037 ท\u0e48\u0e35 นำ\u0e49",
    "\ud800x\U0010ffff",
]
RULED = [
    "ดูhttps://example.org/a_(b)?c=1).นะ a.b+c@mail.example.org. โทร02-000-0000ค่ะ ลด12,345.75,บาท",
    "#ลดทั้งร้าน_Sale9# 学F#入门 ＃樱花节 ขายtab s9 tab s90 มีตากลมตากลมี 食べるケーキOK",
    "ÉCLAIR ｶﾞｽ ＡＢＣ Straße ﬃ ㌀ 𝐀𐐀𠀀",
]


@pytest.fixture(scope="session")
def lines(corpus):
    """Ordinary sentences, hard ones, and one that crosses several of the runtime's blocks."""
    usual = [sentence.text for sentence in corpus.test[:150]]
    return [*usual, *HARD, "".join(usual), "".join(usual[:9]).replace("ำ", "\u0e4dา").replace("แ", "เเ")]


@pytest.fixture(scope="session")
def models(scorer, data, corpus, tmp_path_factory):
    """A network with no word list, and a perceptron with one that has words of every length."""
    words = {token for sentence in corpus.test for token in sentence.tokens if token.isalpha()}
    words |= {sentence.text[:length].strip() for length, sentence in enumerate(corpus.test[:19], 2)}
    path = tmp_path_factory.mktemp("listed") / "words.txt"
    path.write_text("\n".join(sorted(words)), "utf-8")
    sets = data / "train.txt", data / "validation.txt"
    return {"network": scorer, "listed": rayal.train(*sets, words=path, model="perceptron", replicas=1, compute=INLINE)}


@pytest.fixture(scope="session", params=["network", "listed"])
def segmenter(request, models):
    return models[request.param]


@pytest.fixture(scope="session")
def tangled_texts(lines):
    """The lines, some that the rules are about, one that outgrows a usual room, and many random ones."""
    dice = random.Random(1)
    letters = [*"กเาำ\u0e4d\u0e49aA1#@.,- \r\n\u200d👩🏽🇹\u17d2", "ตากลม", "www."]
    ruled = ["".join(dice.choices(letters, k=dice.randint(1, 12))) for _ in range(500)]
    respelt = ["".join(dice.choices(RESPELT_LETTERS, k=dice.randint(1, 12))) for _ in range(2000)]
    return [*lines, *RULED, "".join(lines), *ruled, *respelt]


@pytest.fixture(scope="session")
def ruled(models):
    return models["network"].with_rules(rayal.Rules(["tab s9", ["ตา", "กลม"], "น้ำแข็ง", "Aa"], ["all"]))


@pytest.fixture(scope="session")
def ruled_wheel(ruled, tmp_path_factory):
    return rayal.package(ruled, tmp_path_factory.mktemp("ruled"), name="cutter")["path"]
