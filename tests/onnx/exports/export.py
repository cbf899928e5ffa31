"""Export the models in this folder. Needs torch and onnxscript, which the tests do not."""

from pathlib import Path

import onnx
import torch
from torch import nn
from torch.nn import functional


class Speech(nn.Module):
    """A spectrogram, a strided convolution and a bidirectional GRU."""

    def __init__(self):
        super().__init__()
        self.register_buffer("window", torch.hann_window(16))
        self.reduce = nn.Conv1d(9, 4, 3, stride=2)
        self.recur = nn.GRU(4, 3, batch_first=True, bidirectional=True)

    def forward(self, x):
        spectrum = torch.stft(x, 16, 4, window=self.window, return_complex=False).pow(2).sum(-1)
        return self.recur(self.reduce(spectrum).transpose(1, 2))[0]


class SuperResolution(nn.Module):
    """Works on 2x2 blocks, and adds an interpolated copy of the input."""

    def __init__(self):
        super().__init__()
        self.body = nn.Conv2d(12, 48, 1)

    def forward(self, x):
        blocks = functional.pad(functional.pixel_unshuffle(x, 2), (2, 2, 2, 2), mode="reflect")
        detail = functional.pixel_shuffle(self.body(blocks)[:, :, 2:-2, 2:-2], 4)
        return detail + functional.interpolate(x, scale_factor=2.0, mode="bilinear")


class RelativeAttention(nn.Module):
    """Attention with a learned bias for each distance up to 11."""

    def __init__(self):
        super().__init__()
        self.embed, self.bias, self.project = nn.Embedding(5, 4), nn.Embedding(23, 2), nn.Linear(4, 12)

    def forward(self, x):
        batch, length = x.shape
        query, key, value = self.project(self.embed(x)).reshape(batch, length, 3, 2, 2).permute(2, 0, 3, 1, 4)
        steps = torch.arange(length)
        scores = torch.einsum("bhid,bhjd->bhij", query, key)
        scores = scores + self.bias(steps[:, None] - steps[None, :] + 11).permute(2, 0, 1)
        return (scores.softmax(-1) @ value).transpose(1, 2).flatten(2)


class Detector(nn.Module):
    """Inception-style pooling, and the 10 best cells of a heat map."""

    def __init__(self):
        super().__init__()
        self.stem, self.head = nn.Conv2d(3, 2, 3, stride=2, padding=1), nn.Conv2d(4, 1, 1)

    def forward(self, x):
        x = functional.max_pool2d(self.stem(x), 3, 2, ceil_mode=True)
        heat = self.head(torch.cat([x, functional.avg_pool2d(x, 3, 1, 1)], 1))
        return heat.flatten(1).topk(10).values


class Decoder(nn.Module):
    """A scripted loop that runs a cell over time and stacks its states."""

    def __init__(self):
        super().__init__()
        self.cell = nn.Linear(7, 3)

    def forward(self, x):
        state, states = torch.zeros(x.size(0), 3), []
        for step in range(x.size(1)):
            state = torch.tanh(self.cell(torch.cat([x[:, step], state], 1)))
            states.append(state)
        return torch.stack(states, 1)


def export(name, model, example, axes, dynamo=False):
    path = Path(__file__).with_name(f"{name}.onnx")
    options = {"dynamic_shapes": [axes], "external_data": False} if dynamo else {"dynamic_axes": {"x": axes}}
    torch.onnx.export(model.eval(), (example,), path, input_names=["x"], dynamo=dynamo, **options)
    saved = onnx.load(path)
    for node in saved.graph.node:
        del node.metadata_props[:]  # Stack traces, with local paths.
    onnx.save(saved, path)


if __name__ == "__main__":
    torch.manual_seed(0)
    image, steps = {0: "batch", 2: "height", 3: "width"}, {0: "batch", 1: "length"}
    export("speech", Speech(), torch.zeros(2, 64), steps)
    export("super_resolution", SuperResolution(), torch.zeros(2, 3, 16, 20), image)
    export("relative_attention", RelativeAttention(), torch.zeros(2, 5, dtype=torch.long), steps, dynamo=True)
    export("detector", Detector(), torch.zeros(2, 3, 32, 40), image, dynamo=True)
    export("decoder", torch.jit.script(Decoder()), torch.zeros(2, 5, 4), steps)
