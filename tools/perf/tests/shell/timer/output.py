#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""output.py DIR [RECORDING KALLSYMS]: the views, their formats, and bad input.

RECORDING was made with --wakeups and --idle.
"""

import csv
import io
import json
import pathlib
import random
import subprocess
import sys

from harness import (MS, PERF, SECOND, US, Recording, Skip, expect, one, run_tests, select,
                     tests_in)
from stream import DEFERRABLE, DELETE, STOCK, T0, TICK, Stream

DIR = pathlib.Path(sys.argv[1])
TICK_PHASE = 12
VIEWS = (["report"], ["report", "--print-lat"], ["report", "--print-runtime"],
         ["report", "--cancelled"], ["report", "--churn"], ["latency"], ["latency", "--hist"],
         ["latency", "--top", "3"], ["wakeups"], ["timehist"],
         ["report", "-s", "function,type,owner,tid,cpu,caller,timer"])


def real():
    if len(sys.argv) < 4:
        raise Skip("needs a real recording, as timer_record.sh gives it")
    return Recording(sys.argv[2], sys.argv[3])


def mixture():
    s = Stream(STOCK)
    s.hr_start(0, MS)
    s.hr_expire(MS + 5, MS)
    s.hr_start(2 * MS, 3 * MS, function="other", tid=20, cpu=1)
    s.hr_expire(3 * MS + 900, 3 * MS, function="other", cpu=1)
    s.wheel_start(TICK, 50)
    s.wheel_cancel(3 * TICK, DELETE)
    return s


def test_width():
    "every view fits 100 columns and ends with its quality"
    s = mixture()
    s.comm(10, b"\xff" * 15)
    for recording in (real(), s.write(DIR)):
        for view in VIEWS:
            text = recording.text(*view)
            assert max(map(len, text.splitlines())) <= 100, max(text.splitlines(), key=len)
            assert text.split("\n\n")[-1].startswith("Quality:"), text


def test_csv():
    "CSV holds what JSON does, in every view"
    recording = real()
    for view in VIEWS:
        key = ("histogram" if "--hist" in view else "worst" if "--top" in view else
               "instances" if "timehist" in view else "timers")
        result = recording.run(*view, "-x", ";")
        assert result.stderr.decode().count("Quality:") == 1
        rows = list(csv.DictReader(io.StringIO(result.stdout.decode()), delimiter=";"))
        objects = recording.json(*view)[key]
        assert len(rows) == len(objects) > 0, view
        for row, item in zip(rows, objects):
            flat = {}
            item.pop("held_by", None)
            for name, value in item.items():
                flat.update({f"{name}_{k}": v for k, v in value.items()}
                            if isinstance(value, dict) else {name: value})
            assert list(row) == list(flat)
            for name, value in flat.items():
                if isinstance(value, str) and (not value.isprintable() or "\\" in value):
                    continue  # The two formats escape it differently: see test_names().
                got = row[name] if isinstance(value, str) else json.loads(row[name] or "null")
                assert got == value, (name, row[name], value)


def test_names():
    "any task name stays text"
    s = mixture()
    s.comm(10, b'=a,"\\\n\x1b[2J\xff\xc3\xa9')
    recording = s.write(DIR)
    expect(one(recording.json("report")["timers"], type="TIMER"),
           owner='=a,"\\\n\x1b[2J\ufffd\xe9')
    rows = list(csv.DictReader(io.StringIO(recording.text("report", "-x", ","))))
    expect(one(rows, type="TIMER"), owner="'=a,\"\\\\\\n\\x1b[2J\\xff\xe9", armed="1")
    for view in VIEWS:
        assert "\x1b" not in recording.text(*view)
    json.loads(recording.text("report", "--trace-json"))


def test_csv_is_unambiguous():
    "names that differ do so in CSV too"
    names = (b"a\n", b"a\\n", b"=a", b"'=a", b'a"', b'a\\"')
    s = Stream()
    for i, name in enumerate(names):
        s.comm(100 + i, name)
        s.hr_start(i, MS, addr=0x100 * i, tid=100 + i)
    rows = csv.DictReader(io.StringIO(s.write(DIR).text("report", "-x", ",")))
    assert len({row["owner"] for row in rows}) == len(names)


def test_apostrophe():
    "the apostrophe in front of a formula is not taken for a separator"
    s = mixture()
    s.comm(10, b"=a")
    rows = csv.DictReader(io.StringIO(s.write(DIR).text("report", "-x", "'")), delimiter="'")
    expect(one(list(rows), type="TIMER"), owner="'=a", pid="10")


def test_filters():
    "filters choose rows, and leave the quality alone"
    recording = mixture().write(DIR)
    for args, wanted in ((["-C", "1"], ["other"]), (["-p", "20"], ["other"]),
                         (["--type", "timer"], ["fn"]), (["--function", "ot*"], ["other"]),
                         (["--type", "TIMER,hrtimer"], ["fn", "fn", "other"]),
                         (["--time", "100.002,100.004"], ["other"]), (["--type", "itimer"], []),
                         (["--cancelled"], ["fn"]), (["--print-lat"], ["other", "fn"]),
                         (["--print-lat", "--top", "1"], ["other"]),
                         (["-s", "function", "--type", "hrtimer"], ["fn", "other"])):
        result = recording.json("report", *args)
        assert [row["function"] for row in result["timers"]] == wanted, (args, result)
        expect(result["quality"], armed=3)


def test_labels():
    "text says which figures are maxima, and which timers are deferrable"
    s = mixture()
    s.wheel_start(4 * TICK, 5, addr=0x2100, function="other", flags=DEFERRABLE)
    s.wheel_expire(90 * TICK, 5, addr=0x2100, function="other")
    recording = s.write(DIR)
    for view in (["report"], ["report", "--print-lat"], ["latency"]):
        assert recording.text(*view).count("(deferrable)") == 1, view
    assert recording.text("latency").splitlines()[3].split() == ["max", "p99"] + ["max"] * 3


def test_comm():
    "--comm selects by a thread's or its process's name, and says if there is none"
    s = mixture()
    s.comm(11, b"a-thread-of-ali", pid=10)
    s.hr_start(4 * TICK, 5 * TICK, addr=0x1100, tid=11, tgid=10)
    recording = s.write(DIR)
    for name, armed in (("bob", 1), ("ali*", 3), ("a-thread-of-alice,bob", 2), ("nobody", 0)):
        expect(recording.json("report", "--comm", name)["quality"], selected=armed)
        assert ("matches none" in recording.text("latency", "--comm", name)) == (not armed)


def test_command_first():
    "the timers of the recorder's command and of its children come first"
    s = Stream()
    s.fork(0, 11, 10)
    for due, late, tid in ((MS, 900, 20), (2 * MS, 5, 11), (3 * MS, 7, 10)):
        s.hr_start(due - 100, due, tid=tid)
        s.hr_expire(due + late, due)
    s.notes("command 10")
    result = s.write(DIR).json("latency")
    for table in ("timers", "worst"):
        assert [row["pid"] for row in result[table]] == [10, 11, 20]


def test_keys_and_order():
    "-s comm joins the runs of a program, and --order sorts by any column"
    s = mixture()
    for tid in range(100, 140):
        s.comm(tid, b"sleep")
        s.hr_start(4 * TICK, 5 * TICK, addr=0x100 * tid, tid=tid)
    recording = s.write(DIR)
    for order, wanted in (("armed", "sleep alice bob"), ("Late max", "bob alice sleep"),
                          ("late", "bob alice sleep"), ("late_ns.max", "bob alice sleep"),
                          ("armed_by", "alice bob sleep")):
        rows = recording.json("report", "-s", "comm", "--order", order)["timers"]
        assert [row["owner"] for row in rows] == wanted.split(), order
    expect(rows[2], armed=40, pid=None)
    recording.refuses("Invalid --order 'size'", "report", "--order", "size")
    assert "no cgroups" in recording.text("report", "-s", "cgroup")


def test_folded():
    "report -g and --folded count the stacks, and a name cannot add a frame"
    s = Stream()
    s.comm(10, b"a;b\n")
    for i, stack in enumerate(("culprit caller", "culprit caller", "other")):
        s.hr_start(i, MS, addr=0x100 * i, stack=stack)
    recording = s.write(DIR)
    assert recording.text("report", "--folded") == (
        "a:b\\n;caller;culprit;fn 2\na:b\\n;other;fn 1\n")
    assert "\n        2 x culprit\n            caller\n" in recording.text("report", "-g")
    assert one(recording.json("report", "-g")["timers"])["stacks"][0] == {
        "armed": 2, "stack": "caller;culprit"}


def test_distant_time():
    "a --time that ends centuries away leaves the rates alone"
    recording = mixture().write(DIR)
    assert recording.json("report", "--time", "1,9999999999") == recording.json("report")


def test_percentiles():
    "percentiles are exact for few values and within 0.8% for many"
    for count, error in ((200, 0), (5000, 0.008)):
        lates = random.Random(count).sample(range(900 * US), count)
        s = Stream()
        for i, late in enumerate(lates):
            s.hr_start(i * MS, i * MS + 1)
            s.hr_expire(i * MS + 1 + late, i * MS + 1)
        result = s.write(DIR).json("latency", "--top", "4")
        lates.sort()
        got = one(result["timers"])["late_ns"]
        for key, wanted in (("p50", lates[count // 2 - 1]), ("p99", lates[count * 99 // 100 - 1])):
            assert abs(got[key] - wanted) <= wanted * error, (key, got, wanted)
        assert [case["late_ns"] for case in result["worst"]] == lates[:-5:-1]
        for bucket in result["histogram"]:
            assert bucket["late"] == sum(bucket["from_ns"] <= v < bucket["below_ns"] for v in lates)
        assert sum(bucket["late"] for bucket in result["histogram"]) == count


def test_perfetto():
    "the timeline has a track for each CPU, and an arrow from each arming to its expiry"
    recording = real()
    assert "Quality:" in recording.text("report", "--trace-json", str(DIR / "trace.json"))
    events = json.loads((DIR / "trace.json").read_text())["traceEvents"]
    tracks = {e["tid"]: e["args"]["name"] for e in select(events, name="thread_name")}
    slices = {(e["tid"], e["ts"]) for e in select(events, ph="X")}
    ends = {e["id"]: e for e in select(events, ph="f")}
    arrows = sorted((tracks[e["tid"]], round(e["ts"] * US), tracks[ends[e["id"]]["tid"]],
                     round(ends[e["id"]]["ts"] * US)) for e in select(events, ph="s"))
    assert arrows and arrows == sorted(
        (f"CPU {i['arm_cpu']}", i["arm_time"], f"CPU {i['cpu']}", i["end_time"])
        for i in select(recording.instances(), outcome="expired") if i["arm_time"])
    assert all((e["tid"], e["ts"]) in slices for e in events if e["ph"] in "sf")


def test_timeline_link():
    "--trace-json writes through a link, and does not replace it"
    link, target = DIR / "link.json", DIR / "target.json"
    target.write_text("old")
    link.symlink_to(target)
    mixture().write(DIR).text("report", "--trace-json", str(link))
    assert link.is_symlink() and json.loads(target.read_text())["traceEvents"]


def test_tick_phase():
    "the tick offset, which is before the boot, is printed with its sign"
    s = Stream()
    s.inject(TICK_PHASE, T0 - s.j0 * TICK)
    text = subprocess.check_output([PERF, "script", "-D", "-f", "-i", s.write(DIR).path],
                                   stdin=subprocess.DEVNULL)
    assert b"tick_phase = %d ns" % (T0 - s.j0 * TICK) in text, text[-500:]


def test_usage():
    "perf timer alone explains its commands"
    text = subprocess.run([PERF, "timer"], capture_output=True, text=True, check=False).stderr
    explained = {line.split()[0] for line in text.splitlines() if len(line.split()) > 4}
    assert {"record", "report", "latency", "wakeups", "timehist", "top"} <= explained, text


def test_abbreviations():
    "record knows the options of perf record by their abbreviations too"
    for option, words in (("--per-thr", "--per-thread would miss"), ("--outp", "needs a value"),
                          ("--comm=x", "need --threshold")):
        result = subprocess.run([PERF, "timer", "record", "--dry-run", option], cwd=DIR,
                                capture_output=True, check=False)
        assert result.returncode and words in result.stderr.decode(), result.stderr


def test_bad_threshold():
    "record --threshold refuses at once what it could not do at the spike"
    for args, words in (("10", "Invalid --threshold"), ("1ms --history 1K", "Invalid --history"),
                        ("1ms -o none/x", "Cannot write none/x"), ("1ms -o -", "plain file"),
                        ("1ms -C x", "Invalid --cpu"), ("1ms -z", "only these go with")):
        result = subprocess.run([PERF, "timer", "record", "--threshold", *args.split()], cwd=DIR,
                                capture_output=True, check=False)
        assert result.returncode and words in result.stderr.decode(), result.stderr


def test_bad_files():
    "a missing, empty, foreign or cut-off file is refused with the cause"
    bad = Recording(DIR / "bad", real().kallsyms)
    bad.refuses("No such file", "report")
    whole = pathlib.Path(real().path).read_bytes()
    pipe = pathlib.Path(mixture().write(DIR).path).read_bytes()
    cases = [(b"", "is empty"), (b"not this\n" * 50, "not a perf data file"),
             (whole[:48] + bytes(8) + whole[56:], "was killed"), (pipe[:3000], "cut off")]
    cases += [(whole[:size], "cut off") for size in (12, 60, 300, len(whole) // 2, len(whole) - 1)]
    for data, words in cases:
        pathlib.Path(bad.path).write_bytes(data)
        for view in ("report", "timehist"):
            bad.refuses(words, view, "--json")

    s = Stream(events=["sched:sched_switch"])
    s.event("sched:sched_switch", SECOND)
    s.write(DIR).refuses("has no timer events", "report")


def test_cut_pipe():
    "a pipe that is cut off is read up to the cut, and says so"
    recording = mixture().write(DIR)
    expect(recording.json("report")["quality"], cut_off=False)
    path = pathlib.Path(recording.path)
    path.write_bytes(path.read_bytes()[:-1])
    result = recording.json("timehist")
    expect(result["quality"], cut_off=True, armed=3, cancelled=0, pending=0, discarded=1)
    expect(one(result["instances"], function="other"), late_ns=900)
    assert "is cut off" in recording.text("report")


def test_damage():
    "a damaged recording never crashes the tool"
    s = mixture()
    recording = s.write(DIR)
    good = pathlib.Path(recording.path).read_bytes()
    rng, length = random.Random(1), len(b"".join(s.records))
    for i in range(60):
        data = bytearray(good)
        for _ in range(6):
            data[-rng.randrange(1, length)] = rng.choice((0, 0x7f, 0x80, 0xff))
        pathlib.Path(recording.path).write_bytes(data)
        result = recording.run(("latency", "wakeups", "timehist")[i % 3], "--json", timeout=300)
        assert result.returncode in (0, 1), (i, result.returncode, result.stderr)


def test_bad_options():
    "a bad option is refused by name, and no file is lost"
    recording = mixture().write(DIR)
    for option, value in (("--type", "wheel"), ("--type", "timer,"), ("--sort", "size"),
                          ("--cpu", "x"), ("--pid", "-3"), ("--time", "9,1"), ("--hz", "0")):
        recording.refuses(f"Invalid {option} '{value}'", "report", option, value)
    recording.refuses("Invalid separator", "report", "-x", "")
    recording.refuses("Only one of", "report", "--json", "-x", ",")
    recording.refuses("is the input", "report", "--trace-json", recording.path)
    (DIR / "kept").write_text("kept")
    Recording(DIR / "none", recording.kallsyms).refuses(
        "No such file", "report", "--trace-json", str(DIR / "kept"))
    assert (DIR / "kept").read_text() == "kept" and not list(DIR.glob("*.tmp"))
    recording.json("report")


run_tests(tests_in(globals()), "output")
