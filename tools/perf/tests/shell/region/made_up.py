#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0
"""made_up.py DIR: perf region report with made-up recordings, and so with exact answers."""

import csv
import json
import pathlib
import subprocess
import sys

sys.path.insert(0, str(pathlib.Path(__file__).parent.parent / "timer"))
from harness import PERF, US, expect, one, run_tests, select, tests_in  # noqa: E402
from stream import T0, Stream, pad  # noqa: E402

BEGIN, END = "sched:sched_waking", "sched:sched_switch"
ODD = b'=a,"b"\n\x1b\xff'


class Regions(Stream):
    def __init__(self, note="0 - wait"):
        super().__init__(events=(BEGIN, END))
        for number, event in enumerate((BEGIN, END), 1):
            text = pad(f"{event}\0".encode())
            self.records.append(self.record(78, self.pack("QQ", 2, number) + text))
        for number, role in enumerate(("begin", "end") if note else (), 1):
            text = pad(f"region {role} 0 {note}\0".encode())
            self.records.append(self.record(78, self.pack("QQ", 5, number) + text))

    def begin(self, time, **more):
        self.event(BEGIN, time, **more)

    def end(self, time, **more):
        self.event(END, time, **more)

    def span(self, start, ns, **more):
        self.begin(start, **more)
        self.end(start + ns, **more)

    def program(self, time, name=None, tid=10, ident=0, kind=None):
        kind = kind or (0x101 if name is None else 0x100)
        body = self.pack("HHIQ", kind, 0, len(name or b""), ident) + pad(name or b"")
        body += self.pack("iiQIIQ", tid, tid, T0 + time, 0, 0, 1)
        self.records.append(self.record(23, body))

    def exit(self, time, tid):
        body = self.pack("IIIIQ", tid, 1, tid, 1, T0 + time)
        self.records.append(self.record(4, body + self.trailer(time)))

    def run(self, directory, *args, tool=("region", "report")):
        path = self.write(directory).path
        return subprocess.run([PERF, *tool, "-f", "-i", path, *args], capture_output=True,
                              stdin=subprocess.DEVNULL, check=False)

    def output(self, directory, *args, **more):
        result = self.run(directory, *args, **more)
        assert result.returncode == 0, result.stderr
        return result.stdout.decode()

    def json(self, directory, *args):
        return json.loads(self.output(directory, "--json", *args))

    def durations(self, directory, *args):
        return [region["duration_ns"] for region in self.json(directory, *args)["slowest"]]

    def refuses(self, directory, words, *args):
        result = self.run(directory, *args)
        assert result.returncode in (1, 129) and not result.stdout, result
        assert words in result.stderr.decode(), result.stderr
        assert "damaged" in words or b"ordered event" not in result.stderr, result.stderr


def hundred():
    stream = Regions()
    for i in range(1, 101):
        stream.span(i * 1000 * US, i * US, pid=i % 2, prio=-i, comm=b"odd" if i % 2 else ODD)
    return stream


def test_figures(directory):
    """count, total, percentiles, and the slowest with their fields"""
    result = hundred().json(directory, "--top", "3")
    expect(one(result["regions"]), name="wait", count=100, unended=0, total_ns=5050 * US,
           p50_ns=50 * US, p99_ns=99 * US, max_ns=100 * US)
    assert [region["duration_ns"] for region in result["slowest"]] == [100000, 99000, 98000]
    expect(result["slowest"][1], name="wait", tid=10, comm="alice", start_time=T0 + 99000 * US,
           fields={"comm": "odd", "pid": 1, "prio": -99, "target_cpu": 0})
    assert "wait 100 0 5.05ms 50.0us 99.0us 100us" in " ".join(hundred().output(directory).split())


def test_selection(directory):
    """-s groups, --min leaves out, --order sorts and --hist counts"""
    rows = hundred().json(directory, "-s", "pid", "--order", "region")["regions"]
    assert [(row["name"], row["region"], row["total_ns"]) for row in rows] == [
        ("0", "wait", 2550 * US), ("1", "wait", 2500 * US)]
    expect(one(hundred().json(directory, "--min", "98us")["regions"]), count=3)
    buckets = hundred().json(directory, "--hist")["histogram"]
    assert [bucket["count"] for bucket in buckets] == [1, 1, 2, 4, 8, 16, 33, 35]
    expect(buckets[-1], from_ns=65536, below_ns=131072)


def test_text_stays_text(directory):
    """a field stays text in JSON, CSV and a terminal"""
    one(hundred().json(directory, "-s", "comm")["regions"], name=ODD.decode(errors="replace"))
    rows = list(csv.DictReader(hundred().output(directory, "-s", "comm", "-x,").splitlines()))
    one(rows, name="'=a,\"b\"\\n\\x1b\\xff", count="50")
    rows = list(csv.DictReader(hundred().output(directory, "--top", "1", "-x,").splitlines()))
    assert one(rows)["fields"].endswith("pid=0 prio=-100 target_cpu=0")
    assert "\x1b" not in hundred().output(directory, "-s", "comm", "--hist")


def test_second_begin(directory):
    """a second begin leaves the first unended, unless the pair nests"""
    stream = Regions()
    stream.begin(0)
    stream.span(10, 5)
    stream.end(100)
    result = stream.json(directory)
    expect(one(result["regions"]), count=1, unended=1, total_ns=5)
    expect(result["quality"], unbegun=1, open_at_end=0)
    assert stream.durations(directory, "--nest") == [100, 5]


def test_threads(directory):
    """events pair within a thread, across CPUs, and each CPU's idle task is a thread"""
    stream = Regions()
    for time, where in enumerate(({"tid": 10}, {"tid": 20}, {"tid": 0}, {"tid": 0, "cpu": 1})):
        stream.begin(time, **where)
    stream.end(100, tid=10, cpu=1)
    stream.end(201, tid=20)
    stream.end(302, tid=0)
    stream.end(403, tid=0, cpu=1)
    assert stream.durations(directory) == [400, 300, 200, 100]


def test_exit(directory):
    """a region ends with its thread, and does not pair with the next of that ID"""
    stream = Regions()
    stream.begin(0)
    stream.program(1, b"own")
    stream.exit(10, 10)
    stream.end(20)
    stream.program(21)
    stream.begin(30)
    expect(stream.json(directory)["quality"], ended=0, unended=3, open_at_end=1, unbegun=2)


def test_key(directory):
    """--key pairs across threads, by fields whose names may differ"""
    stream = Regions("0 pid=next_pid,prio=next_prio wait")
    stream.begin(0, pid=1, prio=23)
    stream.begin(1, pid=12, prio=3)
    stream.begin(2, pid=7)
    stream.begin(3, pid=7)
    stream.end(100, tid=20, next_pid=1, next_prio=23)
    stream.end(201, tid=30, cpu=1, next_pid=12, next_prio=3)
    stream.end(303, next_pid=7)
    stream.end(402, next_pid=7)
    assert stream.durations(directory) == [300, 200, 100]
    assert stream.durations(directory, "--nest") == [400, 300, 200, 100]
    assert stream.durations(directory, "--key", "cpu") == [97]


def test_late_loss(directory):
    """a loss that is reported after an end still discards that region"""
    stream = Regions()
    stream.span(0, 5, cpu=1)
    stream.program(8, b"own")
    stream.span(10, 90)
    stream.program(110)
    stream.lost(500, 1, 2)
    stream.span(600, 7, cpu=1)
    result = stream.json(directory)
    assert [region["duration_ns"] for region in result["slowest"]] == [102, 7, 5]
    expect(result["quality"], lost=2, discarded=1)


def test_gaps(directory):
    """nothing pairs across a gap, or across a program's failure to send"""
    stream = Regions()
    stream.begin(0)
    stream.program(10, ident=T0 + 50, kind=0x102)
    stream.span(20, 100)
    stream.span(200, 3)
    stream.program(300, b"first")
    stream.program(400, ident=2)
    result = stream.json(directory)
    assert [region["duration_ns"] for region in result["slowest"]] == [3]
    expect(result["quality"], gaps=1, failed_sends=1, discarded=2, unbegun=2)


def test_wait(directory):
    """an end that waited for room keeps its own time, and the wait is told"""
    stream = Regions()
    stream.program(0, b"short")
    stream.program(1000, ident=990 << 24 | 1 << 23)
    assert stream.durations(directory) == [10]
    expect(stream.json(directory)["quality"], waits=1, failed_sends=0)


def test_any_recording(directory):
    """--pair works on a file that has no pairs, and one event can be in two"""
    stream = Regions(note=None)
    stream.span(0, 5)
    stream.span(12, 5)
    stream.refuses(directory, "has no regions")
    rows = stream.json(directory, "--pair", f" {BEGIN} , {END}", "--pair", f"off={END},*waking")
    expect(one(rows["regions"], name=BEGIN), count=2, total_ns=10)
    expect(one(rows["regions"], name="off"), count=1, unended=1, total_ns=7)


def test_refusals(directory):
    """a wrong option is named"""
    for words, *args in (("It has:\n  comm pid prio target_cpu tid cpu", "-s", "query"),
                         ("of sched:sched_switch", "--key", "prio"),
                         ("has no event 'a:b'", "--pair", f"a:b,{END}"),
                         ("two events", "--pair", BEGIN),
                         ("two events", "--pair", f"{BEGIN},{END},{END}"),
                         ("two different events", "--pair", f"{END},{END}"),
                         ("a time such as", "--min", "5"),
                         ("region, count", "--order", "speed"),
                         ('no phase "x"', "--phase", "x"),
                         ("Only one of", "--json", "-x,")):
        hundred().refuses(directory, words, *args)
    Regions("0").refuses(directory, "damaged")


def nested():
    stream = Regions()
    stream.mark(-5, b"late")
    stream.program(0, b"outer")
    stream.begin(10, comm=b"query")
    stream.program(20, b"inner")
    stream.begin(25, tid=20)
    stream.end(30)
    stream.program(40)
    stream.program(50)
    stream.end(60)
    return stream


def test_samples(directory):
    """a sample is in its thread's innermost region, and --region takes any depth"""
    def script(*args):
        return nested().output(directory, "-F", "trace:tid,region", *args, tool=("script",)).split()

    assert script() == "10 wait 20 wait 10 inner 10 [none]".split()
    assert script("--region", "outer") == "10 wait 10 inner".split()
    assert script("--region", "wait", "--region-field", "comm") == "10 query 20 [empty]".split()
    result = nested().run(directory, "--region", "other", tool=("script",))
    assert result.returncode and b'"inner"' in result.stderr, result


def test_timeline(directory):
    """the timeline has slices on each thread's track, and spans for keys"""
    events = json.loads(nested().output(directory, "--trace-json"))["traceEvents"]
    assert {e["name"]: (e["tid"], e["dur"]) for e in select(events, ph="X")} == {
        "outer": (10, 0.05), "wait": (10, 0.02), "inner": (10, 0.02)}
    one(events, ph="M", name="thread_name", args={"name": "alice"})
    one(events, ph="i", name="late")
    expect(one(events, ph="i", name="wait"), cat="unended", tid=20)

    path = directory / "timeline"
    assert "Slowest" in nested().output(directory, "--key", "cpu", "--trace-json", path)
    events = json.loads(path.read_text())["traceEvents"]
    assert one(events, ph="b")["id"] == one(events, ph="e")["id"]


if __name__ == "__main__":
    run_tests(tests_in(globals()), "region", pathlib.Path(sys.argv[1]))
