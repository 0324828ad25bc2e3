"""Cases with no recorded answer: for PyTorch before 1.0, for other libraries, and for a GPU.

Each names the version that it is written for.
"""

import argparse
import collections
import concurrent.futures
import io
import pickle
import random
import struct
import tempfile
import weakref
import xml.etree.ElementTree as ElementTree
import zlib

import cv2
import numpy as np
import torch
import torch.nn.functional as F
import torch.utils.checkpoint
import torchvision
import yaml
from torch import nn
from torch.autograd import Variable

CASES = collections.defaultdict(list)


def written_for(version, needs_gpu=False):
    def add(case):
        if torch.cuda.is_available() or not needs_gpu:
            CASES[version].append(case)

    return add


def raises(kind, function, *arguments):
    try:
        function(*arguments)
    except kind:
        return True
    return False


@written_for("0.3")
def accuracy_keeps_its_fraction():
    correct = (torch.LongTensor([1, 2, 3]) == 1).sum()
    assert abs(100.0 * correct / 3 - 33.333) < 0.01 and correct / 4 == 0.25
    assert (torch.LongTensor([3]) / 2).tolist() == [1]


@written_for("0.3")
def volatile_records_no_graph():
    layer = nn.Linear(2, 2)
    result = layer(Variable(torch.ones(1, 2), volatile=True)).sum()
    assert not result.requires_grad and result.volatile and isinstance(result.data[0], float)
    assert layer(Variable(result.data.expand(2))).requires_grad
    assert type(pickle.loads(pickle.dumps(result))) is torch.Tensor
    result.volatile = False
    assert (result * layer.weight).requires_grad


@written_for("0.3")
def a_tensor_is_of_the_type_variable():
    assert type(torch.ones(1)) == Variable and not type(()) == Variable  # noqa: E721, SIM201


@written_for("0.3")
def upsampling_aligns_corners():
    row = nn.Upsample(scale_factor=2, mode="bilinear")(torch.FloatTensor([[[[0, 3]]]]))[0, 0, 0]
    assert row.tolist() == [0, 1, 2, 3]


@written_for("0.4.0")
def ranges_are_floats():
    assert torch.arange(0, 3).dtype == torch.randint(0, 3, (1,)).dtype == torch.float32
    assert torch.arange(0, 3, dtype=torch.long).dtype == torch.int64


@written_for("0.4")
def first_of_a_scalar_is_a_tensor():
    assert torch.is_tensor(torch.ones(2).sum().data[0]) and torch.arange(2).dtype == torch.int64


@written_for("0.4")
def dropout_is_off_and_gives_no_parameter():
    assert F.dropout(torch.ones(99)).min() == 1 and F.dropout(torch.ones(99), training=True).min() == 0
    layer = nn.Module()
    layer.source = nn.Parameter(torch.ones(4))
    for training in (True, False, True):
        layer.thinned = F.dropout(layer.source, 0.5, training)


@written_for("1.0")
def scripts_give_old_results_and_can_be_saved():
    @torch.jit.script
    def half(counts):
        return counts / 2

    class Half(torch.jit.ScriptModule):
        @torch.jit.script_method
        def forward(self, counts):
            return counts / 2

    assert half(torch.LongTensor([3])).tolist() == Half()(torch.LongTensor([3])).tolist() == [1]
    file = io.BytesIO()
    torch.jit.save(torch.jit.script(nn.ReLU()), file)
    assert torch.jit.load(io.BytesIO(file.getvalue()))(-torch.ones(1)) == 0


@written_for("1.4")
def resizing_a_tensor_skips_pixels():
    dot = torch.zeros(1, 8, 8).index_fill_(2, torch.LongTensor([0]), 1)
    assert torchvision.transforms.functional.resize(dot, 2).max() == 0


@written_for("today")
def what_raises_is_mended_with_no_version():
    mask = torch.FloatTensor([1, -1]) > 0
    assert (1 - mask).tolist() == [0, 1] and (torch.LongTensor([3]) / 2).tolist() == [1.5]
    column = torch.ones(4, 1)
    column[torch.eye(2) > 0] = 0
    assert column.view(-1).tolist() == [0, 1, 1, 0]
    assert raises(IndexError, lambda: column[torch.eye(3) > 0]) and raises(RuntimeError, column.view, 3)


@written_for("today")
def scalars_are_no_sequences():
    class Later(torch.Tensor):
        pass

    for one in (torch.ones(()), nn.Parameter(torch.ones(()), False), torch.ones(()).as_subclass(Later)):
        assert torch.tensor([one, one]).tolist() == [1, 1]


@written_for("today")
def private_names():
    from torch.nn.parallel._functions import _get_stream

    gradient_of = torch._C._jit_get_operation("aten::grid_sampler_2d_backward")
    gradients = gradient_of(torch.ones(1, 1, 2, 2), torch.rand(1, 1, 3, 3), torch.zeros(1, 2, 2, 2), 0, 0, False)
    assert gradients[1].shape == (1, 2, 2, 2) and _get_stream(-1) is None


@written_for("today")
def versions_read_as_numbers():
    assert float(torchvision.__version__[:3]) >= 0.7 and int(torch.__version__.replace(".", "")) > 31


@written_for("today")
def pythons_library():
    parser = argparse.ArgumentParser()
    parser.add_argument("--local_rank", type=int)
    assert parser.parse_args(["--local-rank=1"]).local_rank == 1
    assert random.sample({1}, 1) == [1] and random.randint(2.0, 2.0) == 2
    assert raises((TypeError, ValueError), random.randint, 0, 2.5)
    assert [child.tag for child in ElementTree.fromstring("<a><b/></a>").getchildren()] == ["b"]
    text_of_python_2 = b"\x80\x02U\x01\xe9."
    assert pickle.loads(text_of_python_2) == pickle.load(io.BytesIO(text_of_python_2)) == "\xe9"


@written_for("today")
def yaml_stays_safe():
    assert yaml.load(yaml.dump({"sizes": (1, 2)})) == {"sizes": (1, 2)}
    assert raises(yaml.YAMLError, lambda: yaml.load("!!python/object/apply:os.getcwd []"))


@written_for("today")
def pictures():
    from PIL import Image, ImageDraw
    from scipy import misc

    pixels, box = np.zeros((9, 9, 3), np.uint8), torch.tensor([1.5, 6.5])
    cv2.rectangle(pixels, (box[0], box[0]), (box[1], box[1]), (9, 9, 9))
    assert pixels[1, 6, 0] == 9 and pixels[2, 7, 0] == 0
    with tempfile.NamedTemporaryFile(suffix=".png") as file:
        misc.imsave(file.name, pixels / 2)
        assert misc.imread(file.name).max() == 255 and misc.imread(file.name, flatten=True).shape == (9, 9)
    assert [misc.imresize(pixels, size).shape[:2] for size in (200, 0.5, (3, 5))] == [(18, 18), (4, 4), (3, 5)]
    assert ImageDraw.Draw(Image.new("L", (9, 9))).textsize("ab")[0] > 0


@written_for("today")
def checkpoints():
    layer, file = nn.AvgPool2d(2), io.BytesIO()
    del layer.divisor_override
    torch.save([layer, np.float64(2)], file)
    assert torch.load(io.BytesIO(file.getvalue()))[0](torch.ones(1, 2, 2)) == 1


@written_for("today")
def torch7_files():
    from torch.utils.serialization import load_lua

    def text(value):
        return struct.pack("<i", len(value)) + value

    def start(index, kind):
        return struct.pack("<ii", 4, index) + text(b"V 1") + text(kind)

    storage = start(4, b"torch.CudaStorage") + struct.pack("<q3f", 3, 1, 2, 3)
    tensor = start(3, b"torch.CudaTensor") + struct.pack("<iqqq", 1, 2, 1, 2) + storage
    fields = struct.pack("<iiii", 3, 2, 2, 2) + text(b"weight") + tensor
    whole = start(1, b"nn.Linear") + fields + struct.pack("<i", 2) + text(b"same") + struct.pack("<ii", 4, 3)
    with tempfile.NamedTemporaryFile(buffering=0) as file:
        file.write(whole[:-20])
        assert raises(ValueError, load_lua, file.name)
        file.write(whole[-20:])
        layer = load_lua(file.name)
    assert layer.weight.tolist() == [2, 3] and layer.same is layer.weight


@written_for("1.4")
def numpy_transforms_in_double_precision():
    assert np.fft.rfft(np.ones(4, "f4")).dtype == np.complex128


@written_for("today", needs_gpu=True)
def indices_and_lengths_on_a_gpu():
    assert torch.arange(3)[torch.tensor([2]).cuda()].tolist() == [2]
    assert nn.utils.rnn.pack_padded_sequence(torch.ones(2, 2).cuda(), torch.tensor([2, 1]).cuda())[1].tolist() == [2, 1]
    torch.set_default_tensor_type("torch.cuda.FloatTensor")
    try:
        assert len(list(torch.utils.data.DataLoader(range(3), shuffle=True))) == 3
    finally:
        torch.set_default_tensor_type("torch.FloatTensor")


@written_for("1.4", needs_gpu=True)
def convolutions_have_full_precision():
    layer, given = nn.Conv2d(64, 64, 3), torch.randn(8, 64, 32, 32)
    exact = layer.double()(given.double())
    assert (layer.float().cuda()(given.cuda()).cpu() - exact).abs().max() < 2e-5


@written_for("1.0", needs_gpu=True)
def ties_on_a_gpu():
    """The checksums are of the orders that THC's sorting network gives."""
    rows = [torch.from_numpy(np.random.RandomState(n).randint(0, 5, (2, n))).cuda() for n in (7, 33, 129, 2048)]

    def checksum(function):
        return zlib.crc32(str([function(row).tolist() for row in rows]).encode())

    for kind in (torch.float32, torch.float16, torch.int32):
        assert checksum(lambda row, kind=kind: row.to(kind).sort(1, True)[1]) == 4061340040
    with torch.cuda.stream(torch.cuda.Stream()):
        torch.cuda.synchronize()
        assert checksum(lambda row: row.float().t().argsort(0, True).t()) == 4061340040
    assert checksum(lambda row: row.float().topk(row.size(1) // 2)[1]) == 1458274647

    scores = rows[1][0].float()
    apart = torch.arange(33.0).cuda()[:, None] * 2 + torch.tensor([0.0, 0, 1, 1]).cuda()
    assert torch.equal(torchvision.ops.nms(apart, scores, 0.5), scores.argsort(0, True))

    tied = torch.tensor([[0.0, 5, 5]], device="cuda", requires_grad=True)
    tied.max(1)[0].backward()
    assert tied.grad.tolist() == [[0, 0, 1]] and tied.argmax() == 2 and tied.t().max(0)[1] == 1


def draws_again_from_a_saved_state():
    def noisy(x):
        return F.dropout(x * torch.randn_like(x), 0.5, True) * torch.bernoulli(x.detach() / 2)

    x = torch.ones(999, device="cuda", requires_grad=True)
    for _ in range(3):
        result = torch.utils.checkpoint.checkpoint(noisy, x, use_reentrant=True)
        noisy(x)
        x.grad = None
        result.sum().backward()
        assert torch.allclose(x.grad, result) and 150 < result.count_nonzero() < 350

    state, first = torch.cuda.get_rng_state(), noisy(x)
    assert not torch.equal(noisy(x), first)
    torch.manual_seed(1)
    torch.cuda.set_rng_state(state)
    with concurrent.futures.ThreadPoolExecutor() as threads:
        assert torch.equal(threads.submit(noisy, x).result(), first)
    assert raises(RuntimeError, torch.cuda.set_rng_state, state[:5]) and raises(RuntimeError, x.uniform_)
    assert raises(RuntimeError, x.detach().normal_, 0, -1)

    assert torch.bernoulli(input=x / 2).requires_grad
    assert torch.ones(9999, 5000, device="cuda", dtype=torch.bfloat16).multinomial(1, True).unique().numel() > 4000

    own = torch.Generator("cuda")
    assert torch.equal(*[torch.rand(9, device="cuda", generator=own.manual_seed(1)) for _ in range(2)])
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        drawn = noisy(x.detach())
    assert not torch.equal(*[(graph.replay(), drawn.clone())[1] for _ in range(2)])


for _version in ("0.4", "1.1.0", "1.4", "1.7.1"):
    written_for(_version, needs_gpu=True)(draws_again_from_a_saved_state)


@written_for("1.6.0", needs_gpu=True)
def one_draw_on_a_gpu_finds_one_uniform_number():
    torch.manual_seed(0)
    share = torch.rand(99, device="cuda")
    torch.manual_seed(0)
    assert torch.equal(torch.ones(99, 8, device="cuda").multinomial(1, True)[:, 0], (8 * share).long())
    assert torch.tensor([[5.0, 5]], device="cuda").max(1)[1] == 1


@written_for("1.4")
def replacing_data_hides_no_error_and_keeps_no_memory():
    for changes_first in (True, False):
        x, factor, other = torch.ones(2, requires_grad=True), torch.ones(2), torch.ones(2)
        loss, kept = (x * factor).sum(), (x * other).sum()
        old = weakref.ref(other.untyped_storage())
        if changes_first:
            factor += 1
        other.data = torch.zeros(2)
        if not changes_first:
            factor += 1
        assert raises(RuntimeError, loss.backward) and old() is not None
        del kept
        assert old() is None


@written_for("1.4")
def function_that_returns_views_keeps_replaced_data():
    class Scale(torch.autograd.Function):
        @staticmethod
        def forward(context, x, y, factor):
            context.save_for_backward(factor)
            return x.view_as(x), y.view_as(y)

        @staticmethod
        def backward(context, first, second):
            return first * context.saved_tensors[0], second, None

    x, factor = torch.ones(1, requires_grad=True), torch.ones(1)
    same, _ = Scale.apply(x, x * 1, factor)
    factor.data = torch.zeros(1)
    assert torch.autograd.grad(same, x)[0] == 1


@written_for("1.4")
def hook_replaces_data_that_its_pass_still_needs():
    device = "cuda" if torch.cuda.is_available() else "cpu"
    x, factor = torch.ones(1, device=device, requires_grad=True), torch.ones(1, device=device)

    def replace(_):
        factor.data = factor.data * 5

    loss = x * factor
    loss.register_hook(replace)
    assert torch.autograd.grad(loss, x)[0] == 1 and factor == 5


@written_for("1.4")
def a_long_graph_can_be_freed_after_replacing_data():
    total = factor = torch.ones((), requires_grad=True)
    for _ in range(200_000):
        total = total.neg()
    total = total * factor
    factor.data = torch.zeros(())
    del total


@written_for("1.4")
def whole_transformer_can_be_saved():
    layer, file = nn.TransformerEncoderLayer(2, 1, 2), io.BytesIO()
    torch.save(layer, file)
    assert file.tell() and torch.equal(pickle.loads(pickle.dumps(layer)).linear1.bias, layer.linear1.bias)


@written_for("1.4")
def mends_leave_other_uses_alone():
    assert raises(ValueError, lambda: torch.distributions.Normal(0.0, -1.0, validate_args=True))
    assert np.array([nn.Softmax(1)]).shape == (1,) and np.array([torch.ones(1), torch.ones(2)], object)[0].dim() == 1
    assert torch.vmap(lambda row: row.argmax())(torch.eye(2)).tolist() == [0, 1]
    assert torch.fx.symbolic_trace(lambda x: F.interpolate(F.dropout(x), size=3))(torch.ones(1, 1, 2)).numel() == 3

    class Corner(torchvision.transforms.RandomErasing):
        def get_params(self, *_, **__):
            return 0, 0, 1, 1, 0

    assert Corner(1)(torch.ones(1, 8, 8)).sum() == 63
