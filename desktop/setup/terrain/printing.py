"""Printing the terrain map, from the window or from the terrain editor."""

import re
from functools import partial

from PySide6.QtCore import QUrl
from PySide6.QtGui import QDesktopServices

from desktop.shell.banner import Banner
from desktop.shell.files import Files
from desktop.shell.worker import Worker
from rules.core.terrain import Terrain

PRINT_TIP = "A PDF with each footprint's corners from the table's edges, the heights and the pieces"


def print_map(worker: Worker, files: Files, banner: Banner, terrain: Terrain) -> None:
    from desktop.export.terrain_map import save_terrain_map

    name = re.sub(r"[^\w ()-]", "", terrain.source.name)[:80]
    if path := files.ask_to_write("Terrain map", "PDF (*.pdf)", f"{name} terrain map.pdf".strip()):
        opening = "Open it", partial(QDesktopServices.openUrl, QUrl.fromLocalFile(str(path)))
        worker.run(
            f"terrain.map {path}", save_terrain_map, path, terrain, label="Printing", failed=banner.complain,
            done=lambda _: banner.tell(f"Wrote {path.name}.", opening),
        )  # fmt: skip
