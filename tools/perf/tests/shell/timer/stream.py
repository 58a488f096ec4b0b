# SPDX-License-Identifier: GPL-2.0
"""Write made-up events as a perf pipe file, in the formats of any of three kernels."""

import struct

from harness import MS, SECOND, Recording

OLD, STOCK, PATCHED = range(3)
TASK, SOFT, HARD = 0, 0x10, 0x08
T0 = 100 * SECOND
TICK = 4 * MS
REALTIME_OFFSET = 1_700_000_000 * SECOND
ABS, REL, PINNED, MODE_SOFT, MODE_HARD = 0, 1, 2, 4, 8
DEFERRABLE = 0x80000
DELETE, REARM, EXPIRE, MIGRATE = range(4)

FUNCTIONS = ("_text fn other hrtimer_wakeup tick_nohz_handler hrtick delayed_work_timer_fn "
             "some_work timerfd_tmrproc it_real_fn asm_sysvec_apic_timer_interrupt __schedule "
             "preempt_schedule _raw_spin_unlock_irq __local_bh_enable_ip culprit caller "
             "_etext").split()

# Each field is NAME:TYPE, with the oldest kernel that has it after another colon.
# An underscore at the end of a name keeps it apart from an argument of event().
EVENTS = {
    "timer:hrtimer_setup": "hrtimer:L clockid:i mode:I",
    "timer:hrtimer_start": "hrtimer:L function:L expires:q softexpires:q mode:I was_armed:B:1 "
                           "flags:B:2 offset:q:2 clockid:i:2 base_cpu:I:2",
    "timer:hrtimer_start_expired": "hrtimer:L",
    "timer:hrtimer_cancel": "hrtimer:L",
    "timer:hrtimer_expire_entry": "hrtimer:L now:q function:L expires:q:2 softexpires:q:2 "
                                  "now_mono:q:2 clockid:i:2",
    "timer:hrtimer_expire_exit": "hrtimer:L",
    "timer:hrtimer_rearm": "next_event:q",
    "timer:timer_init": "timer:L",
    "timer:timer_start": "timer:L function:L expires:L bucket_expiry:L:1 now:L flags:I",
    "timer:timer_cancel": "timer:L reason:B:2",
    "timer:timer_expire_entry": "timer:L now:L function:L baseclk:L expires:L:2 flags:I:2",
    "timer:timer_expire_exit": "timer:L",
    "timer:itimer_state": "which:i expires:Q value_sec:q value_nsec:q interval_sec:q "
                          "interval_nsec:q",
    "timer:itimer_expire": "which:i pid:i now:Q",
    "timer:tick_stop": "success:i dependency:i",
    "workqueue:workqueue_queue_work": "work:L function:L",
    "sched:sched_waking": "comm:16s pid:i prio:i target_cpu:i",
    "sched:sched_switch": "prev_comm:16s prev_pid:i prev_prio:i next_comm:16s next_pid:i "
                          "next_prio:i",
    "sched:sched_migrate_task": "pid:i dest_cpu:i",
    "sched:sched_process_exit": "comm:16s",
    "task:task_newtask": "pid:i comm:16s",
    "cpuhp:cpuhp_enter": "cpu_:I target:i idx:i",
    "power:cpu_idle": "state:I cpu_id:I",
}
CAUSES = {
    "irq:irq_handler_entry": "name_:16s",
    "irq:irq_handler_exit": "irq:i",
    "irq:softirq_raise": "vec:I",
    "irq:softirq_entry": "vec:I",
    "irq:softirq_exit": "vec:I",
    "irq:tasklet_entry": "func:L",
    "irq:tasklet_exit": "func:L",
    "irq_vectors:irq_work_entry": "vector:i",
    "nmi:nmi_handler": "handler:L delta_ns:q",
}
COMMON = "common_type:H common_flags:B common_preempt_count:B common_pid:i "
C_TYPES = {"B": "u8", "H": "u16", "I": "u32", "Q": "u64", "i": "s32", "q": "s64", "16s": "char"}
# IDENTIFIER, TID, TIME, CALLCHAIN, CPU and RAW
SAMPLE_TYPE = 1 << 16 | 1 << 1 | 1 << 2 | 1 << 5 | 1 << 7 | 1 << 10


def pad(data):
    return data + bytes(-len(data) % 8)


class Stream:
    """Times are nanoseconds after T0. Jiffy `self.j0` begins at T0."""

    def __init__(self, kernel=PATCHED, bits=64, j0=5_000_000_000, params=True,
                 monotonic=True, resolution=1, events=tuple(EVENTS), overwrite=False):
        self.kernel, self.bits, self.j0 = kernel, bits, j0
        self.params, self.monotonic, self.resolution = params, monotonic, resolution
        self.events, self.records, self.overwrite = list(events), [], overwrite
        self.text = 0xffffffff81000000 if bits == 64 else 0xc1000000
        for tid, name in ((10, b"alice"), (20, b"bob"), (30, b"migration/1")):
            self.comm(tid, name)
        self.event("timer:timer_init", -MS, timer=0x7770)

    def pack(self, layout, *values):
        return struct.pack("<" + layout, *values)

    def record(self, kind, body, misc=0):
        return self.pack("IHH", kind, misc, 8 + len(body)) + body

    def trailer(self, time=-T0, cpu=0):
        return self.pack("iiQIIQ", 0, 0, T0 + time, cpu, 0, 1)

    def comm(self, tid, name, pid=None):
        body = self.pack("II", pid or tid, tid) + pad(name + b"\0")
        self.records.append(self.record(3, body + self.trailer()))

    def lost(self, time, cpu, count):
        self.records.append(self.record(2, self.pack("QQ", 1, count) + self.trailer(time, cpu)))

    def lost_at_end(self, count):
        self.records.append(self.record(13, self.pack("Q", count) + self.trailer()))

    def inject(self, param, value):
        body = self.pack("HHIQQ", 1, 0, 8, param, value % 2**64)
        self.records.append(self.record(23, body + self.trailer(-2 * MS)))

    def update(self, kind, body):
        self.records.append(self.record(78, self.pack("QQ", kind, 1) + pad(body)))

    def notes(self, *notes):
        self.update(5, "".join(f"{note}\0" for note in notes).encode())

    def fork(self, time, tid, parent):
        body = self.pack("IIIIQ", tid, parent, tid, parent, T0 + time)
        self.records.append(self.record(7, body + self.trailer(time)))

    def mark(self, time, text):
        body = self.pack("HHIQ", 2, 0, len(text), 0) + pad(text)
        self.records.append(self.record(23, body + self.trailer(time)))

    def address(self, function):
        return self.text + 0x100 * FUNCTIONS.index(function)

    def fields(self, name):
        for field in (COMMON + {**EVENTS, **CAUSES}[name]).split():
            field, code, since = (field + ":0").split(":")[:3]
            if int(since) <= self.kernel:
                yield field, code.replace("L", "Q" if self.bits == 64 else "I")

    def event(self, name, time, cpu=0, tid=10, ctx=TASK, tgid=None, global_tid=None,
              stack="", **values):
        if name not in self.events:
            return
        number = self.events.index(name) + 1
        values.update(common_type=number, common_flags=ctx, common_pid=global_tid or tid)
        for field in ("function", "func", "handler"):
            if values.get(field):
                values[field] = self.address(values[field])
        chain = [self.address(function) + 8 for function in stack.split()]
        raw = b""
        for field, code in self.fields(name):
            value = values.get(field, b"" if code == "16s" else 0)
            raw += self.pack(code, value if code.islower() else value % 256**struct.calcsize(code))
        raw += bytes(-(len(raw) + 4) % 8)
        body = self.pack(f"QiiQIIQ{len(chain)}QI", number, tgid or tid, tid, T0 + time, cpu, 0,
                         len(chain), *chain, len(raw))
        self.records.append(self.record(9, body + raw, misc=1))

    def hr_start(self, time, expires, slack=0, addr=0x1000, function="fn", offset=0, clockid=1,
                 was_armed=0, flags=0, mode=ABS, **where):
        if was_armed and self.kernel == OLD:
            self.event("timer:hrtimer_cancel", time - 1, hrtimer=addr, **where)
        soft = T0 + expires + offset
        self.event("timer:hrtimer_start", time, hrtimer=addr, function=function, mode=mode,
                   softexpires=soft, expires=soft + slack, was_armed=was_armed, offset=offset,
                   flags=flags | was_armed, clockid=clockid, base_cpu=where.get("cpu", 0), **where)

    def hr_entry(self, time, expires, slack=0, batch=None, addr=0x1000, function="fn", offset=0,
                 clockid=1, dequeue=True, **where):
        where = {"ctx": HARD, "tid": 20, **where}
        if self.kernel == OLD and dequeue:
            self.event("timer:hrtimer_cancel", time - 1, hrtimer=addr, **where)
        now, soft = T0 + (time if batch is None else batch), T0 + expires + offset
        self.event("timer:hrtimer_expire_entry", time, hrtimer=addr, function=function,
                   now=now + offset, now_mono=now, softexpires=soft, expires=soft + slack,
                   clockid=clockid, **where)

    def hr_exit(self, time, addr=0x1000, **where):
        self.event("timer:hrtimer_expire_exit", time, hrtimer=addr,
                   **{"ctx": HARD, "tid": 20, **where})

    def hr_expire(self, time, expires, run=100, **more):
        self.hr_entry(time, expires, **more)
        self.hr_exit(time + run, **{k: more[k] for k in ("addr", "cpu", "ctx", "tid") if k in more})

    def wheel_start(self, time, expires, bucket=None, addr=0x2000, function="fn", flags=0, **where):
        self.event("timer:timer_start", time, timer=addr, function=function, flags=flags,
                   expires=self.j0 + expires, bucket_expiry=self.j0 + (bucket or expires + 1),
                   now=self.j0 + time // TICK, **where)

    def wheel_cancel(self, time, reason, addr=0x2000, **where):
        self.event("timer:timer_cancel", time, timer=addr, reason=reason, **where)

    def wheel_entry(self, time, expires, bucket=None, now=None, addr=0x2000, function="fn", flags=0,
                    dequeue=True, **where):
        where = {"ctx": SOFT, "tid": 20, **where}
        if dequeue:
            self.wheel_cancel(time - 1, EXPIRE, addr, **where)
        self.event("timer:timer_expire_entry", time, timer=addr, function=function, flags=flags,
                   expires=self.j0 + expires, baseclk=self.j0 + (bucket or expires + 1),
                   now=self.j0 + (time // TICK if now is None else now), **where)

    def wheel_exit(self, time, addr=0x2000, **where):
        self.event("timer:timer_expire_exit", time, timer=addr, **{"ctx": SOFT, "tid": 20, **where})

    def wheel_expire(self, time, expires, run=100, **more):
        self.wheel_entry(time, expires, **more)
        self.wheel_exit(time + run, **{k: more[k] for k in ("addr", "cpu", "tid") if k in more})

    def format(self, name):
        text = f"name: {name.split(':')[1]}\nID: {self.events.index(name) + 1}\nformat:\n"
        offset = 0
        for field, code in self.fields(name):
            size = struct.calcsize(code)
            declared = field.rstrip("_") + "[16]" * (code == "16s")
            text += (f"\tfield:{C_TYPES[code]} {declared};\toffset:{offset};\tsize:{size};"
                     f"\tsigned:{int(code.islower())};\n" + "\n" * (field == "common_pid"))
            offset += size
        return (text + '\nprint fmt: "event"\n').encode()

    def tracing_data(self):
        data = b"\x17\x08\x44tracing0.6\0" + bytes([0, self.bits // 8])
        data += self.pack("I", 4096) + b"header_page\0" + self.pack("Q", 1) + b"\n"
        data += b"header_event\0" + bytes(8)
        data += self.pack("II", 0, len(self.events))
        for name in self.events:
            text = self.format(name)
            data += name.split(":")[0].encode() + b"\0" + self.pack("IQ", 1, len(text)) + text
        data = pad(data + bytes(16))
        return self.record(66, self.pack("II", len(data), 0)) + data

    def attr(self, number):
        # sample_id_all, use_clockid and write_backward
        flags = 1 << 18 | self.monotonic << 25 | self.overwrite << 27
        attr = self.pack("IIQQQQQ", 2, 96, number, 1, SAMPLE_TYPE, 0, flags)
        return self.record(64, attr + bytes(44) + self.pack("iQ", self.monotonic, number))

    def write(self, directory):
        data = self.pack("QQ", int.from_bytes(b"PERFILE2", "little"), 16)
        data += b"".join(self.attr(i + 1) for i in range(len(self.events)))
        if self.params:
            data += self.record(80, self.pack("QQQqqq", 35, TICK, self.resolution,
                                              REALTIME_OFFSET, 0, REALTIME_OFFSET + 37 * SECOND))
        data += self.tracing_data()
        data += self.record(1, self.pack("iiQQQ", -1, 0, self.text, 0x10000, self.text) +
                            pad(b"[kernel.kallsyms]_text\0") + self.trailer(), misc=1)
        (directory / "data").write_bytes(data + b"".join(self.records))
        (directory / "kallsyms").write_text("".join(
            f"{self.text + 0x100 * i:x} T {name}\n" for i, name in enumerate(FUNCTIONS)))
        return Recording(directory / "data", directory / "kallsyms")
