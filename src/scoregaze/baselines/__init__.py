"""The method of Liang Chen and Kun Duan, *MIDI-Assisted Egocentric Optical Music Recognition*, and its baselines.

Sections, equations and figures named in these modules are the article's.
"""

from scoregaze.baselines.debug import stages
from scoregaze.baselines.reading import align_pictures

__all__ = ["align_pictures", "stages"]
