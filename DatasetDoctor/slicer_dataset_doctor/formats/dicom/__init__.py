"""DICOM scans, RTSTRUCT and SEG. Only geometry, pixels and structures are read: no other tag can reach an output."""

from .elements import is_dicom, recognises

__all__ = ["is_dicom", "recognises"]
