#!/usr/bin/python3 -IS
# SPDX-License-Identifier: GPL-2.0
"""A player that must wake every 10 ms, and a real-time backup that takes its CPU for 200 ms."""

import os
import time


def rename(name: str) -> None:
    with open("/proc/self/comm", "w", encoding="ascii") as comm:
        comm.write(name)


def backup() -> None:
    rename("backup")
    os.sched_setscheduler(0, os.SCHED_FIFO, os.sched_param(50))
    time.sleep(0.5)
    until = time.monotonic() + 0.2
    while time.monotonic() < until:
        pass
    time.sleep(1)


def main() -> None:
    os.sched_setaffinity(0, {0})
    if os.fork() == 0:
        backup()
        os._exit(0)

    rename("player")
    os.sched_setscheduler(0, os.SCHED_FIFO, os.sched_param(10))
    for _ in range(100):
        time.sleep(0.01)
    os.wait()


if __name__ == "__main__":
    main()
