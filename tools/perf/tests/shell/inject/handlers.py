# SPDX-License-Identifier: GPL-2.0
"""For perf script: say what each handler is given."""


def sched__sched_process_exec(name, context, cpu, secs, nsecs, pid, comm, callchain,
                              filename, exec_pid, old_pid, sample):
    print("exec", filename, exec_pid if sample["injected"] else "-", sample["injected"],
          sample["sample"]["period"])


def trace_unhandled(name, context, fields, sample):
    print(name, sample["injected"])
