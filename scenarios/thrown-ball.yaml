# The worker ducks a ball that is lobbed at the head, and blocks a fast one at the chest. A third
# goes wide and is ignored. The last comes from behind, unseen, and strikes.
version: 2
duration: 11 s
avatars:
  worker: {stature: 175 cm}
scene:
  lob: {sphere: 10 cm, mass: 0.3 kg, at: [0, 1.5, 6], velocity: [0, 3.6, -8.5], thrown_at: 0.4 s}
  fast: {sphere: 10 cm, mass: 0.3 kg, at: [0.6, 1.3, 4], velocity: [-1.1, 2.6, -7.5], thrown_at: 3.4 s}
  wide: {sphere: 10 cm, mass: 0.3 kg, at: [-0.8, 1.5, 5], velocity: [-0.4, 3, -8], thrown_at: 6.6 s}
  unseen: {sphere: 10 cm, mass: 0.3 kg, at: [0.1, 1.4, -4], velocity: [0, 2.4, 8], thrown_at: 7.8 s}
