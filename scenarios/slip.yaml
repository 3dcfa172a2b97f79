# A walker steps into spilt oil.
version: 2
duration: 19 s
avatars:
  worker: {stature: 175 cm}
scene:
  spill: {box: [1.2, 0.002, 1], at: [0, 0, 2.6], friction: 0.03}
plan:
  go: {do: walk, to: [0, 0, 6]}
