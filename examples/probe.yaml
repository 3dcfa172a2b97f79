# A worker holds out a probe, and its tip meets a live wire.
version: 2
duration: 3 s
senses:
  shock: {unit: mA, threshold: 1, red: 10}
avatars:
  worker:
    sites:
      right_hand/probe: {start: [0, -10 cm, 0], end: [0, -45 cm, 0], radius: 8 mm}
scene:
  wire: {box: [1, 0.02, 0.02], at: [0, 1.02, 0.68], shock: 15 mA}
plan:
  test: {do: hold, avatar: worker, hand: right, at: [-0.2, 1.1, 0.4], palm: in, start: 0.3 s}
