"""One protected path during one audit, with the canary that stands in it or beside it."""

from __future__ import annotations

import os
import stat
from contextlib import closing

from canary import create_canary, model_in, read_canary
from folders import Obstacle, descend
from scan import Scanner


class Site:
    def __init__(self, order: dict) -> None:
        self.order = order
        self.names = [order["canary"], order["create"]]
        self.folder, self.beside = descend(order["path"])
        self.existing = self.beside and self.folder.status_of(self.beside)
        self.descriptor: int | None = None
        if self.existing and not stat.S_ISREG(self.existing.st_mode):
            raise Obstacle("it is neither a folder nor a plain file")
        if self.beside and not self.existing and self.folder.path == "/":
            raise Obstacle(f"not even /{self.beside} exists on the host, so the path may be misspelt")

    def describe(self, scanner: Scanner) -> dict:
        folder, device = self.folder, self.folder.status().st_dev
        if self.existing:
            scan = scanner.of_file(os.path.join(folder.path, self.beside), self.existing)
        else:
            scan = scanner.of_way(folder.path) if self.beside else scanner.of_folder(folder)
        site = {"folder": folder.path, "device": str(device), "scan": scan}
        site["isOnRootDevice"] = device == os.stat("/").st_dev
        return {"site": {**site, "beside": self.beside} if self.beside else site}

    def plant(self) -> None:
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
            holder = self.folder if self.beside and not self.existing else folder
            found = self.descriptor is not None and holder.status_of(self.order["canary"])
        return {
            "hasFile": bool(file and stat.S_ISREG(file.st_mode)),
            "hasCanary": bool(found and os.path.samestat(found, os.fstat(self.descriptor))),
        }
