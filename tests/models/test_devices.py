import os

import pytest
from support import cli

from rayal.formats.label_files import read_labels
from rayal.formats.reading import ReadOptions
from rayal.models.examples import Examples
from rayal.models.feedforward.training import train_network
from rayal.models.segmenter import evaluate


def test_the_gpu_path_trains_on_any_torch_device(data, corpus):
    model = train_network(Examples.of(read_labels([str(data / "train.txt")], ReadOptions())), 0, "cpu:0")
    assert evaluate(model, corpus.validation).word_f1 > 0.98


@pytest.mark.skipif(os.path.exists("/dev/nvidia0"), reason="there is a GPU")
def test_cuda_without_a_gpu_is_refused(data, tmp_path):
    labels = ("--train", data / "train.txt", "--validation", data / "validation.txt")
    cli("train", *labels, "--out", tmp_path / "m", "--device", "cuda", "--inline").refused("GPU", "--device cpu")
