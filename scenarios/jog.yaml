# The network's jogger sees a ball come at the head, shields it, and runs on.
version: 2
duration: 10 s
avatars:
  worker: {stature: 175 cm}
scene:
  ball: {sphere: 10 cm, mass: 0.3 kg, at: [0.7, 1.5, 16], velocity: [-0.87, 4, -6.2], thrown_at: 3.7 s}
plan:
  jog: {do: walk, model: neural, to: [0, 0, 20], speed: 3}
