"""Machines in network namespaces, joined by a router that delays, loses and drops multicast.

Run this only inside a network namespace of its own, which stands for the operators' machine.
"""

import contextlib
import fcntl
import heapq
import itertools
import os
import random
import select
import signal
import socket
import struct
import subprocess
import threading
import time
from pathlib import Path

TUNSETIFF, PLAIN_TUN = 0x400454CA, 0x1001
OWN_ADDRESS = "10.77.0.1"
BRING_UP = "ip link set lo up && ip address add {1}/24 dev {0} && ip link set {0} up"


class Network:
    def __init__(self, folder, delay_s, loss):
        assert [name for _, name in socket.if_nameindex() if name.startswith(("e", "w"))] == []
        self.cut_off = set()
        """Addresses."""
        self._delay_s, self._loss = delay_s, loss
        self._shim, source = str(folder / "clock.so"), Path(__file__).with_name("wrong_clock.cpp")
        subprocess.run(["c++", "-shared", "-fPIC", "-w", source, "-o", self._shim], check=True)
        self._links = {}
        self._machines = []
        self._is_open = True
        subprocess.run(
            BRING_UP.format(self._link(OWN_ADDRESS), OWN_ADDRESS), shell=True, check=True
        )
        self._thread = threading.Thread(target=self._route)
        self._thread.start()

    def boot(self, address, clock_ahead_s, command, **options):
        """Its calendar is off by that much, and so is the time since it was booted."""
        link = self._link(address)
        script = (
            f"echo >&0 && read _ && mount -t tmpfs shm /dev/shm && {BRING_UP.format(link, address)}"
            f' && exec "$@"'
        )
        apart = ["unshare", "--net", "--mount", "--time", f"--monotonic={abs(clock_ahead_s)}"]
        ours, theirs = socket.socketpair()
        with ours, theirs:
            machine = subprocess.Popen(
                [*apart, "--fork", "sh", "-c", script, "sh", *map(str, command)],
                stdin=theirs,
                env={**os.environ, "LD_PRELOAD": self._shim, "CLOCK_AHEAD_S": str(clock_ahead_s)},
                start_new_session=True,
                **options,
            )
            self._machines.append(machine)
            ours.settimeout(30)
            ours.recv(1)
            subprocess.run(["ip", "link", "set", link, "netns", str(machine.pid)], check=True)
            ours.send(b"\n")
        return machine

    def close(self):
        for machine in self._machines:
            os.killpg(machine.pid, signal.SIGTERM)
        self._is_open = False
        self._thread.join()

    def _link(self, address):
        name, tun = f"wifi{len(self._links)}", os.open("/dev/net/tun", os.O_RDWR)
        fcntl.ioctl(tun, TUNSETIFF, struct.pack("16sH22x", name.encode(), PLAIN_TUN))
        self._links = {**self._links, address: tun}
        return name

    def _route(self):
        dice, order, under_way = random.Random(0), itertools.count(), []
        while self._is_open:
            wait = max(0.0, under_way[0][0] - time.monotonic()) if under_way else 0.05
            for tun in select.select(self._links.values(), [], [], wait)[0]:
                # A link that is being moved, or is not up yet, fails.
                with contextlib.suppress(OSError):
                    if (
                        to := self._way_of(packet := os.read(tun, 65536))
                    ) and dice.random() >= self._loss:
                        due = time.monotonic() + self._delay_s
                        heapq.heappush(under_way, (due, next(order), to, packet))
            while under_way and under_way[0][0] <= time.monotonic():
                with contextlib.suppress(OSError):
                    os.write(*heapq.heappop(under_way)[2:])

    def _way_of(self, packet):
        ends = {socket.inet_ntoa(packet[12:16]), to := socket.inet_ntoa(packet[16:20])}
        return packet[0] >> 4 == 4 and not ends & self.cut_off and self._links.get(to)
