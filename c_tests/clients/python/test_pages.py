"""How pages pass between processes, with paging_driver.c in the driver's place."""

import ctypes
import multiprocessing
import os
import unittest
from pathlib import Path

from support import thc

from thc._install import pages

PAGE = 4096
driver = ctypes.CDLL(os.environ["PAGING_DRIVER"])
driver.own_pages.restype = ctypes.c_void_p
pages._driver = lambda: driver


def in_another_process(function, *arguments):
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        return pool.apply(function, arguments)


def some_handle():
    return pages.handle_of(driver.own_pages(), 1, 0)[0]


def files_and_mappings():
    return len(os.listdir("/proc/self/fd")), Path("/proc/self/maps").read_text().count("memfd:page")


def fill(handle, offset, size):
    """Tells whether that has left nothing behind."""
    before, mapping = files_and_mappings(), pages.mapping_of(handle, 0, peers=[1])
    ctypes.memset(mapping.start + offset, 7, size)
    del mapping
    return files_and_mappings() == before


class Pages(unittest.TestCase):
    def test_receiver_writes_to_the_senders_memory(self):
        address, size = driver.own_pages() + PAGE + 512, 290 * PAGE
        handle, offset = pages.handle_of(address, size, 0)
        self.assertTrue(in_another_process(fill, handle, offset, size))
        self.assertEqual(ctypes.string_at(address - 1, size + 2), b"\0" + size * b"\7" + b"\0")

    def test_sender_that_has_ended_is_named(self):
        with self.assertRaisesRegex(thc.Error, "has ended"):
            pages.mapping_of(in_another_process(some_handle), 0, [])

    def test_handle_with_another_secret_or_address_gets_nothing(self):
        handle = some_handle()
        mark, name, secret, start = pages._HEAD.unpack_from(handle)
        for wrong in ((bytes(32), start), (secret, PAGE)):
            with self.assertRaisesRegex(thc.Error, "has ended or freed it"):
                pages.mapping_of(pages._HEAD.pack(mark, name, *wrong) + handle[pages._HEAD.size :], 0, [])
        self.assertTrue(in_another_process(fill, handle, 0, 1))

    def test_blocks_in_one_page_share_a_mapping(self):
        (first, _), (second, offset) = (pages.handle_of(driver.own_pages() + at, 512, 0) for at in (0, 1024))
        self.assertIs(pages.mapping_of(first, 0, []), pages.mapping_of(second, 0, []))
        self.assertEqual(offset, 1024)
