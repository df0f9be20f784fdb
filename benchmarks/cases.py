"""What is timed. File names are those that `inputs` makes."""

from dataclasses import dataclass

API, COMMAND, HTTP = INTERFACES = ("Python", "Command", "HTTP")


@dataclass(frozen=True)
class Workload:
    command: str  # the arguments of `scoregaze`; the other interfaces take their files from them
    interfaces: tuple[str, ...] = INTERFACES


CASES = {
    "Help": Workload("--help", (COMMAND,)),
    **{f"Photo of {size} MP": Workload(f"align {size}mp.jpg piece.mid") for size in (1, 8, 48)},
    "Open book, 5 MP": Workload("align book.jpg piece.mid"),
    **{f"File of {count:,} notes": Workload(f"align 8mp.jpg {count}-notes.mid") for count in (200, 5000, 50000)},
    "Score file": Workload("align 8mp.jpg piece.mei"),
    "File of another arrangement": Workload("align 8mp.jpg arranged.mid"),
    "File of another piece": Workload("align 8mp.jpg other.mid"),
    **{
        f"PDF of a {count}-page piece": Workload(f"align {count}-pages.pdf {count}-pages.mid") for count in (1, 10, 100)
    },
    "PDF of 100 pages, the piece on 2": Workload("align album.pdf piece.mid"),
    "Reading a photo of 8 MP": Workload("read 8mp.jpg -o out.musicxml", (API, COMMAND)),
    **{
        f"Reading a PDF of {count} pages": Workload(f"read {count}-pages.pdf -o out.musicxml", (API, COMMAND))
        for count in (10, 100)
    },
    "Published method": Workload("align 8mp.jpg piece.mid --method crf-pairwise", (API, COMMAND)),
    "Export `.html`": Workload("align 8mp.jpg piece.mid -o out.html", (COMMAND, HTTP)),
    **{
        f"Export `.{ending}`": Workload(f"align 8mp.jpg piece.mid -o out.{ending}", (COMMAND,))
        for ending in ("json", "csv", "mid", "musicxml", "mei", "jpg", "pdf")
    },
    **{f"Identify among {count:,} files": Workload(f"identify 8mp.jpg {count}-files") for count in (100, 1000)},
    **{
        f"Video frame, {size}": Workload(f"track {size}.avi clip.mid -o out.jsonl")
        for size in ("720p", "1080p", "2160p")
    },
    "Video frame, 1080p, to `.mp4`": Workload("track 1080p.avi clip.mid -o out.mp4", (COMMAND,)),
    **{f"Batch of {count} photos": Workload(f"batch {count}-photos -o out", (COMMAND,)) for count in (10, 100)},
    "Batch of 100 photos, one worker": Workload("batch 100-photos -o out --workers 1", (COMMAND,)),
    "Evaluate 10 photos": Workload("evaluate labelled", (COMMAND,)),
}
