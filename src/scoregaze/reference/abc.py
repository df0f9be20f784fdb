"""Splits an ABC file into what Verovio can read: it takes one voice of one tune, and passes over endings."""

import re

ENDING = re.compile(r"(?:(?<=\|)|\[)(\d)[\d,-]*")
VOICE = re.compile(r"^V: *(\S+)(.*)\n|\[V: *([^\s\]]+)([^\]\n]*)\]", re.MULTILINE)


def split_abc(text: str) -> list[list[str]]:
    """For each tune, each voice as a tune of its own. An ending becomes the chord symbol "ending 1"."""
    text = re.sub(r"(?m)^(%.*|[wW]:.*)\n", "", text + "\n")
    parts = (re.split(r"(?m)(^K:.*\n)", tune, maxsplit=1) for tune in re.split(r"(?m)^(?=X:)", text))
    return [_voices(*own) for own in parts if len(own) > 1]


def _voices(header: str, key: str, body: str) -> list[str]:
    body, music = body.split("\n\n")[0] + "\n", dict[str, str]()
    changes = list(VOICE.finditer(body))
    names = [first[1] if (first := VOICE.search(header)) else "1", *(one[1] or one[3] for one in changes)]
    starts, stops = [0, *(one.end() for one in changes)], [*(one.start() for one in changes), len(body)]
    for name, start, stop in zip(names, starts, stops, strict=True):
        music[name] = music.get(name, "") + ENDING.sub(r'"ending \1"', body[start:stop])
    opening = ("" if header.startswith("X:") else "X:1\n") + VOICE.sub("", header) + key
    return [opening + re.sub(r"\n\s*\n", "\n", own).lstrip() for own in music.values() if "|" in own]
