"""Reads and writes a glTF, GLB or VRM file: its JSON document and binary buffers."""

import base64
import copy
import json
import struct
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import numpy as np
import pygltflib

from cosim.arrays import Floats, Ints
from cosim.errors import InputError
from cosim.files import read_bytes
from cosim.formats.gltf_document import read_document

MAX_BYTES, MAX_NUMBERS = 1_000_000_000, 100_000_000
_COMPONENTS = {5120: "i1", 5121: "u1", 5122: "<i2", 5123: "<u2", 5125: "<u4", 5126: "<f4"}
_WIDTHS = {"SCALAR": 1, "VEC2": 2, "VEC3": 3, "VEC4": 4, "MAT4": 16}
_REPLACED = ("matrix", "uri")
_FAULTS = (
    ArithmeticError,
    AttributeError,
    LookupError,
    OSError,
    RecursionError,
    TypeError,
    ValueError,
    struct.error,
)
_PACKED = ("EXT_meshopt_compression", "KHR_meshopt_compression")
_IMAGES = {".png": "png", ".jpg": "jpeg", ".jpeg": "jpeg", ".webp": "webp", ".ktx2": "ktx2"}


@contextmanager
def blaming(path: Path) -> Iterator[None]:
    """Convert the exceptions caused by an invalid document to an InputError naming the file."""
    try:
        with np.errstate(over="raise", invalid="raise"):
            yield
    except InputError as error:
        raise InputError(error.cause, path) from error
    except _FAULTS as error:
        raise InputError(f"this is not valid glTF: {error!s:.200}", path) from error


def item(items: list[Any], index: Any, kind: str) -> Any:
    """Return what an index in the document refers to."""
    if type(index) is not int or not 0 <= index < len(items):
        raise InputError(f"it refers to {kind} {index!r:.20}, and has {len(items)}")
    return items[index]


class GltfFile:
    """A document, with all its buffers in memory.

    Attributes:
        path: Where it was read from.
        document: pygltflib's model of it.
    """

    def __init__(self, path: Path | None = None) -> None:
        """Read a file, or begin an empty one."""
        self.path, self._buffers, self._text = path or Path(), list[bytes](), "{}"
        self.document = pygltflib.GLTF2(asset=pygltflib.Asset(generator="dacs"))
        if path is not None:
            self._read(path)

    def _read(self, path: Path) -> None:
        data = read_bytes(path, MAX_BYTES)
        with blaming(path):
            text, inside = (data, b"") if path.suffix.lower() == ".gltf" else _chunks(data)
            self._text = text.decode("utf-8-sig")
            self.document = read_document(self._text)
            if not self.document.asset.version.startswith("2."):
                raise InputError(f"this is glTF {self.document.asset.version}; export version 2")
            for packed in {*_PACKED} & {*self.document.extensionsUsed}:
                raise InputError(f"its buffers are packed with {packed}; export it without that")
            uris = (buffer.uri for buffer in self.document.buffers)
            self._buffers = [inside if uri is None else self._fetch(uri) for uri in uris]

    def copy(self) -> "GltfFile":
        """Return a copy that can be extended independently."""
        twin = copy.copy(self)
        twin.document, twin._buffers = copy.deepcopy(self.document), [*self._buffers]
        return twin

    def numbers(self, index: int) -> Floats:
        """Return an accessor's (N, width) values."""
        own = item(self.document.accessors, index, "accessor")
        kind, shape = np.dtype(_COMPONENTS[own.componentType]), (own.count, _WIDTHS[own.type])
        if not 0 < own.count * shape[1] <= MAX_NUMBERS:
            raise InputError(f"accessor {index} has {own.count:,} elements")
        values = np.zeros(shape) if own.bufferView is None else self._view(own, kind, shape)
        if sparse := own.sparse:
            places = np.dtype(_COMPONENTS[sparse.indices.componentType])
            rows = self._view(sparse.indices, places, (sparse.count, 1))[:, 0].astype(int)
            values[rows] = self._view(sparse.values, kind, (sparse.count, shape[1]))
        if not np.isfinite(values).all():
            raise InputError(f"accessor {index} holds a number that is not finite")
        return np.maximum(values / np.iinfo(kind).max, -1.0) if own.normalized else values

    def image(self, index: int) -> bytes:
        """Return an image's encoded bytes."""
        own = item(self.document.images, index, "image")
        if own.uri:
            return self._fetch(own.uri)
        return self._bytes(item(self.document.bufferViews, own.bufferView, "buffer view"))

    def add_numbers(self, values: Floats | Ints, component: str = "<f4") -> int:
        """Add (N, width) values, and return their accessor."""
        numbers = values.astype(component)
        kind = next(name for name, width in _WIDTHS.items() if width == values.shape[1])
        accessor = pygltflib.Accessor(
            bufferView=self._add_view(numbers.tobytes()),
            componentType=next(code for code, own in _COMPONENTS.items() if own == component),
            count=len(numbers),
            type=kind,
        )
        accessor.min, accessor.max = numbers.min(axis=0).tolist(), numbers.max(axis=0).tolist()
        self.document.accessors.append(accessor)
        return len(self.document.accessors) - 1

    def write(self, path: Path) -> None:
        """Write one self-contained file: text for .gltf, otherwise binary."""
        whole = self.copy()
        document, blob = whole.document, bytearray()
        with blaming(self.path):
            for image in (own for own in document.images if own.uri and own.uri[:5] != "data:"):
                image.mimeType = (
                    image.mimeType or f"image/{_IMAGES[Path(image.uri).suffix.lower()]}"
                )
                image.bufferView, image.uri = whole._add_view(self._fetch(image.uri)), None
            whole._unstride()
            for view in document.bufferViews:
                data = whole._bytes(view)
                view.buffer, view.byteOffset = 0, len(blob)
                blob += data + bytes(-len(data) % 4)
            document.buffers = [pygltflib.Buffer(byteLength=len(blob))]
            plain = json.loads(document.gltf_to_json(indent=None))
            _restore(plain, json.loads(self._text))
            if is_text := path.suffix.lower() == ".gltf":
                encoded = base64.b64encode(blob).decode()
                plain["buffers"][0]["uri"] = f"data:application/octet-stream;base64,{encoded}"
            text = json.dumps(plain, separators=(",", ":"), allow_nan=False).encode()
        path.write_bytes(text if is_text else _binary(text, bytes(blob)))

    def _unstride(self) -> None:
        """Repack strided views: only vertex data may have a stride, but some exporters add one."""
        document = self.document
        used = {skin.inverseBindMatrices for skin in document.skins}
        used |= {
            k for a in document.animations for own in a.samplers for k in (own.input, own.output)
        }
        used |= {own.indices for mesh in document.meshes for own in mesh.primitives}
        for index in sorted(used - {None}):
            own = item(document.accessors, index, "accessor")
            if own.bufferView is not None and document.bufferViews[own.bufferView].byteStride:
                kind = np.dtype(_COMPONENTS[own.componentType])
                tight = self._view(own, kind, (own.count, _WIDTHS[own.type])).astype(kind)
                own.bufferView, own.byteOffset = self._add_view(tight.tobytes()), 0

    def _add_view(self, data: bytes) -> int:
        view = pygltflib.BufferView(buffer=len(self._buffers), byteLength=len(data))
        self._buffers.append(data)
        self.document.bufferViews.append(view)
        return len(self.document.bufferViews) - 1

    def _bytes(self, view: Any) -> bytes:
        start, buffer = view.byteOffset or 0, item(self._buffers, view.buffer, "buffer")
        if not 0 <= start <= start + view.byteLength <= len(buffer):
            raise InputError(f"buffer {view.buffer} ends before one of its views does")
        return bytes(buffer[start : start + view.byteLength])

    def _view(self, owner: Any, kind: np.dtype[Any], shape: tuple[int, int]) -> Floats:
        view = item(self.document.bufferViews, owner.bufferView, "buffer view")
        strides = (view.byteStride or kind.itemsize * shape[1], kind.itemsize)
        # NumPy checks that the strides stay inside the bytes.
        found: Any = np.ndarray(shape, kind, self._bytes(view), owner.byteOffset or 0, strides)
        return np.array(found, dtype=float)

    def _fetch(self, uri: str) -> bytes:
        if uri.startswith("data:"):
            return base64.b64decode(uri.partition(",")[2])
        folder = self.path.parent.resolve()
        target = (folder / unquote(uri)).resolve()
        if "://" in uri or not target.is_relative_to(folder):
            raise InputError(f"{uri!r:.100} is outside the file's own folder, so it is not read")
        try:
            return read_bytes(target, MAX_BYTES)
        except InputError as error:
            raise InputError(f"{uri!r:.100}: {error.cause}") from error


def _chunks(data: bytes) -> tuple[bytes, bytes]:
    """Return a GLB file's JSON and its buffer."""
    magic, _, length, size, kind = struct.unpack_from("<4sIII4s", data)
    if (magic, kind) != (b"glTF", b"JSON") or length > len(data):
        raise InputError("this is not a whole GLB file of version 2")
    return data[20 : 20 + size], data[28 + size : length]


def _binary(text: bytes, blob: bytes) -> bytes:
    text += b" " * (-len(text) % 4)
    head = struct.pack("<4sIII4s", b"glTF", 2, 28 + len(text) + len(blob), len(text), b"JSON")
    return head + text + struct.pack("<I4s", len(blob), b"BIN") + blob


def _restore(new: Any, old: Any) -> None:
    """Put back what pygltflib has no field for, such as a sampler's name or empty extras."""
    if isinstance(new, list) and isinstance(old, list):
        for pair in zip(new, old, strict=False):
            _restore(*pair)
    elif isinstance(new, dict) and isinstance(old, dict):
        for key in (own for own in old if own not in _REPLACED):
            _restore(new.setdefault(key, old[key]), old[key])
