import json
import shutil

import numpy as np
import pytest
import torch
import transformers
from support import INLINE, cli
from tokenizers import Tokenizer, models, processors

import rayal
from rayal.execution.runner import inline
from rayal.models.spec import TrainingSet
from rayal.teaching.cutting import busy_seconds, cut_all, cut_first
from rayal.teaching.encoder import Encoder, Pretrained
from rayal.teaching.knowledge import Knowledge
from rayal.teaching.teacher import Teacher
from rayal.teaching.tuning import Tuning, tune
from rayal.text.packed import Packed


@pytest.fixture(scope="module")
def folder(corpus, tmp_path_factory):
    """An untrained encoder that takes 32 pieces. They are letters, "xyz", and the words of some sentences."""
    folder = tmp_path_factory.mktemp("encoder")
    words = {piece for sentence in corpus.train for token in sentence.tokens for piece in (token, *token)}
    pieces = ["<pad>", "<unk>", "<s>", "</s>", "xyz", *sorted(words - {"xyz"})]
    tokenizer = Tokenizer(models.Unigram([(piece, -1.0) for piece in pieces], unk_id=1))
    tokenizer.post_processor = processors.TemplateProcessing("<s> $A </s>", special_tokens=[("<s>", 2), ("</s>", 3)])
    transformers.PreTrainedTokenizerFast(tokenizer_object=tokenizer, pad_token="<pad>").save_pretrained(folder)
    sizes = {"hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 1, "num_attention_heads": 1}
    config = transformers.XLMRobertaConfig(vocab_size=len(pieces), max_position_embeddings=34, pad_token_id=0, **sizes)
    torch.manual_seed(0)
    transformers.XLMRobertaModel(config).save_pretrained(folder)
    return folder


@pytest.fixture(scope="module")
def teacher(corpus, folder):
    knowledge = Knowledge.of(Packed.of([sentence.text for sentence in corpus.train[:20]]), 0, "cpu", inline())
    pretrained = Pretrained.checked(str(folder))
    learnt, _ = tune(Tuning(TrainingSet(corpus.train[:20], None), corpus.test[:5], knowledge, pretrained, "cpu"), 0)
    return Teacher(knowledge, learnt, pretrained, "cpu")


def test_each_code_point_of_a_long_text_takes_its_pieces_state(folder):
    states = Encoder(str(folder))(["xyz" * 100, "xyz"]).detach().numpy()
    pieces = states[0].reshape(100, 3, -1)
    assert (pieces[..., -2:] == [[1, 0], [0, 0], [0, 1]]).all()
    assert (pieces[..., :-2] == pieces[:, :1, :-2]).all()
    assert pieces[..., :-2].any(axis=2).all()
    assert not states[1, 3:].any()


def test_the_layers_are_tuned_and_the_embeddings_are_not_sent(teacher, folder):
    name = "body.encoder.layer.0.output.dense.weight"
    before = Encoder(str(folder)).state_dict()[name].numpy()
    assert not np.array_equal(teacher.learnt.weights[f"encoder.{name}"], before)
    assert not any("word_embeddings" in name for name in teacher.learnt.weights)


def test_a_long_row_is_cut_to_its_end(teacher, corpus):
    texts = Packed.of(["".join(sentence.text for sentence in corpus.test[:40])])
    assert np.array_equal(np.isfinite(teacher.logits(texts)), texts.decisions())


def test_the_most_doubtful_text_comes_first(teacher, corpus):
    cuts = cut_all(teacher, [sentence.text for sentence in corpus.test[:30]], inline())
    doubts = [np.mean(1 / (1 + np.exp(np.abs(teacher.logits(Packed.of([cut.text]), True))))) for cut in cuts]
    assert doubts == pytest.approx(sorted(doubts, reverse=True), abs=0.002)
    assert doubts[0] - doubts[-1] > 0.01


def test_cutting_stops_when_the_time_is_up(teacher, corpus):
    texts = [sentence.text for _, sentence in corpus.pool]
    done = list(cut_first(teacher, texts, 1e-9, inline()))
    assert 0 < len(done) < len(texts) / 2
    assert done == texts[: len(done)]


def test_time_is_counted_once_while_tasks_overlap_and_not_while_none_runs():
    assert busy_seconds([(100, 101), (0, 4), (1, 2), (3, 6)]) == 7


def test_an_encoder_is_used_only_if_it_is_no_worse(small, folder):
    files = (small / "train.txt", small / "validation.txt")
    options = {"sample": 3000, "teacher": str(folder), "model": "perceptron", "replicas": 1, "compute": INLINE}
    pool = rayal.train(*files, pool=small / "pool.parquet", **options).training["pool"]
    is_used = pool["encoder"]["word_f1"] >= pool["teacher_word_f1"]
    assert pool["encoder"]["sentences"] == (pool["sentences"] if is_used else 0)


def pickled(folder):
    torch.save(transformers.AutoModel.from_pretrained(folder).state_dict(), folder / "pytorch_model.bin")
    (folder / "model.safetensors").unlink()


def with_code(folder):
    (folder / "own.py").write_text(f"open({str(folder / 'ran')!r}, 'w')")
    config = {"model_type": "own", "auto_map": {"AutoConfig": "own.Config", "AutoModel": "own.Model"}}
    (folder / "config.json").write_text(json.dumps(config))


def without_a_tokenizer(folder):
    for path in folder.glob("tokenizer*"):
        path.unlink()


def truncated(folder):
    (folder / "model.safetensors").write_bytes((folder / "model.safetensors").read_bytes()[:500])


def with_other_weights(folder):
    config = transformers.GPT2Config(vocab_size=8, n_embd=4, n_layer=1, n_head=1)
    transformers.GPT2Model(config).save_pretrained(folder / "other")
    (folder / "other/model.safetensors").replace(folder / "model.safetensors")


@pytest.mark.parametrize("spoil", [pickled, with_code, without_a_tokenizer, truncated, with_other_weights])
def test_an_unsafe_or_damaged_encoder_is_refused_before_training(small, folder, spoil, tmp_path):
    spoil(copy := shutil.copytree(folder, tmp_path / "encoder"))
    labels = ["--train", small / "train.txt", "--validation", small / "validation.txt", "--inline"]
    done = cli("train", *labels, "--pool", small / "pool.parquet", "--teacher", copy, "--out", tmp_path / "model")
    done.refused(copy, "safetensors weights")
    assert "Best of" not in done.err
    assert not (copy / "ran").exists()
