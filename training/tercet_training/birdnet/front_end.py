"""BirdNET's two spectrograms, each as one convolution.

The model keeps only the real part of its FFT, so window, DFT and mel projection are all linear.
"""

import numpy as np

from tercet_training.birdnet.translate import Translation

_HOPS = {2048: 278, 1024: 280}  # by window length


def add_front_end(graph: Translation, waveform: str) -> None:
    """Defines the tensor in which the two spectrograms are joined."""
    lite = graph.lite
    first = next(operator for operator in lite.makers.values() if operator.kind == "CONV_2D")
    joined = lite.nearest("CONCATENATION", first.inputs[0])

    # Samples are scaled to -1..1, so silence is all -1, and the power law below would amplify the
    # rounding in its sum. So the mean is taken out first, and its exact share is added afterwards.
    rows = graph.node("Unsqueeze", waveform, np.array([1]))
    time = np.array([2])
    rows = graph.node("Sub", rows, graph.node("ReduceMin", rows, time))
    height, mean = graph.node("ReduceMax", rows, time), graph.node("ReduceMean", rows, time)
    scale = graph.node("Div", np.array(2.0), graph.node("Add", height, np.array(1e-6)))
    centred = graph.node("Mul", graph.node("Sub", rows, mean), scale)
    level = graph.node("Sub", graph.node("Mul", mean, scale), np.array(1.0))

    channels = []
    for branch in joined.inputs:
        exponent = lite.constant(lite.nearest("POW", branch).inputs[1])
        mel = lite.constant(lite.nearest("FULLY_CONNECTED", branch).inputs[1]).astype(np.float64)
        window = lite.constant(lite.nearest("MUL", lite.nearest("RFFT2D", branch).inputs[0]).inputs[1])
        size = len(window)
        cosines = np.cos(2 * np.pi * np.outer(np.arange(size // 2 + 1), np.arange(size)) / size)
        kernel = (mel @ cosines * window)[::-1]  # the highest band comes first
        bands = graph.node("Conv", centred, kernel[:, None], strides=[_HOPS[size]])
        bands = graph.node("Add", bands, graph.node("Mul", level, kernel.sum(1)[:, None]))
        # (x * x) ** exponent, by Exp and Log because onnxruntime's Pow is not vectorised.
        power = graph.node("Mul", graph.node("Log", graph.node("Abs", bands)), 2 * exponent.reshape(()))
        channels.append(graph.node("Unsqueeze", graph.node("Exp", power), np.array([1])))
    graph.names[joined.output] = graph.node("Concat", *channels, axis=1)
