# SPDX-License-Identifier: GPL-2.0
"""binding.py [FILE]: the injected records of FILE, or a live one, through the perf module."""

import ctypes
import fcntl
import os
import struct
import sys

import perf

IOC_INJECT = 0x4018240C


def show(event):
    print(event.type == perf.RECORD_INJECT, event.kind, event.id, event.name, event.value,
          event.data if event.kind == perf.INJECT_USER else len(event.data))


def live():
    cpus, threads = perf.cpu_map(), perf.thread_map(os.getpid())
    evsel = perf.evsel(type=perf.TYPE_SOFTWARE, config=perf.COUNT_SW_DUMMY, sample_id_all=1,
                       sample_type=perf.SAMPLE_TID)
    evsel.open(cpus=cpus, threads=threads)
    evlist = perf.evlist(cpus, threads)
    evlist.add(evsel)
    evlist.mmap()
    fd = next(n for n in range(3, 20) if "perf_event" in os.path.realpath(f"/proc/self/fd/{n}"))
    text = ctypes.create_string_buffer(b"live")
    fcntl.ioctl(fd, IOC_INJECT,
                struct.pack("HHIQQ", perf.INJECT_USER, 0, 4, 5, ctypes.addressof(text)))
    show(evlist.read_on_cpu(0))


if len(sys.argv) > 1:
    perf.session(perf.data(sys.argv[1]), inject=show).process_events()
else:
    live()
