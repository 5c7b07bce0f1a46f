"""Turns a trained segmenter into a wheel or an ONNX graph, which serves it without rayal."""
