#!/usr/bin/python3 -IS
# SPDX-License-Identifier: GPL-2.0
"""A small server and its client, which between them use every type of timer."""

import os
import signal
import socket
import struct
import time

REQUESTS = 40


def rename(name: str) -> None:
    with open("/proc/self/comm", "w", encoding="ascii") as comm:
        comm.write(name)


def every(which: int, signum: int, seconds: float) -> None:
    signal.signal(signum, lambda *_: None)
    signal.setitimer(which, seconds, seconds)


def serve(peer: socket.socket) -> None:
    """Compute under two profiling timers. A socket's timeout is on the timer wheel."""
    rename("server")
    every(signal.ITIMER_VIRTUAL, signal.SIGVTALRM, 0.04)
    every(signal.ITIMER_PROF, signal.SIGPROF, 0.03)
    peer.setsockopt(socket.SOL_SOCKET, socket.SO_RCVTIMEO, struct.pack("ll", 0, 20000))
    while True:
        try:
            if not peer.recv(1):
                return
        except BlockingIOError:
            continue
        until = time.thread_time() + 0.01
        while time.thread_time() < until:
            sum(range(10000))
        peer.send(b"!")


def request(peer: socket.socket) -> None:
    """Pause between requests with an hrtimer, under a heartbeat."""
    rename("client")
    every(signal.ITIMER_REAL, signal.SIGALRM, 0.1)
    for i in range(REQUESTS):
        peer.send(b"?")
        peer.recv(1)
        time.sleep(0.005 if i % 2 else 0.05)
    signal.setitimer(signal.ITIMER_REAL, 0)


def main() -> None:
    ours, theirs = socket.socketpair()
    if os.fork() == 0:
        ours.close()
        serve(theirs)
        os._exit(0)
    request(ours)
    ours.close()
    os.wait()


if __name__ == "__main__":
    main()
