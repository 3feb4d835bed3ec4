"""Packs and unpacks .osz archives."""

from __future__ import annotations

import io
import shutil
import zipfile
import zlib
from collections.abc import Mapping
from pathlib import Path

from lanesmith_osu.errors import InputError
from lanesmith_osu.files import confined_parts, explained
from lanesmith_osu.names import legal_name

MAX_UNPACKED_BYTES = 2**30
MAX_FILES = 20_000
MAX_DEPTH = 16
ENCRYPTED = 1
# The other methods can't be unpacked a bounded piece at a time, and the game writes neither.
METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)


def extract_osz(archive: Path, folder: Path) -> None:
    """Into an empty folder. The whole listing is checked before anything is written."""
    try:
        with explained(archive, "unpacked"), _open(archive) as opened:
            for member, parts in _checked_members(archive, opened):
                target = folder.joinpath(*(legal_name(part, 255) for part in parts))
                target.parent.mkdir(parents=True, exist_ok=True)
                # zipfile stops at the declared size, so a member can't outgrow the check.
                with opened.open(member) as source, target.open("wb") as copy:
                    shutil.copyfileobj(source, copy)
    except (zipfile.BadZipFile, zlib.error, EOFError, ValueError, NotImplementedError) as error:
        raise InputError(f"{archive}: not an .osz archive, or a damaged one") from error


def _open(archive: Path) -> zipfile.ZipFile:
    try:
        return zipfile.ZipFile(archive, metadata_encoding="utf-8")
    except UnicodeDecodeError:  # osu!stable writes names in Shift JIS
        return zipfile.ZipFile(archive, metadata_encoding="cp932")


def _checked_members(
    archive: Path, opened: zipfile.ZipFile
) -> list[tuple[zipfile.ZipInfo, list[str]]]:
    members = [member for member in opened.infolist() if not member.filename.endswith(("/", "\\"))]
    if len(members) > MAX_FILES:
        raise InputError(f"{archive}: holds more than the limit of {MAX_FILES} files")
    if sum(member.file_size for member in members) > MAX_UNPACKED_BYTES:
        raise InputError(
            f"{archive}: unpacks to more than {MAX_UNPACKED_BYTES >> 20} MB, the limit"
        )
    found = []
    for member in members:
        parts = confined_parts(member.filename)
        if parts is None or len(parts) > MAX_DEPTH:
            raise InputError(f"{archive}: {member.filename[:80]!r} is no path inside a mapset")
        if member.flag_bits & ENCRYPTED or member.compress_type not in METHODS:
            raise InputError(f"{archive}: encrypted, or compressed in a way that osu! doesn't use")
        if parts[0] != "__MACOSX":
            found.append((member, parts))
    # People zip the set's folder rather than its files.
    while len({parts[0] for _, parts in found}) == 1 and all(len(parts) > 1 for _, parts in found):
        found = [(member, parts[1:]) for member, parts in found]
    return found


def pack_osz(files: Mapping[str, bytes | Path]) -> bytes:
    """The same files always give the same bytes."""
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name, content in files.items():
            if isinstance(content, Path):
                with explained(content, "read"):
                    content = content.read_bytes()
            member = zipfile.ZipInfo(name)
            member.external_attr = 0o644 << 16
            is_text = name.lower().endswith(".osu")
            archive.writestr(member, content, zipfile.ZIP_DEFLATED if is_text else None)
    return packed.getvalue()
