"""Runs in Blender: imports a file, and writes its joints' places at some frames as JSON."""

import json
import sys
from pathlib import Path

import bpy
import numpy as np
from io_anim_bvh import import_bvh

# Blender 3.4's importers are older than Debian's NumPy and Python.
np.bool = bool
import_bvh.open = lambda path, _: Path(path).open(encoding="utf-8")  # noqa: SIM115
source, out, fps, *frames = sys.argv[sys.argv.index("--") + 1 :]
bpy.ops.wm.read_factory_settings(use_empty=True)
scene, places = bpy.context.scene, []
scene.render.fps = int(fps)
if source.endswith(".bvh"):
    bpy.ops.import_anim.bvh(filepath=source)
else:
    bpy.ops.import_scene.gltf(filepath=source)
(armature,) = (own for own in scene.objects if own.type == "ARMATURE")
for frame in frames:
    scene.frame_set(int(frame) + source.endswith(".bvh"))  # that importer counts from 1
    places.append({own.name: [*armature.matrix_world @ own.head] for own in armature.pose.bones})
Path(out).write_text(json.dumps(places))
