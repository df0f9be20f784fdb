"""Decodes with FFmpeg, past damage."""

from collections.abc import Callable, Iterator
from typing import Any

import av

MAX_FAULTS_IN_A_ROW = 1000  # in the file's own structure, after which it is taken to have ended


def undamaged_frames(
    file: av.container.InputContainer, streams: list[Any], on_damage: Callable[[int], None] = lambda _: None
) -> Iterator[Any]:
    """`on_damage` is told the index of the stream of each packet that is passed over."""
    faults = 0
    while faults < MAX_FAULTS_IN_A_ROW:
        try:
            for packet in file.demux(*streams):
                faults = 0
                try:
                    yield from packet.decode()
                except av.FFmpegError:
                    on_damage(packet.stream_index)
            return
        except av.InvalidDataError:
            faults += 1
        except av.FFmpegError:  # the connection or the disk has gone
            return
