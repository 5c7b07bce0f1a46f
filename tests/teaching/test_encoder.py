import io
import json
import os
import shutil
import subprocess
import sys

import numpy as np
import pytest
import sentencepiece
import torch
import transformers
from support import INLINE, cli
from tokenizers import Tokenizer, models, pre_tokenizers, processors

import rayal
from rayal.execution.runner import inline
from rayal.models.spec import TrainingSet
from rayal.teaching import steps
from rayal.teaching.cuts import busy_seconds, cut_again, cut_all
from rayal.teaching.encoder import Encoder, Pretrained
from rayal.teaching.knowledge import Knowledge
from rayal.teaching.teacher import Teacher
from rayal.teaching.tuner import Tuning, tune
from rayal.text.packed import Packed


@pytest.fixture(scope="module")
def folder(corpus, tmp_path_factory):
    """An untrained encoder that takes 32 pieces. They are letters, "xyz", and the words of some sentences."""
    folder = tmp_path_factory.mktemp("encoder")
    words = {piece for sentence in corpus.train for token in sentence.tokens for piece in (token, *token)}
    pieces = ["<pad>", "<unk>", "<s>", "</s>", "xyz", *sorted(words - {"xyz"})]
    tokenizer = Tokenizer(models.Unigram([(piece, -1.0) for piece in pieces], unk_id=1))
    tokenizer.post_processor = processors.TemplateProcessing("<s> $A </s>", special_tokens=[("<s>", 2), ("</s>", 3)])
    transformers.PreTrainedTokenizerFast(
        tokenizer_object=tokenizer, pad_token="<pad>", unk_token="<unk>"
    ).save_pretrained(folder)
    sizes = {"hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 1, "num_attention_heads": 1}
    config = transformers.XLMRobertaConfig(vocab_size=len(pieces), max_position_embeddings=34, pad_token_id=0, **sizes)
    torch.manual_seed(0)
    transformers.XLMRobertaModel(config).save_pretrained(folder)
    return folder


@pytest.fixture(scope="module")
def teacher(corpus, folder):
    knowledge = Knowledge.of(Packed.of([sentence.text for sentence in corpus.train[:20]]), 0, "cpu", inline())
    pretrained = Pretrained.checked(str(folder), [corpus.train[0].text])
    learnt = tune(Tuning(TrainingSet(corpus.train[:20], None), [], knowledge, pretrained, "cpu"), 0)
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


def test_the_most_doubtful_texts_are_cut_again_until_the_time_is_up(teacher, corpus):
    texts = Packed.of([sentence.text for _, sentence in corpus.pool[:1500]])
    certainty = np.random.default_rng(0).permutation(len(texts)) / 256
    logits = np.repeat(certainty, texts.lengths).astype(np.float16)
    before = logits.copy()
    rows = cut_again(teacher, texts, logits, 1e-9, inline())
    is_done = np.isin(np.arange(len(texts)), rows)
    assert 0 < len(rows) < len(texts) / 2
    assert certainty[is_done].max() < certainty[~is_done].min()
    assert np.array_equal(logits[np.repeat(~is_done, texts.lengths)], before[np.repeat(~is_done, texts.lengths)])
    again = cut_all(teacher, texts.take(np.flatnonzero(is_done)), inline())
    assert logits[np.repeat(is_done, texts.lengths)] == pytest.approx(again, abs=0.3)


def test_time_is_counted_once_while_tasks_overlap_and_not_while_none_runs():
    assert busy_seconds([(100, 101), (0, 4), (1, 2), (3, 6)]) == 7


@pytest.mark.parametrize(("f1", "is_used"), [(0.4, False), (0.6, True)])
@pytest.mark.long
def test_an_encoder_is_used_only_if_it_is_no_worse(small, folder, monkeypatch, f1, is_used, tmp_path_factory):
    teachers_then_encoders = iter([0.5, f1])
    monkeypatch.setattr(steps.PoolTeaching, "_word_f1", lambda *_: next(teachers_then_encoders))
    files = small / "train.txt", small / "validation.txt"
    work = tmp_path_factory.getbasetemp() / "encoder-work"
    options = {"sample": 3000, "teacher": str(folder), "model": "perceptron", "replicas": 1, "compute": INLINE}
    pool = rayal.train(*files, pool=small / "pool.parquet", work=work, **options).training["pool"]
    assert pool["encoder"]["sentences"] == pool["sentences"] * is_used


def test_a_lone_mark_for_a_words_start_ends_no_piece(folder, tmp_path):
    tokenizer = Tokenizer(models.Unigram([(piece, -1.0) for piece in ("<pad>", "<unk>", "▁", "xyz")], unk_id=1))
    tokenizer.pre_tokenizer = pre_tokenizers.Metaspace()
    shutil.copytree(folder, tmp_path, dirs_exist_ok=True)
    transformers.PreTrainedTokenizerFast(tokenizer_object=tokenizer, pad_token="<pad>").save_pretrained(tmp_path)
    assert Encoder(str(tmp_path))(["xyz"])[0, :, -2:].tolist() == [[1, 0], [0, 0], [0, 1]]


def test_a_tokenizer_may_be_only_a_sentencepiece_file(folder, corpus, tmp_path):
    texts = [sentence.text for sentence in corpus.train]
    model = io.BytesIO()
    options = {"vocab_size": 100, "character_coverage": 1.0, "minloglevel": 2}
    sentencepiece.SentencePieceTrainer.train(sentence_iterator=iter(texts), model_writer=model, **options)
    without_a_tokenizer(shutil.copytree(folder, tmp_path, dirs_exist_ok=True))
    (tmp_path / "sentencepiece.bpe.model").write_bytes(model.getvalue())
    assert Pretrained.checked(str(tmp_path), texts).encoder().known_share(texts) > 0.99


def test_a_tokenizer_that_does_not_know_the_script_is_refused(folder):
    with pytest.raises(rayal.InputError, match="knows only 0% of your text"):
        Pretrained.checked(str(folder), ["我们今天去学校"])


def test_a_kernel_that_the_config_names_is_not_used(folder, tmp_path):
    config = json.loads((shutil.copytree(folder, tmp_path, dirs_exist_ok=True) / "config.json").read_text())
    (tmp_path / "config.json").write_text(json.dumps(config | {"attn_implementation": "no-such-owner/kernel"}))
    assert Encoder(str(tmp_path))(["xyz"]).shape[1] == 3


def test_a_worker_refuses_other_weights_than_the_driver_checked(folder, tmp_path):
    checked = Pretrained.checked(str(shutil.copytree(folder, tmp_path, dirs_exist_ok=True)), ["xyz"])
    transformers.XLMRobertaModel(transformers.AutoConfig.from_pretrained(folder)).save_pretrained(tmp_path)
    with pytest.raises(rayal.InputError, match="other weights"):
        checked.encoder()


@pytest.mark.long
def test_a_model_on_the_hub_is_loaded_at_one_commit(folder, tmp_path):
    """The hub's cache stands in for the hub. Its branch moves on to a commit that holds nothing."""
    repository, commit = tmp_path / "models--owner--encoder", "a" * 40
    shutil.copytree(folder, repository / "snapshots" / commit)
    (repository / "refs").mkdir()
    (repository / "refs/main").write_text(commit)
    script = (
        "import pathlib, sys; from rayal.teaching.encoder import Pretrained; "
        "checked = Pretrained.checked('owner/encoder', ['xyz']); pathlib.Path(sys.argv[1]).write_text('b' * 40); "
        "checked.encoder(); print(checked.revision)"
    )
    environment = os.environ | {"HF_HUB_CACHE": str(tmp_path), "HF_HUB_OFFLINE": "1"}
    command = [sys.executable, "-c", script, repository / "refs/main"]
    assert subprocess.check_output(command, env=environment, text=True).strip() == commit


def of_characters(folder):
    without_a_tokenizer(folder)
    sizes = {"hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 1, "num_attention_heads": 1}
    transformers.CanineModel(transformers.CanineConfig(num_hash_buckets=64, **sizes)).save_pretrained(folder)
    transformers.CanineTokenizer().save_pretrained(folder)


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


@pytest.mark.parametrize(
    "spoil", [pickled, with_code, without_a_tokenizer, truncated, with_other_weights, of_characters]
)
def test_an_unsafe_or_damaged_encoder_is_refused_before_training(small, folder, spoil, tmp_path):
    copy = shutil.copytree(folder, tmp_path / "encoder")
    spoil(copy)
    labels = ["--train", small / "train.txt", "--validation", small / "validation.txt", "--inline"]
    out = ["--out", tmp_path / "model", "--verbose"]
    done = cli("train", *labels, "--pool", small / "pool.parquet", "--teacher", copy, *out)
    done.refused(copy, "safetensors weights")
    assert "Trained" not in done.err
    assert not (copy / "ran").exists()
