"""One protected path during one audit, with the canary that stands in it or beside it."""

from __future__ import annotations

import os
import stat
from contextlib import closing

from canary import create_canary, read_canary
from entries import model_in
from folders import Obstacle, descend
from mounts import read_mounts, source_of
from survey import Surveyor


class Site:
    def __init__(self, order: dict) -> None:
        self.order = order
        self.names = [order["canary"], order["create"]]
        self.folder, self.beside = descend(order["path"])
        self.existing = self.beside and self.folder.status_of(self.beside)
        self.descriptor: int | None = None
        self.report = {
            "kind": "file" if self.existing else "missing" if self.beside else "folder",
            "folder": self.folder.path,
            "device": str(self.folder.status().st_dev),
            "isOnRootDevice": self.folder.status().st_dev == os.stat("/").st_dev,
        }
        self.mounts = read_mounts()
        source = source_of(self.folder.path, self.mounts)
        if source:
            self.report["source"] = source
        if self.beside:
            self.report["beside"] = self.beside
        if self.existing and not stat.S_ISREG(self.existing.st_mode):
            raise Obstacle("it is neither a folder nor a plain file")
        if self.report["kind"] == "missing" and self.folder.path == "/":
            raise Obstacle(f"not even /{self.beside} exists there, so the path may be misspelt")

    def survey(self, surveyor: Surveyor) -> dict:
        if self.existing:
            return surveyor.of_file(os.path.join(self.folder.path, self.beside), self.existing)
        return surveyor.of_way(self.folder.path) if self.beside else surveyor.of_folder(self.folder)

    def plant(self, limits: dict[str, int]) -> None:
        self.report["survey"] = self.survey(Surveyor(self.mounts, limits))
        name, text = self.order["canary"], self.order["text"]
        self.descriptor = create_canary(self.folder, name, text, model_in(self.folder))

    def look(self) -> dict:
        """What is there now. A write shows even if the path no longer leads to the folder."""
        seen = {"isCreated": self.folder.status_of(self.order["create"]) is not None}
        if self.descriptor is not None:
            seen["text"] = read_canary(self.descriptor)
        return seen

    def retrace(self) -> dict:
        """The control: whether the configured path still leads to the canary, and to the file."""
        with closing(descend(self.order["path"])[0]) as folder:
            file = self.existing and folder.status_of(self.beside)
            # A launcher may have made the missing folder meanwhile, to mount something over it.
            holder = self.folder if self.report["kind"] == "missing" else folder
            found = self.descriptor is not None and holder.status_of(self.order["canary"])
        return {
            "hasFile": bool(file and stat.S_ISREG(file.st_mode)),
            "hasCanary": bool(found and os.path.samestat(found, os.fstat(self.descriptor))),
        }
