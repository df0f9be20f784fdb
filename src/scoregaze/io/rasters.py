"""Opens picture files with Pillow, and changes none of Pillow's settings, which belong to the host program."""

import contextlib
import io
import os
import struct
from collections.abc import Iterator
from typing import BinaryIO

import numpy as np
from PIL import Image, ImageFile, JpegImagePlugin, UnidentifiedImageError

from scoregaze.errors import is_out_of_memory
from scoregaze.io.inputs import InputFile

FORMATS = ("PNG", "TIFF", "WEBP", "BMP", "GIF", "JPEG2000", "PPM", "AVIF")  # beside JPEG and HEIF
EXIF_ORIENTATION = 0x0112
JPEG_START, JPEG_END = b"\xff\xd8\xff", b"\xff\xd9"
JPEG_LAST_ROWS_PX = 17  # reaches above the last row of blocks
JPEG_FILL = (127, 128)  # the decoder's grey for blocks that it did not get
PNG_SIGNATURE_BYTES, PNG_CHECKSUM_BYTES, PNG_END_BYTES = 8, 4, 12
PNG_CHUNK_HEADER = struct.Struct(">I4s")
PNG_TAG_CHUNKS = (b"eXIf", b"tEXt", b"zTXt", b"iTXt")


class _Jpeg(JpegImagePlugin.JpegImageFile):
    """A JPEG that may lack its end marker, as some cameras write it, but none of its picture."""

    _lacks_end = False

    def load_read(self, read_bytes: int) -> bytes:
        if (data := super().load_read(read_bytes)) or self._lacks_end:
            return data
        self._lacks_end = True
        return JPEG_END

    def load_end(self) -> None:
        if self._lacks_end:
            rows = -(-JPEG_LAST_ROWS_PX // (self.decoderconfig or (1,))[0])
            bottom = self.im.crop((0, max(self.height - rows, 0), self.width, self.height))
            if np.isin(np.array(bottom), JPEG_FILL).all():
                raise OSError("its last rows are missing")


@contextlib.contextmanager
def opened_raster(file: InputFile) -> Iterator[ImageFile.ImageFile]:
    """Yields the picture, not yet decoded. What goes wrong in decoding it becomes an error that names the file."""
    with file.open() as stream:
        try:
            yield _open(stream, file.head)
        except UnidentifiedImageError as error:
            raise file.error(
                "not a picture or PDF that can be read (JPEG, PNG, HEIC, TIFF, WebP and PDF are)"
            ) from error
        except Image.DecompressionBombError as error:
            raise file.error("has more pixels than PIL.Image.MAX_IMAGE_PIXELS allows in this program") from error
        except (OSError, ValueError, SyntaxError, EOFError, TypeError, RuntimeError, struct.error) as error:
            if is_out_of_memory(error):
                raise MemoryError from error
            raise file.error("the picture is cut off or damaged") from error


def _open(stream: BinaryIO, head: bytes) -> ImageFile.ImageFile:
    if head.startswith(JPEG_START):
        return _Jpeg(stream)
    if head[4:8] == b"ftyp" and b"avif" not in head[:32]:
        import pi_heif

        if pi_heif.is_supported(head):
            return pi_heif.HeifImageFile(stream)
    return Image.open(stream, formats=FORMATS)


def orientation(image: ImageFile.ImageFile) -> int:
    """The EXIF orientation, from 1 to 8, that is still to be applied after decoding. This decodes nothing."""
    if image.format == "TIFF":  # which Pillow turns itself
        return 1
    tags = _png_tags(image) if image.format == "PNG" else image
    value = Image.Image.getexif(tags).get(EXIF_ORIENTATION, 1)
    return value if value in range(1, 9) else 1


def _png_tags(image: ImageFile.ImageFile) -> Image.Image:
    """A one-pixel PNG with this one's tags. They may follow the pixels, where Pillow finds them only by decoding."""
    assert image.fp
    Image.new("1", (1, 1)).save(written := io.BytesIO(), "PNG")
    chunks = [written.getvalue()[:-PNG_END_BYTES]]
    image.fp.seek(PNG_SIGNATURE_BYTES)
    while len(header := image.fp.read(PNG_CHUNK_HEADER.size)) == PNG_CHUNK_HEADER.size:
        length, kind = PNG_CHUNK_HEADER.unpack(header)
        if kind == b"IEND":
            break
        if kind in PNG_TAG_CHUNKS:
            chunks.append(header + image.fp.read(length + PNG_CHECKSUM_BYTES))
        else:
            image.fp.seek(length + PNG_CHECKSUM_BYTES, os.SEEK_CUR)
    tags = Image.open(io.BytesIO(b"".join(chunks)), formats=["PNG"])
    tags.load()
    return tags
