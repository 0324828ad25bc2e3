"""Jobs with random weights that keep a GPU busy for a tenth of a second or two.

Each function builds its model and returns one pass of the job. Every pass has the same shapes in the same order.
"""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache, partial
from random import Random

import torch
from torch import Tensor, nn
from torch.nn import functional
from trace_jobs import convolution, descend

Pass = Callable[[], None]
Request = Callable[[], Tensor]
DEVICE = "cuda"
WORDS = 16_384


@cache
def streams() -> list[torch.cuda.Stream]:
    return [torch.cuda.Stream() for _ in range(8)]


@cache
def thread_of(stream_number: int) -> ThreadPoolExecutor:
    """The threads are kept, because cuDNN plans its convolutions anew on each one."""
    return ThreadPoolExecutor(1)


def residual_net() -> Callable[[Tensor], Tensor]:
    """Half as deep as ResNet-50, with the same sizes of activations."""

    def pointwise(inputs: int, outputs: int, stride: int = 1) -> nn.Module:
        return nn.Sequential(nn.Conv2d(inputs, outputs, 1, stride, bias=False), nn.BatchNorm2d(outputs))

    blocks, inputs = [], 64
    with torch.device(DEVICE):
        stem = nn.Sequential(convolution(3, inputs, 2), nn.MaxPool2d(2))
        for width, stride in ((64, 1), (64, 1), (128, 2), (128, 1), (256, 2), (256, 1), (512, 2), (512, 1)):
            outputs = 4 * width
            narrow = [pointwise(inputs, width), nn.ReLU(), convolution(width, width, stride), pointwise(width, outputs)]
            shortcut = nn.Identity() if inputs == outputs else pointwise(inputs, outputs, stride)
            blocks.append((nn.Sequential(*narrow), shortcut))
            inputs = outputs
        head = nn.Linear(inputs, 1000)
    nn.ModuleList([stem, head, *(part for block in blocks for part in block)]).half().eval()

    def classify(images: Tensor) -> Tensor:
        features = stem(images)
        for branch, shortcut in blocks:
            features = branch(features).add_(shortcut(features)).relu_()
        return head(features.mean((2, 3)))

    return classify


def image_requests() -> list[Request]:
    classify, random = residual_net(), Random(1)

    def request(batch: int) -> Tensor:
        return classify(torch.randn(batch, 3, 224, 224, dtype=torch.half, device=DEVICE))

    return [partial(request, random.choice((16, 48, 112, 224))) for _ in range(24)]


def transformer(width: int) -> nn.Sequential:
    with torch.device(DEVICE):
        layers = [
            nn.TransformerEncoderLayer(width, width // 64, 4 * width, dropout=0.0, activation="gelu", batch_first=True)
            for _ in range(6)
        ]
        return nn.Sequential(nn.Embedding(WORDS, width), *layers)


def text_requests() -> list[Request]:
    encode, random = transformer(768).half().eval(), Random(1)

    def request(batch: int, length: int) -> Tensor:
        return encode(torch.randint(WORDS, (batch, length), device=DEVICE)).mean(1)

    return [partial(request, random.randint(1, 160), random.choice((32, 128, 256, 512))) for _ in range(28)]


def submit(request: Request, stream_number: int) -> None:
    with torch.cuda.stream(streams()[stream_number]), torch.no_grad():
        request()


def serve_on_streams(requests: list[Request], stream_count: int) -> Pass:
    """One thread sends each request to a random stream, and waits for none."""

    def one_pass() -> None:
        random = Random(2)
        for request in requests:
            submit(request, random.randrange(stream_count))

    return one_pass


def serve_on_threads(requests: list[Request], thread_count: int) -> Pass:
    """Each thread has a stream, and waits for one answer before it takes its next request."""

    def serve(number: int) -> None:
        for request in requests[number::thread_count]:
            submit(request, number)
            streams()[number].synchronize()

    def one_pass() -> None:
        for future in [thread_of(number).submit(serve, number) for number in range(thread_count)]:
            future.result()

    return one_pass


def train(model: nn.Module, steps: int, random_loss: Callable[[Random], Tensor]) -> Pass:
    optimizer = torch.optim.AdamW(model.parameters(), lr=1e-6)

    def one_pass() -> None:
        random = Random(1)
        for _ in range(steps):
            descend(optimizer, random_loss(random))

    return one_pass


def transformer_varlen_train(batch: int = 12, width: int = 1024) -> Pass:
    model = transformer(width).append(nn.Linear(width, WORDS, device=DEVICE))

    def random_loss(random: Random) -> Tensor:
        tokens = torch.randint(WORDS, (batch, 32 * random.randint(6, 32)), device=DEVICE)
        with torch.autocast(DEVICE, torch.bfloat16):
            return functional.cross_entropy(model(tokens).flatten(0, 1), tokens.flatten())

    return train(model, 6, random_loss)


def graph_net_varsize_train(most_nodes: int = 90_000, width: int = 192) -> Pass:
    """Each layer sums the messages to a node, weighted by a gate on each edge."""
    with torch.device(DEVICE):
        layers = [(nn.Linear(width, width), nn.Linear(width, 1)) for _ in range(3)]

    def random_loss(random: Random) -> Tensor:
        count = random.randint(most_nodes // 5, most_nodes)
        senders, receivers = torch.randint(count, (2, count * random.randint(4, 8)), device=DEVICE)
        nodes = torch.randn(count, width, device=DEVICE)
        for message, gate in layers:
            gates = gate(nodes).index_select(0, receivers).sigmoid()
            nodes = nodes.index_add(0, receivers, message(nodes).index_select(0, senders) * gates).relu()
        return nodes.square().mean()

    return train(nn.ModuleList(part for layer in layers for part in layer), 14, random_loss)


JOBS: dict[str, Callable[[], Pass]] = {
    "resnet_serve_4_streams": lambda: serve_on_streams(image_requests(), 4),
    "resnet_serve_4_threads": lambda: serve_on_threads(image_requests(), 4),
    "transformer_serve_8_streams": lambda: serve_on_streams(text_requests(), 8),
    "transformer_varlen_train": transformer_varlen_train,
    "graph_net_varsize_train": graph_net_varsize_train,
}
