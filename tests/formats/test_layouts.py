"""Text files of labels, in each layout that corpora are published in."""

import io
import random
import re

import pytest

import rayal
from rayal.formats.label_files import read_exclusions, read_labels
from rayal.formats.reader import ReadOptions, read_file
from rayal.formats.text.layouts import layout_of
from rayal.formats.writer import labels_file
from rayal.text.sentence import Sentence

TEXT_FORMATS = ("pipe", "spaces", "zero-width", "tagged", "conll", "conllu", "kytea")
CHINESE = [["哥哥", "喜欢", "喝", "绿茶"], ["火车", "快", "到", "了"]]
THAI = [["ครู", "อ่าน", " ", "หนังสือ"], ["เด็ก", "วิ่ง"]]
JAPANESE = [["鳥", "が", "飛ぶ"], ["空", "は", "青い"]]
UD = "\t_\tX\t_\t_\t0\tdep\t_\t"


def read(tmp_path, content, name="a.txt", kind=None, encoding=None):
    (tmp_path / name).write_bytes(content.encode(encoding or "utf-8"))
    return [label.tokens for label in read_labels([str(tmp_path / name)], ReadOptions(kind))]


PUBLISHED = {
    "word/TAG": ("哥哥/n 喜欢/v 喝/v 绿茶/n\n火车/n  快/d  到/v  了/y  \n", CHINESE),
    "CTB": ("<S ID=1>\n哥哥_NN 喜欢_VV 喝_VV 绿茶_NN\n</S>\n<S ID=2>\n火车_NN 快_AD 到_VV 了_SP\n</S>\n", CHINESE),
    "Sinica": ("哥哥(Na)　喜欢(VK)　喝(VC)　绿茶(Na)\n火车(Na)　快(D)　到(VCL)　了(T)\n", CHINESE),
    "Moses": ("哥哥|NN 喜欢|VV 喝|VV 绿茶|NN\n火车|NN 快|AD 到|VV 了|SP\n", CHINESE),
    "People's Daily": (
        "20010203-04-005-006/m  [南方/f  铁路/n]nt  长{chang2}/a  [/w  1/2/m  //w  ]/w\n",
        [["南方", "铁路", "长", "[", "1/2", "/", "]"]],
    ),
    "a tagged address": ("看/v http://example.org/a/b/x 吧/y\n", [["看", "http://example.org/a/b", "吧"]]),
    "KyTea's full annotation": (
        "鳥/名詞/とり が/助詞/が \\ /補助記号/\\  \\//補助記号/・ 飛ぶ/動詞/とぶ\n", [["鳥", "が", " ", "/", "飛ぶ"]],
    ),
    "some readings": ("鳥/名詞/とり が/助詞 飛ぶ/動詞\n空/名詞 は/助詞 青い/形容詞-一般/あおい\n", JAPANESE),
    "tags between pipes": ("ครู/NN|อ่าน/VV| /PU|หนังสือ/NN|\nเด็ก/NN|วิ่ง/VV\n", THAI),
    "several tags between pipes": ("ครู/NN/O|อ่าน/VV/O|_/PU/O|หนังสือ/NN/O\nเด็ก/NN/O|วิ่ง/VV/O\n", THAI),
    "myPOS": ("ကျောင်း/n|သား/n စာ/n ဖတ်/v သည်/ppm ။/punc\n", [["ကျောင်း", "သား", "စာ", "ဖတ်", "သည်", "။"]]),
    "characters in a line": ("哥/B 哥/E 喜/B 欢/E 喝/S 绿/B 茶/E\n火/b 车/e 快/s 到/s 了/s\n", CHINESE),
    "LST20": (
        "ครู\tNN\tO\tB_CLS\nอ่าน\tVV\tO\tI_CLS\n_\tPU\tO\tI_CLS\nหนังสือ\tNN\tO\tE_CLS\n\n"
        "เด็ก\tNN\tO\tB_CLS\nวิ่ง\tVV\tO\tE_CLS\n",
        THAI,
    ),
    "CoNLL 2003": (
        "-DOCSTART- -X- O\n\n# a note on the first\nครู NN O\n# NN O\nวิ่ง VV O\n\n# id = 2\nเด็ก NN O\nวิ่ง VV O\n",
        [["ครู", "#", "วิ่ง"], ["เด็ก", "วิ่ง"]],
    ),
    "a header": ("word\ttag\nครู\tNN\nอ่าน\tVV\n \tPU\nหนังสือ\tNN\n\nเด็ก\tNN\nวิ่ง\tVV\n", THAI),
    "numbered": ("1\t鳥\tN\n2\tが\tP\n3\t飛ぶ\tV\n1\t空\tN\n2\tは\tP\n3\t青い\tA\n", JAPANESE),
    "no tags": ("ครู\nอ่าน\n_\nหนังสือ\n\nเด็ก\nวิ่ง\n", THAI),
    "word/TAG a line": ("ครู/NN\nอ่าน/VV\n<space>/PUNC\nหนังสือ/NN\n\nเด็ก/NN\nวิ่ง/VV\n", THAI),
    "MeCab": (
        "鳥\t名詞,一般,*,*\nが\t助詞,格助詞,*,*\n飛ぶ\t動詞,自立,*,*\nEOS\n"
        "* 0 1D 0/1 0.0\n空\t名詞,一般,*,*\nは\t助詞,係助詞,*,*\n青い\t形容詞,自立,*,*\nEOS\n",
        JAPANESE,
    ),
    "ORCHID": (
        "%TTitle: ลอง\n#P1\n#1\nครูอ่าน \\\\\nหนังสือ//\nครู/NCMN\nอ่าน/VACT\n<space>/PUNC\nหนังสือ/NCMN\n//\n"
        "#2\nเด็กวิ่ง//\nเด็ก/NCMN\nวิ่ง/VACT\n//\n",
        THAI,
    ),
    "BMES": ("哥 B\n哥 E\n喜 B\n欢 E\n喝 S\n绿 B\n茶 E\n\n火 B\n车 E\n快 S\n到 S\n了 S\n", CHINESE),
    "B-X": ("火 B-n\n车 I-n\n快 B-d\n到 B-v\n了 B-y\n", CHINESE[1:]),
    "BI with a space": ("ม B\nา I\n  B\nไ B\nป I\n", [["มา", " ", "ไป"]]),
    "the tag first": ("B\t火\nE\t车\nS\t快\nS\t到\nS\t了\n", CHINESE[1:]),
    "zero-width spaces": ("ຂ້ອຍ\u200bກິນ \u200bແລ້ວ\nນົກ\u200bບິນ\u200b\n", [["ຂ້ອຍ", "ກິນ", " ", "ແລ້ວ"], ["ນົກ", "ບິນ"]]),
    "CoNLL-U with no SpaceAfter": (f"1\t火车{UD}_\n2\t快{UD}_\n3\t到{UD}_\n4\t了{UD}_\n", CHINESE[1:]),
    "literal SpacesAfter": (
        f"1\t鳥{UD}SpacesAfter=\u3000\n2\tが{UD}SpacesAfter=\xa0\n3\t空{UD}SpacesAfter= \n4\tは{UD}SpaceAfter=No\n"
        f"5\t青い{UD}_\n",
        [["鳥", "\u3000", "が", "\xa0", "空", " ", "は", "青い"]],
    ),
    "BEST's backslashes": (
        "ข้อ|\\|(|ข|)|\nถึง|<NE>ลำปาง\\</NE>|\\\\|\n", [["ข้อ", "\\", "(", "ข", ")"], ["ถึง", "ลำปาง\\", "\\\\"]],
    ),
    "BEST's addresses": (
        "เด็ก|วิ่ง|\nhttp://example.org/a/long/path/to/a/page.html|\nwww.example.org/another/long/path/to/a/page|\n",
        [THAI[1], ["http://example.org/a/long/path/to/a/page.html"], ["www.example.org/another/long/path/to/a/page"]],
    ),
    "full-width pipes": ("哥哥｜喜欢｜喝｜绿茶｜\n火车|快｜到|了\n", CHINESE),
    "a full-width pipe as a token": ("标题|｜|作者\n", [["标题", "｜", "作者"]]),
    "word:TAG": ("哥哥:NN 喜欢:VV 喝:VV 绿茶:NN\n火车:NN 快:AD 到:VV 了:SP\n", CHINESE),
    "a full-width slash": ("哥哥／n 喜欢／v 喝／v 绿茶／n\n火车／n 快／d 到／v 了／y\n", CHINESE),
    "a backslash": ("哥哥\\r 喜欢\\v 喝\\v 绿茶\\n\n火车\\n 快\\d 到\\v 了\\y\n", CHINESE),
    "columns between commas": (
        'word,pos\n鳥,NN\n",",PU\n飛ぶ,VV\n,\n空,NN\n,,PU\n",PU\n', [["鳥", ",", "飛ぶ"], ["空", ",", '"']],
    ),
    "columns between pipes": ("ครู|NN|O\nอ่าน|VV|O\n_|PU|O\nหนังสือ|NN|O\n\nเด็ก|NN|O\nวิ่ง|VV|O\n", THAI),
    "the token last": ("O\tNN\t火车\nO\tAD\t快\nO\tVV\t到\nO\tSP\t了\n", CHINESE[1:]),
    "quoted columns": ('"火车"\t"NN"\n"快"\t"AD"\n"到"\t"VV"\n"了"\t"SP"\n', CHINESE[1:]),
    "BILU": ("火 B\n车 L\n快 U\n到 U\n了 U\n", CHINESE[1:]),
    "ids before pipe text": ("7\tครู|อ่าน| |หนังสือ\n9\tเด็ก|วิ่ง\n", THAI),
    "ids before tagged words": ("DOC.4.1\t哥哥/n 喜欢/v 喝/v 绿茶/n\nDOC.4.2\t火车/n 快/d 到/v 了/y\n", CHINESE),
    "a sheet saved as text": ("id\tsegmented\n1\t火车|快|到|了\n", CHINESE[1:]),
}  # fmt: skip


@pytest.mark.parametrize("layout", PUBLISHED)
def test_a_published_layout_needs_no_flag_and_no_flag_misreads_it(tmp_path, layout):
    content, expected = PUBLISHED[layout]
    for kind in (None, *TEXT_FORMATS):
        assert read(tmp_path, content, kind=kind) == expected, kind


@pytest.mark.parametrize("name", ["a.conll", "a.tsv", "a.bmes", "train"])
def test_a_token_a_line_is_read_under_any_name(tmp_path, name):
    assert read(tmp_path, "火车\tO\n到\tO\n\n快\tO\n了\tO\n", name) == [["火车", "到"], ["快", "了"]]


@pytest.mark.parametrize(
    ("content", "kind", "expected"),
    [
        ("哥哥  喜欢  喝  绿茶\n火车\u3000快\u3000到\u3000了\n", "spaces", CHINESE),
        ("DOC.4.1\t哥哥 喜欢 喝 绿茶\nDOC.4.2\t火车 快 到 了\n", "spaces", CHINESE),
        ("火车 快 到 了\n", "spaces", CHINESE[1:]),
        ("鳥/名詞-一般|が|飛-ぶ/動詞\n", "kytea", JAPANESE[:1]),
        ("เด็ก/นาม วิ่ง/กริยา\n", "tagged", THAI[1:]),
    ],
)
def test_an_ambiguous_file_is_refused_with_the_flag_that_reads_it(tmp_path, content, kind, expected):
    for wrong in (None, "pipe"):
        with pytest.raises(rayal.InputError, match=f"line 1: this looks like .* --label-format {kind}\\.$"):
            read(tmp_path, content, kind=wrong)
    assert read(tmp_path, content, kind=kind) == expected


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("我 O\n去 O\n南 B-LOC\n京 I-LOC\n", "where its word ends"),
        ("火\t1\n车\t0\n到\t1\n了\t1\n", "where its word ends"),
        ("火车/ 快/ 到/ 了\n", "`/` and a space stand between"),
        ("哥哥/喜欢/喝/绿茶\n火车/快/到/了\n", "in place of `/` if that"),
        ("segmented\tid\n哥哥 喜欢 喝 绿茶\t1\n火车 快 到 了\t2\n", "in place of a space if that"),
        ("火 B\n车 E\n\n快 E\n到 S\n", "line 4: its tags do not spell"),
        ("火车/n 快/d 到/v 了/y 吗/y 吧/\n", "not a word and its tag"),
        (f"1\t鳥{UD[2:]}SpaceAfter=No\n2\tが{UD[2:]}_\n", "10 tab-separated"),
    ],
)
def test_what_gives_no_words_is_refused(tmp_path, content, cause):
    with pytest.raises(rayal.InputError, match=cause):
        read(tmp_path, content)


@pytest.mark.parametrize("kind", ["spaces", "zero-width", "tagged", "conll"])
def test_naming_a_separator_does_not_let_raw_text_in(tmp_path, kind):
    with pytest.raises(rayal.InputError, match="unsegmented"):
        read(tmp_path, "ครูอ่านหนังสือให้เด็กฟังทุกเช้าก่อนเข้าเรียน\nเด็กวิ่งเล่นอยู่ในสนามหลังโรงเรียนจนเย็น\n", kind=kind)


def test_queries_that_end_in_capitals_are_pipe_text(tmp_path):
    assert read(tmp_path, "ซื้อ|TV\nสาย|USB\n") == [["ซื้อ", "TV"], ["สาย", "USB"]]


def test_raw_text_has_no_layout():
    assert layout_of(["ครูอ่านหนังสือ ให้เด็กฟังทุกเช้า ก่อนเข้าเรียน", "", "ข่าวเช้าวันนี้ | ฝนตกหนักทั่วภาคเหนือ", "ชาย/หญิง"]) is None


@pytest.mark.parametrize("layout", PUBLISHED)
def test_text_that_resembles_a_layout_reads_back_from_pipe_text(tmp_path, layout):
    for cut in (lambda line: [line], lambda line: line.split("|"), lambda line: re.split("( )", line)):
        labels = [Sentence.from_tokens(cut(line)) for line in PUBLISHED[layout][0].splitlines() if line]
        [(_, records)] = read_file("a.txt", io.BytesIO(labels_file("a.txt", "pipe", labels)), ReadOptions("pipe"))
        assert [record.labels for record in records] == labels


def test_the_escapes_of_release_0_1_0_are_kept(tmp_path):
    written = "ข้อ|\\||ก\\|ข|\\\\\n\\<NE>|ก|\\u000a|ข|\\|\nก|ข |\n"
    assert read(tmp_path, written, kind="pipe") == [
        ["ข้อ", "|", "ก|ข", "\\"],
        ["<NE>", "ก", "\n", "ข", "|"],
        ["ก", "ข "],
    ]


def test_a_test_set_in_any_layout_is_excluded(tmp_path):
    (tmp_path / "a.txt").write_text(PUBLISHED["LST20"][0], "utf-8")
    assert {"ครูอ่าน หนังสือ", "เด็กวิ่ง"} <= set(read_exclusions([str(tmp_path)], None).texts)


WORDS = {
    "Chinese": "图书馆 学生 看 书 我们 明天 去 北京 的 很 漂亮 ， 。",
    "Thai": "ครู อ่าน หนังสือ เด็ก วิ่ง ใน สนาม โรงเรียน และ น้ำ ๆ",
    "Khmer": "ខ្ញុំ ទៅ ផ្សារ ទិញ ត្រី និង អង្ករ ។",
}
ODD_WORDS = ["/", "1/2", "-", "#", "?", "ok", "TV", "2567", "http://example.org/a/b", "(", ".", "km/h"]


def places(word, tags):
    return tags[3] if len(word) == 1 else tags[0] + tags[1] * (len(word) - 2) + tags[2]


def characters(words, tags):
    return [pair for word in words for pair in zip(word, places(word, tags), strict=True)]


def lines(rows, end="\n"):
    return "".join(f"{row}\n" for row in rows) + end


WRITERS = {
    "pipe": lambda words: "|".join(words) + "\n",
    "closed pipe": lambda words: "|".join(words) + "|\n",
    "full-width pipe": lambda words: "｜".join(words) + "\n",
    "spaces": lambda words: " ".join(words) + "\n",
    "ideographic spaces": lambda words: "\u3000".join(words) + "\n",
    "zero-width": lambda words: "\u200b".join(words) + "\n",
    "word/TAG": lambda words: "  ".join(f"{word}/n" for word in words) + "\n",
    "word_TAG": lambda words: " ".join(f"{word}_NN" for word in words) + "\n",
    "word/TAG in pipes": lambda words: "|".join(f"{word}/NN" for word in words) + "\n",
    "word/TAG/reading": lambda words: " ".join(f"{word}/名詞/よみ" for word in words) + "\n",
    "character/TAG": lambda words: " ".join(map("/".join, characters(words, "BMES"))) + "\n",
    "bare tokens": lines,
    "tab columns": lambda words: lines(f"{word}\tNN\tO" for word in words),
    "space columns": lambda words: lines(f"{word} O" for word in words),
    "MeCab": lambda words: lines((f"{word}\t名詞,一般,*" for word in words), "EOS\n"),
    "BIES": lambda words: lines(map("\t".join, characters(words, "BIES"))),
    "BI": lambda words: lines(map(" ".join, characters(words, "BIIB"))),
    "CoNLL-U": lambda words: lines(f"{at}\t{word}{UD}SpaceAfter=No" for at, word in enumerate(words, 1)),
    "KyTea": lambda words: labels_file("a", "kytea", [Sentence.from_tokens(words)]).decode(),
}


@pytest.mark.parametrize("layout", WRITERS)
def test_random_sentences_are_read_exactly_or_refused_with_a_flag_that_reads_them(tmp_path, layout):
    for seed in range(15):
        dice = random.Random(f"{layout} {seed}")
        words = dice.choice(list(WORDS.values())).split() * 3 + ODD_WORDS[: dice.choice([0, len(ODD_WORDS)])]
        sentences = [dice.choices(words, k=dice.randint(3, 9)) for _ in range(dice.choice([2, 3, 12]))]
        data = "".join(map(WRITERS[layout], sentences)).replace("\n", dice.choice(["\n", "\r\n"]))
        for kind in (None, dice.choice(TEXT_FORMATS)):
            result = outcome(tmp_path, data, kind)
            if isinstance(result, str) and (flags := re.findall(r"--label-format ([a-z-]+)", result)):
                assert [outcome(tmp_path, data, flag) for flag in flags] == [sentences], (seed, kind, result)
            else:
                assert result == sentences or (kind and isinstance(result, str)), (seed, kind)


def outcome(tmp_path, data, kind):
    try:
        return read(tmp_path, data, kind=kind)
    except rayal.InputError as refusal:
        return str(refusal)


@pytest.mark.parametrize("kind", [None, "conll"])
@pytest.mark.parametrize("line", ["3-{n}\t0-{n}\t{word}\tNOUN", "s3\t{n}\t{word}\tX", "{n}\tNOUN\t{word}", "n\t{word}"])
def test_ids_and_tags_are_never_read_as_words(tmp_path, kind, line):
    content = "".join(line.format(n=n, word=word) + "\n" for n, word in enumerate(CHINESE[0], 1))
    with pytest.raises(rayal.InputError, match=r"line 1: column \d holds ids or tags"):
        read(tmp_path, content, kind=kind)


@pytest.mark.parametrize("content", ["t1\tbirds\tNOUN\nt2\tfly\tVERB\n", "NOUN\tbirds\nVERB\teat\nNOUN\tseeds\n"])
def test_ids_and_tags_are_not_read_as_latin_words(tmp_path, content):
    with pytest.raises(rayal.InputError, match="column 2 the words"):
        read(tmp_path, content, kind="conll")


def test_indented_lines_are_not_read_as_spaces(tmp_path):
    with pytest.raises(rayal.InputError, match="holds no words"):
        read(tmp_path, "<turn>\n\t\t火车/n/\n\t\t快/d/\n\t\t到/v/\n\t\t了/y/\n</turn>\n", kind="conll")


@pytest.mark.parametrize("tag", ["\tO", " O", "", "\tคำ\tO"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_the_token_u_feff_is_kept(tmp_path, tag, encoding):
    sentences = [["ครู", "\ufeff", "อ่าน"], ["เด็ก", "วิ่ง"]]
    content = "".join("".join(f"{token}{tag}\n" for token in tokens) + "\n" for tokens in sentences)
    assert read(tmp_path, content, encoding=encoding) == sentences


def test_u_feff_as_a_file_s_first_token_is_no_space(tmp_path):
    assert read(tmp_path, "\ufeff\tO\nเด็ก\tO\nวิ่ง\tO\n") == [["\ufeff", "เด็ก", "วิ่ง"]]


def test_u_feff_alone_among_tagged_lines_ends_a_sentence(tmp_path):
    assert read(tmp_path, "ครู\tO\nอ่าน\tO\n\ufeff\nเด็ก\tO\nวิ่ง\tO\n") == [["ครู", "อ่าน"], ["เด็ก", "วิ่ง"]]


def conll_2012(gap):
    blocks = [
        "".join(
            gap.join(
                ["news/00/a_0001", "0", str(number), word, "NN", "(NP*)", "-", "Speaker#1", *"*" * len(words), "-\n"]
            )
            for number, word in enumerate(words)
        )
        for words in (*CHINESE, ["#", "1"])
    ]
    return "#begin document (news/00/a_0001); part 000\n" + "\n".join(blocks) + "\n#end document\n"


@pytest.mark.parametrize("name", ["a.gold_conll", "a.conll", "a.txt"])
@pytest.mark.parametrize("gap", ["   ", "\t"])
def test_conll_2012_is_read_by_its_fourth_column(tmp_path, name, gap):
    (tmp_path / name).write_text(conll_2012(gap), "utf-8")
    assert [label.tokens for label in read_labels([str(tmp_path / name)], ReadOptions())] == [*CHINESE, ["#", "1"]]


TAGGED_LINES = "\n".join("".join(f"{word}\tNN\n" for word in words) for words in CHINESE * 3)


def test_a_markdown_fence_is_no_token(tmp_path):
    (tmp_path / "a.txt").write_text(f"```txt\n{TAGGED_LINES}```\n", "utf-8")
    assert [label.tokens for label in read_labels([str(tmp_path / "a.txt")], ReadOptions())] == CHINESE * 3


@pytest.mark.parametrize("title", ["Sales report\n\n", "Values\t\n"])
def test_a_title_above_tagged_tokens_is_refused(tmp_path, title):
    with pytest.raises(rayal.InputError, match=r"line 1: this line has no tab.*Remove it if it is a title"):
        read(tmp_path, title + TAGGED_LINES)
