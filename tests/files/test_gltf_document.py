"""Our reader of a glTF document, against pygltflib's own."""

import json
import struct

import pygltflib
import pytest
from helpers import data

from cosim.formats.gltf_document import read_document


@pytest.mark.parametrize("name", ["CesiumMan.glb", "cryptovoxels.vrm"])
def test_both_give_the_same_model(name):
    content = data(f"gltf/{name}")[0].read_bytes()
    text = content[20 : 20 + struct.unpack_from("<I", content, 12)[0]].decode()
    ours, theirs = read_document(text), pygltflib.GLTF2.from_json(text)
    assert repr(ours) == repr(theirs)
    assert len(ours.accessors) == len(json.loads(text)["accessors"])
