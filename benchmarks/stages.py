"""Where the time of a photo goes: python -m benchmarks.stages MIDI PICTURE..."""

import contextlib
import pkgutil
import statistics
import sys
import time
from collections import Counter
from collections.abc import Callable
from typing import Any
from unittest import mock

import scoregaze

RUNS = 15
# None of these runs inside another, or beside one.
STAGES = {
    "Decoding the JPEG": ["io.pictures._RasterPicture.pixels"],
    "Staff network": ["vision.survey.survey_pixels"],
    "Tracing": ["vision.detection.trace_staves"],
    "Comb": ["vision.comb.settle"],
    "Strips and marks network": ["vision.detection.read_staves"],
    "Systems and outline": ["vision.detection.arrange", "vision.detection.paper_outline"],
    "Reading the notation": ["pipeline.read_score"],
    "Chain": ["aligning.decoder.locate_documents"],
    "Heads and report": ["aligning.decoder.link_heads", "aligning.report.matched_system"],
    "`to_dict`": ["result.Alignment.to_dict"],
}
REST, WHOLE = "The rest", "In all"


def stage_seconds(picture: str, midi: str) -> Counter[str]:
    seconds: Counter[str] = Counter(dict.fromkeys(STAGES, 0))

    def timed(stage: str, work: Callable[..., Any]) -> Callable[..., Any]:
        def run(*arguments: Any) -> Any:
            began = time.perf_counter()
            answer = work(*arguments)
            seconds[stage] += time.perf_counter() - began
            return answer

        return run

    with contextlib.ExitStack() as patches:
        for stage, names in STAGES.items():
            for name in (f"scoregaze.{name}" for name in names):
                patches.enter_context(mock.patch(name, timed(stage, pkgutil.resolve_name(name))))
        timed(WHOLE, lambda: scoregaze.align(picture, midi).to_dict())()
    seconds[REST] = seconds[WHOLE] - sum(seconds[stage] for stage in STAGES)
    return seconds


def main(midi: str, *pictures: str) -> None:
    runs = [[stage_seconds(picture, midi) for _ in range(RUNS)] for picture in pictures]
    print(f"| Stage, in ms | {' | '.join(pictures)} |\n|---{'|---' * len(pictures)}|")
    for stage in (*STAGES, REST, WHOLE):
        cells = [f"{1000 * statistics.median(run[stage] for run in own):.0f}" for own in runs]
        print(f"| {stage} | {' | '.join(cells)} |")


if __name__ == "__main__":
    main(*sys.argv[1:])
