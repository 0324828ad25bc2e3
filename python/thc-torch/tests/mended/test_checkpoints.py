"""torch.load takes what old projects saved, and runs no code from a file. Run under `thc-torch run`."""

import argparse
import collections
import io
import os
import pickle
import struct
import unittest
from unittest import mock

import numpy
import torch
from torch import nn

calls = []


def note(*arguments):
    calls.append(arguments)


class Net(nn.Module):
    def __init__(self):
        note()
        super().__init__()
        self.layers = nn.Sequential(nn.Conv2d(1, 1, 3, padding=1), nn.BatchNorm2d(1), nn.AvgPool2d(2))
        self.activation = nn.functional.relu
        self.own_method = self.forward

    def forward(self, x):
        return self.activation(self.layers(x))

    def remember(self, *arguments):
        note(*arguments)


class Options(dict):
    pass


class Plain:
    pass


class Restoring(nn.Module):
    def __setstate__(self, state):
        note(state)


class Reducing:
    def __init__(self, *reduced):
        self.reduced = reduced

    def __reduce__(self):
        return self.reduced


def saved(value, zipped=True):
    file = io.BytesIO()
    torch.save(value, file, _use_new_zipfile_serialization=zipped)
    return io.BytesIO(file.getvalue())


class Checkpoints(unittest.TestCase):
    def test_options_and_scores(self):
        values = [argparse.Namespace(rate=0.1), numpy.float32(2), collections.defaultdict(list, a=[1]), Options(a=1)]
        for zipped in (True, False):
            loaded = torch.load(saved([*values, numpy.arange(3, dtype=">i2"), numpy.array(["ab"])], zipped))
            self.assertEqual([(type(one), one) for one in loaded[:4]], [(type(one), one) for one in values])
            self.assertEqual([one.tolist() for one in loaded[4:]], [[0, 1, 2], ["ab"]])

    def test_whole_model_of_an_older_pytorch(self):
        net, picture = Net().eval(), torch.rand(1, 1, 4, 4)
        right, optimizer = net(picture), torch.optim.SGD(net.parameters(), 0.1)
        convolution, norm, pool = net.layers
        del convolution.padding_mode, convolution._reversed_padding_repeated_twice, pool.divisor_override
        del norm.track_running_stats, norm.num_batches_tracked
        for zipped in (True, False):
            calls.clear()
            loaded, loaded_optimizer = torch.load(saved([net, optimizer], zipped))
            self.assertTrue(torch.equal(loaded.own_method(picture), right))
            self.assertIs(loaded_optimizer.param_groups[0]["params"][0], loaded.layers[0].weight)
            loaded.train()(picture)
            self.assertEqual(calls, [])

    def test_python_2(self):
        def text(value):
            return b"U" + bytes([len(value)]) + value

        state = b"(K\x03" + text(b"<") + b"NNNJ\xff\xff\xff\xffJ\xff\xff\xff\xffK\x00tb"
        dtype = b"cnumpy\ndtype\n" + text(b"f8") + b"K\x00K\x01\x87R" + state
        body = b"\x80\x02cnumpy.core.multiarray\nscalar\n" + dtype + text(struct.pack("<d", 0.7)) + b"\x86R."
        head = b"".join(pickle.dumps(part, 2) for part in (torch.serialization.MAGIC_NUMBER, 1001, {}))
        for options in ({}, {"weights_only": False}):
            self.assertEqual(torch.load(io.BytesIO(head + body + pickle.dumps([], 2)), **options), 0.7)

    def test_code_is_refused(self):
        net = Net()
        tensor_with_attributes = torch._tensor._rebuild_from_type_v2
        for value in (
            Plain(),
            Restoring(),
            Reducing(note, ()),
            Reducing(Net, (1,)),
            Reducing(getattr, (net, "__class__")),
            Reducing(net.remember, (1,)),
            Reducing(tensor_with_attributes, (net.remember, torch.Tensor, (), {})),
            Reducing(Options, (), {"append": net.remember, "extend": net.remember}, iter([1, 2])),
            numpy.array([None]),
        ):
            with self.subTest(value):
                file = saved(value)
                calls.clear()
                with self.assertRaisesRegex(pickle.UnpicklingError, "TORCH_FORCE_NO_WEIGHTS_ONLY_LOAD"):
                    torch.load(file)
                self.assertEqual(calls, [])

    def test_a_stricter_choice_stands(self):
        with self.assertRaises(pickle.UnpicklingError):
            torch.load(saved(argparse.Namespace()), weights_only=True)
        with mock.patch.dict(os.environ, TORCH_FORCE_WEIGHTS_ONLY_LOAD="1"), self.assertRaises(pickle.UnpicklingError):
            torch.load(saved(argparse.Namespace()))
