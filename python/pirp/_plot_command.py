"""`pirp plot`, which the program hands over to."""

import argparse
import io
import os
import sys
import tempfile
from pathlib import Path

from pirp import InputError, load


def main() -> int:
    try:
        from pirp.pictures import KINDS, draw
    except ImportError as error:
        print(f"pirp: {error}", file=sys.stderr)
        return 1
    parser = argparse.ArgumentParser(prog="pirp plot", description="Draw a result that was exported as JSON.")
    parser.add_argument("result", metavar="RESULT.json", help="a JSON export; - is standard input")
    parser.add_argument("--out", type=Path, action="append", required=True, metavar="FILE", help=".png, .svg or .pdf")
    parser.add_argument("--kind", choices=KINDS, help="one picture, in place of all that apply")
    arguments = parser.parse_args()
    try:
        figure = draw(load(arguments.result), arguments.kind)
        for path in arguments.out:
            if path.suffix.lower() not in (".png", ".svg", ".pdf", ".jpg", ".eps") or not path.parent.is_dir():
                raise InputError(f"{path}: name a .png, .svg or .pdf file in a folder that exists")
            picture = io.BytesIO()
            figure.savefig(picture, format=path.suffix[1:].lower(), dpi=130)
            _replace(path, picture.getvalue())
    except (InputError, OSError) as error:
        print(f"pirp: {error}", file=sys.stderr)
        return 2 if isinstance(error, InputError) else 1
    return 0


def _replace(path: Path, contents: bytes) -> None:
    with tempfile.TemporaryDirectory(dir=path.parent, prefix=".pirp-") as folder:
        whole = Path(folder, path.name)
        whole.write_bytes(contents)
        os.replace(whole, path)
