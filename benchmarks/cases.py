"""What is timed. File names are those that `inputs` makes."""

from dataclasses import dataclass

API, COMMAND, HTTP = INTERFACES = ("Python", "Command", "HTTP")


@dataclass(frozen=True)
class Case:
    command: str  # the arguments of `scoregaze`; the other interfaces take their files from them
    interfaces: tuple[str, ...] = INTERFACES


CASES = {
    "Help": Case("--help", (COMMAND,)),
    **{f"Photo of {size} MP": Case(f"align {size}mp.jpg piece.mid") for size in (1, 8, 48)},
    "Open book, 5 MP": Case("align book.jpg piece.mid"),
    **{f"File of {count:,} notes": Case(f"align 8mp.jpg {count}-notes.mid") for count in (200, 5000, 50000)},
    "File of another piece": Case("align 8mp.jpg other.mid"),
    **{f"PDF of a {count}-page piece": Case(f"align {count}-pages.pdf {count}-pages.mid") for count in (1, 10, 100)},
    "PDF of 100 pages, the piece on 2": Case("align album.pdf piece.mid"),
    "Published method": Case("align 8mp.jpg piece.mid --method crf-pairwise", (API, COMMAND)),
    "Export `.html`": Case("align 8mp.jpg piece.mid -o out.html", (COMMAND, HTTP)),
    **{
        f"Export `.{ending}`": Case(f"align 8mp.jpg piece.mid -o out.{ending}", (COMMAND,))
        for ending in ("json", "csv", "mid", "mei", "jpg", "pdf")
    },
    **{f"Identify among {count:,} files": Case(f"identify 8mp.jpg {count}-files") for count in (100, 1000)},
    **{f"Video frame, {size}": Case(f"track {size}.avi clip.mid -o out.jsonl") for size in ("720p", "1080p", "2160p")},
    "Video frame, 1080p, to `.mp4`": Case("track 1080p.avi clip.mid -o out.mp4", (COMMAND,)),
    **{f"Batch of {count} photos": Case(f"batch {count}-photos -o out", (COMMAND,)) for count in (10, 100)},
    "Batch of 100 photos, one worker": Case("batch 100-photos -o out --workers 1", (COMMAND,)),
    "Evaluate 10 photos": Case("evaluate labelled", (COMMAND,)),
}
