"""One file with the licence notices of all that the set-up program holds."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Iterator
from importlib.metadata import distributions
from pathlib import Path

from lanesmith_installer.errors import SetupError
from windows_setup.runtime import conda_python
from windows_setup.tools import RECIPE, Tools

# Those of Python's conda packages that runtime.py takes files from. SQLite is in the public domain.
CONDA_PARTS = (
    *("python", "vc14_runtime", "vcomp14", "openssl"),
    *("bzip2", "libexpat", "libffi", "liblzma", "libzlib"),
)
_NOTICE = re.compile(r"(LICEN[CS]E|COPYING|NOTICE)(?!.*\.(rtf|docx|pyc?)$)", re.IGNORECASE)
# PyAV's wheel has no notices for these. notices/bundled-libraries.txt accounts for each.
IN_PYAV = {
    *("avcodec", "avdevice", "avfilter", "avformat", "avutil", "swresample", "swscale"),
    *("libSvtAv1Enc", "libdav1d", "libopus", "libvmaf", "libvpl", "libvpx", "libx264", "libx265"),
    *("libfreetype", "libfribidi", "libharfbuzz", "libunibreak", "libiconv", "libz"),
    *("libsharpyuv", "libwebp", "libwebpmux", "libgcc_s_seh", "libstdc++", "libwinpthread"),
}


def licence_notices(tools: Tools, packages: Path) -> str:
    held = {file.name.partition("-")[0] for file in packages.glob("av.libs/*.dll")}
    if new := held - IN_PYAV:
        raise SetupError(f"PyAV now holds {', '.join(sorted(new))}: add to {RECIPE / 'notices'}")
    nsis = tools.conda_folder() / "NSIS/COPYING"
    parts = [
        *((file.stem, [file]) for file in sorted((RECIPE / "notices").iterdir())),
        *_of_python(conda_python(tools)),
        *_of_packages(packages),
        ("NSIS, in the set-up program and the uninstaller", [nsis]),
    ]
    return "".join(_section(title, files) for title, files in parts)


def _of_python(folder: Path) -> Iterator[tuple[str, Iterable[Path]]]:
    records = (json.loads(file.read_bytes()) for file in folder.glob("conda-meta/*.json"))
    named = {record["name"]: record for record in records}
    for name in CONDA_PARTS:
        licences = Path(named[name]["extracted_package_dir"], "info/licenses")
        yield f"{name} {named[name]['version']}", filter(_is_notice, licences.iterdir())


def _of_packages(folder: Path) -> Iterator[tuple[str, Iterable[Path]]]:
    for package in sorted(distributions(path=[str(folder)]), key=lambda each: each.name.lower()):
        if package.name != "lanesmith":
            files = (folder / file for file in package.files or ())
            yield f"{package.name} {package.version}", filter(_is_notice, files)


def _is_notice(file: Path) -> bool:
    return _NOTICE.match(file.name) is not None


def _section(title: str, files: Iterable[Path]) -> str:
    texts = dict.fromkeys(file.read_text("utf-8", "replace").strip() for file in sorted(files))
    if not texts:
        raise SetupError(f"{title} comes with no licence notice")
    return "\n\n".join([f"{'=' * 80}\n{title}\n{'=' * 80}", *texts, "\n"])
