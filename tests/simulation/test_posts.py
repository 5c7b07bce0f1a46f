from rayal.simulation.segmentation import as_posts
from rayal.text.sentence import Sentence

SENTENCES = [Sentence.from_tokens(["คำ", chr(0x4E00 + number) * 2]) for number in range(300)]


def test_posts_keep_every_word_in_order_but_those_of_known_sentences():
    posts = list(as_posts(SENTENCES, SENTENCES[10:20], seed=0))
    words = [token for post in posts for token in post.tokens if token != " "]
    assert words == [token for sentence in SENTENCES[:10] + SENTENCES[20:] for token in sentence.tokens]
    assert {post.tokens.count(" ") + 1 for post in posts[:-1]} == {1, 2, 3, 4, 6, 12}


def test_the_seed_decides_the_runs():
    first, again, other = (list(as_posts(SENTENCES, SENTENCES[:1], seed)) for seed in (0, 0, 1))
    assert first == again != other
