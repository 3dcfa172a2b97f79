"""Reads the meshes bound to a glTF skeleton, as surfaces of a few flat colours."""

import io
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from PIL import Image

from cosim.arrays import Floats, Ints
from cosim.errors import InputError
from cosim.formats.figures import GAMMA, MAX_VERTICES, Surface
from cosim.formats.gltf_file import GltfFile, item

_COLOURS = 6  # a texture is quantised to this many
_TRIANGLES, _STRIP, _FAN = 4, 5, 6  # glTF's codes for the modes of a primitive
_MOST_PIXELS = 8192**2


def read_surfaces(
    file: GltfFile, joints: Mapping[int, int], matrix_of: Callable[[int], Floats]
) -> list[Surface]:
    """Return the triangles skinned or parented to nodes that `joints` maps, in the rest pose."""
    nodes, found, count = file.document.nodes, list[Surface](), 0
    worlds, carriers = _world_matrices(nodes, joints, matrix_of)
    for index, node in enumerate(nodes):
        skin = None if node.skin is None else item(file.document.skins, node.skin, "skin")
        bones = np.array(skin.joints if skin else [index])
        if node.mesh is None or (carriers[bones] < 0).all():
            continue
        matrices = worlds[bones]
        if skin and skin.inverseBindMatrices is not None:
            binds = file.numbers(skin.inverseBindMatrices).reshape(-1, 4, 4).mT
            matrices = matrices @ binds[: len(bones)]
        for own in item(file.document.meshes, node.mesh, "mesh").primitives:
            # Positions without a buffer view are compressed by an extension, such as Draco.
            places = item(file.document.accessors, own.attributes.POSITION, "accessor")
            if (count := count + places.count) > MAX_VERTICES:
                raise InputError(f"its meshes have over {MAX_VERTICES:,} vertices")
            if own.mode in (_TRIANGLES, _STRIP, _FAN) and places.bufferView is not None:
                whole = _skinned(file, own, bool(skin), matrices, np.maximum(carriers[bones], 0))
                found += _painted(file, own, whole)
    return found


def _world_matrices(
    nodes: Sequence[Any], joints: Mapping[int, int], matrix_of: Callable[[int], Floats]
) -> tuple[Floats, Ints]:
    """Return each node's (4, 4) world matrix, and the nearest joint at or above it, or -1."""
    worlds, carriers = np.tile(np.eye(4), (len(nodes), 1, 1)), np.full(len(nodes), -1)
    below = set[int]()
    below.update(*(node.children or () for node in nodes))
    stack = [(node, np.eye(4), -1) for node in range(len(nodes)) if node not in below]
    while stack:
        node, above, carrier = stack.pop()
        worlds[node], carriers[node] = above @ matrix_of(node), joints.get(node, carrier)
        children = dict.fromkeys(nodes[node].children or ())
        stack += [(child, worlds[node], carriers[node]) for child in children]
    return worlds, carriers


def _skinned(
    file: GltfFile, primitive: Any, has_skin: bool, matrices: Floats, carriers: Ints
) -> Surface:
    points = file.numbers(primitive.attributes.POSITION)
    bones, weights = np.zeros((len(points), 1), int), np.ones((len(points), 1))
    if has_skin:
        given = vars(primitive.attributes)
        sets = [key[7:] for key, own in given.items() if key[:7] == "JOINTS_" and own is not None]
        bones = np.hstack([file.numbers(given[f"JOINTS_{k}"]) for k in sets]).astype(int)
        weights = np.hstack([file.numbers(given[f"WEIGHTS_{k}"]) for k in sets])
        weights /= np.maximum(weights.sum(axis=1, keepdims=True), 1e-9)
    mixed = np.einsum("vk,vkij->vij", weights, matrices[bones, :3])
    vertices = np.einsum("vij,vj->vi", mixed[..., :3], points) + mixed[..., 3]
    corners = np.arange(len(points))
    if primitive.indices is not None:
        corners = corners[file.numbers(primitive.indices).astype(int)]
    faces = _triangles(corners.ravel(), primitive.mode)
    return Surface.of(vertices, faces, 0.0, carriers[bones], weights)


def _triangles(corners: Ints, mode: int) -> Ints:
    if mode == _TRIANGLES:
        return corners.reshape(-1, 3)
    k = np.arange(len(corners) - 2)
    # Every other triangle of a strip is wound the other way.
    places = (k, k + 1 + k % 2, k + 2 - k % 2) if mode == _STRIP else (k + 1, k + 2, 0 * k)
    return corners[np.column_stack(places)]


def _painted(file: GltfFile, primitive: Any, whole: Surface) -> Iterator[Surface]:
    """Split a surface by the colour in the middle of each triangle."""
    colours, paint = np.ones((len(whole.faces), 3)), None
    if primitive.material is not None:
        paint = item(file.document.materials, primitive.material, "material").pbrMetallicRoughness
    if primitive.attributes.COLOR_0 is not None:
        colours *= file.numbers(primitive.attributes.COLOR_0)[whole.faces, :3].mean(axis=1)
    colours *= paint.baseColorFactor[:3] if paint else 0.6
    colours = np.clip(colours, 0.0, 1.0) ** (1 / GAMMA)
    if paint and paint.baseColorTexture and primitive.attributes.TEXCOORD_0 is not None:
        places = file.numbers(primitive.attributes.TEXCOORD_0)[whole.faces].mean(axis=1)
        colours *= _sampled(file, paint.baseColorTexture.index, places % 1.0)
    few = Image.fromarray((255 * colours[None]).round().astype(np.uint8)).quantize(
        _COLOURS, kmeans=5
    )
    chosen, palette = np.asarray(few)[0], np.reshape(few.getpalette() or [], (-1, 3)) / 255
    for index in np.unique(chosen):
        yield whole.part(chosen == index, palette[index])


def _sampled(file: GltfFile, texture: int, places: Floats) -> Floats:
    """Return a texture's (N, 3) colours, or grey if its image is of a kind that cannot be read."""
    source = item(file.document.textures, texture, "texture").source
    try:
        with Image.open(io.BytesIO(file.image(source)), formats=("PNG", "JPEG", "WEBP")) as image:
            if image.width * image.height <= _MOST_PIXELS:
                x, y = np.minimum(places * image.size, np.subtract(image.size, 1)).astype(int).T
                return np.asarray(np.asarray(image.convert("RGB"))[y, x] / 255)
    except (InputError, OSError, Image.DecompressionBombError):
        pass
    return np.full((len(places), 3), 0.7)
