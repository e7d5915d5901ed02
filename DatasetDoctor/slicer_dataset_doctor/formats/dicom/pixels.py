"""The stored values of a DICOM file's frames, one frame at a time."""

from pathlib import Path
from typing import Any

import numpy as np

from ...model import limits
from ...model.errors import TooLargeError, UnreadableError
from ...model.grid import Array
from .elements import PIXELS, UNDEFINED_LENGTH, Elements, number

PIXEL_TAGS = (
    *("Rows", "Columns", "NumberOfFrames", "BitsAllocated", "BitsStored", "PixelRepresentation"),
    *("PhotometricInterpretation", "RescaleSlope", "RescaleIntercept"),
)
_WHOLE_NUMBERS = 0x7FE00010
_END_OF_FRAGMENTS = b"\xfe\xff\xdd\xe0\0\0\0\0"


def refuse_large_slices(width: int, height: int) -> None:
    if width * height * 4 > limits.SLICE_BYTES:
        raise TooLargeError(f"It claims slices of more than {limits.SLICE_BYTES >> 20} MB each.")


class Pixels:
    def __init__(self, elements: Elements, tags: Any) -> None:
        """`tags` are those that have been read so far."""
        self._elements, self._bits = elements, int(tags.BitsAllocated)
        self.shape, self.count = (int(tags.Rows), int(tags.Columns)), int(number(tags, "NumberOfFrames", 1)) or 1
        refuse_large_slices(*self.shape)
        elements.read(PIXELS, ["Rows"])
        tag, length = elements.enter([PIXELS, PIXELS + 1, _WHOLE_NUMBERS]) or (0, 0)
        kind = "f" if tag != _WHOLE_NUMBERS else "i" if tags.get("PixelRepresentation") else "u"
        self._dtype = np.dtype(f"{'<' if elements.little_endian else '>'}{kind}{max(1, self._bits // 8)}")
        self._stored_bits = int(tags.get("BitsStored") or self._bits)
        self._start = elements.file.tell()
        self._packed = self._fragments() if length == UNDEFINED_LENGTH else None
        self._frame_bits = self._bits * self.shape[0] * self.shape[1]
        if self._packed is None and 8 * length < self._frame_bits * self.count:
            raise EOFError
        # Against the standard, some writers start each frame of bits with a new byte. Only the length tells.
        packed, padded = -(-self._frame_bits * self.count // 8), -(-self._frame_bits // 8) * self.count
        if length in (padded, padded + 1) and length > packed + packed % 2:
            self._frame_bits += -self._frame_bits % 8

    def _fragments(self) -> list[bytes]:
        from pydicom import encaps

        data = self._elements.file.read()
        data = data[: data.rindex(_END_OF_FRAGMENTS)]
        if hasattr(encaps, "generate_frames"):  # from pydicom 3 on
            return list(encaps.generate_frames(data, number_of_frames=self.count))
        return list(encaps.generate_pixel_data_frame(data, self.count))

    def frame(self, index: int) -> Array:
        """[row, column], without what the unused bits hold."""
        size = self.shape[0] * self.shape[1]
        if self._packed is not None:
            values = self._decompressed(self._packed[index])
        else:
            start, skipped = divmod(index * self._frame_bits, 8)  # a frame of bits need not start with a byte
            self._elements.file.seek(self._start + start)
            values = np.frombuffer(self._elements.file.read((skipped + size * self._bits + 7) // 8), self._dtype)
            if self._bits == 1:
                values = np.unpackbits(values, bitorder="little")[skipped : skipped + size]
        return self.without_unused_bits(values.reshape(self.shape))

    def without_unused_bits(self, values: Array) -> Array:
        unused = self._bits - self._stored_bits if self._dtype.kind != "f" else 0
        # The shift back repeats the sign bit of a signed type.
        return (values << unused) >> unused if unused > 0 else values

    def _decompressed(self, frame: bytes) -> Array:
        """ITK has every codec but reads only whole files, so it is given a file of one frame."""
        from tempfile import TemporaryDirectory

        import pydicom
        import SimpleITK

        unsupported = UnreadableError("Its compressed pixels are damaged, or in a form that is not supported.")
        if self._bits == 1:
            raise unsupported
        one = pydicom.Dataset()
        one.file_meta = pydicom.dataset.FileMetaDataset()
        one.file_meta.TransferSyntaxUID = self._elements.syntax
        one.is_little_endian, one.is_implicit_VR = True, False
        one.SOPClassUID, one.SOPInstanceUID = pydicom.uid.SecondaryCaptureImageStorage, "1"
        one.Rows, one.Columns = self.shape
        one.SamplesPerPixel, one.PhotometricInterpretation = 1, "MONOCHROME2"
        one.BitsAllocated, one.BitsStored, one.HighBit = self._bits, self._stored_bits, self._stored_bits - 1
        one.PixelRepresentation = int(self._dtype.kind == "i")
        one.add(pydicom.DataElement("PixelData", "OB", pydicom.encaps.encapsulate([frame]), is_undefined_length=True))
        with TemporaryDirectory() as folder:
            one.save_as(file := str(Path(folder, "frame.dcm")), write_like_original=False)
            try:
                image = SimpleITK.ReadImage(file, imageIO="GDCMImageIO")
            except RuntimeError as error:
                raise unsupported from error
        return SimpleITK.GetArrayFromImage(image).astype(self._dtype)
