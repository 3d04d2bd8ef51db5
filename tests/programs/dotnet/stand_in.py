"""Stands in for a runtime whose layout attune does not know, or whose diagnostics misbehave.

It loads a library of the runtime's name, runs three functions in memory of no file, and serves the
diagnostics socket. The arguments are that library and one of FAULTS.
"""

import contextlib
import ctypes
import mmap
import os
import socket
import struct
import sys
import threading
import time
from pathlib import Path

FAULTS = ("none", "truncated", "garbage", "silent", "refusing", "endless rundown", "flood")
PROVIDER = "Microsoft-Windows-DotNETRuntime"
METHOD_LOAD, MODULE_LOAD, ASSEMBLY_LOAD = 143, 152, 154
IS_JITTED_AT_TIER_1 = 8 | 4 << 7
SIZE = 64
LOOP = bytes.fromhex("55 4889e5 48ffcf 75fb 5d c3")
FIRST, SECOND, CALLER = range(3)


def call(index):
    return b"\xe8" + struct.pack("<i", (index - CALLER) * SIZE - 11 - 8 * index)


def wide(text):
    return (text + "\0").encode("utf-16le")


def number(value):
    return bytes([value]) if value < 0x80 else bytes([value % 0x80 + 0x80]) + number(value >> 7)


class Stream:
    def __init__(self):
        self.bytes = b"Nettrace\x14\0\0\0!FastSerialization.1"
        self._start("Trace")
        self.bytes += bytes(24) + struct.pack("<Q", 10**9) + bytes(16) + b"\x06"
        self._sequence = 0
        for event in (METHOD_LOAD, MODULE_LOAD, ASSEMBLY_LOAD):
            metadata = struct.pack("<I", event) + wide(PROVIDER) + struct.pack("<I", event)
            self._block("MetadataBlock", b"\x80\0" + number(len(metadata)) + metadata)

    def _start(self, name):
        self.bytes += (
            b"\x05\x05\x01" + struct.pack("<III", 2, 2, len(name)) + name.encode() + b"\x06"
        )

    def _block(self, name, events):
        self._start(name)
        self.bytes += struct.pack("<I", 20 + len(events))
        self.bytes += bytes(-len(self.bytes) % 4) + struct.pack("<HH16x", 20, 1) + events + b"\x06"

    def add(self, event, payload):
        fields = (event, self._sequence, 1, 0, os.getpid(), 1, len(payload))
        self._block("EventBlock", b"\x87" + b"".join(map(number, fields)) + payload)
        self._sequence += 1

    def add_method(self, start, name):
        fixed = struct.pack("<QQQIII", start, 1, start, SIZE, 0x06000001, IS_JITTED_AT_TIER_1)
        self.add(METHOD_LOAD, fixed + wide("Made.Up") + wide(name) + wide(""))


def stream_of(code, fault):
    stream = Stream()
    stream.add(ASSEMBLY_LOAD, struct.pack("<QQQI", 1, 0, 0, 0))
    stream.add(
        MODULE_LOAD, struct.pack("<QQQ", 1, 1, 0) + wide("System.Private.CoreLib") + bytes(20)
    )
    stream.add_method(code + CALLER * SIZE, "Caller")
    stream.add_method(code + FIRST * SIZE, "First")
    stream.bytes += b"\xa5" * 100 if fault == "garbage" else b""
    stream.add_method(code + SECOND * SIZE, "Second")
    return stream.bytes[:-9] if fault == "truncated" else stream.bytes


def reply(kind, payload):
    return b"DOTNET_IPC_V1\0" + struct.pack("<HBBH", 20 + len(payload), 0xFF, kind, 0) + payload


def flood(connection, code):
    stream = Stream()
    stream.add_method(code, "x" * 30_000)
    connection.sendall(stream.bytes)
    sent = len(stream.bytes)
    stream.add_method(code, "x" * 30_000)
    with contextlib.suppress(OSError):
        while True:
            connection.sendall(stream.bytes[sent:])


def serve(server, code, fault):
    sessions = []
    while True:
        connection, _ = server.accept()
        request = connection.recv(4096)
        sessions.append(connection)
        if fault == "refusing":
            connection.send(reply(0xFF, bytes(4)))
        elif request[17] == 1 and fault in ("endless rundown", "flood"):
            continue
        elif request[17] == 1:
            sessions[struct.unpack("<Q", request[20:])[0] - 1].close()
        elif fault == "flood" and wide(PROVIDER) not in request:
            connection.send(reply(0, struct.pack("<Q", len(sessions))))
            threading.Thread(target=flood, args=(connection, code), daemon=True).start()
        elif fault != "silent":
            is_live = wide(PROVIDER) in request
            stream = stream_of(code, fault) if is_live else Stream().bytes
            connection.send(reply(0, struct.pack("<Q", len(sessions))) + stream)


def main(library, fault):
    assert fault in FAULTS
    memory = mmap.mmap(
        -1, mmap.PAGESIZE, mmap.MAP_PRIVATE, mmap.PROT_READ | mmap.PROT_WRITE | mmap.PROT_EXEC
    )
    code = ctypes.addressof(ctypes.c_char.from_buffer(memory)) + SIZE
    # Between the calls it copies its argument again, from where it has pushed that.
    caller = (
        bytes.fromhex("55 4889e5 57 57")
        + call(FIRST)
        + bytes.fromhex("5f 57 90")
        + call(SECOND)
        + b"\xc9\xc3"
    )
    memory.write(b"".join(part.ljust(SIZE, b"\xcc") for part in (b"", LOOP, LOOP, caller)))

    started = Path("/proc/self/stat").read_text().rsplit(")", 1)[1].split()[19]
    server = socket.socket(socket.AF_UNIX)
    server.bind(f"{os.environ['TMPDIR']}/dotnet-diagnostic-{os.getpid()}-{started}-socket")
    server.listen()
    threading.Thread(target=serve, args=(server, code, fault), daemon=True).start()
    ctypes.CDLL(library)
    print("ready", flush=True)
    run = ctypes.CFUNCTYPE(None, ctypes.c_long)(code + CALLER * SIZE)
    while time.process_time() < 0.6:
        run(5_000_000)
    sys.stdin.read()


if __name__ == "__main__":
    main(*sys.argv[1:])
