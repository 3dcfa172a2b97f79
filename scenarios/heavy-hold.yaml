# A heavy case is held out until the arms tire. They sink and tremble, and at last let go.
version: 2
duration: 24 s
rate: 60
avatars:
  worker: {stature: 175 cm}
scene:
  bench: {box: [1.0, 0.85, 0.6], at: [0, 0.425, 0.65]}
  case: {box: [0.34, 0.2, 0.24], at: [0, 0.95, 0.45], mass: 22 kg}
plan:
  take: {do: grasp, target: case, hand: both}
  raise: {do: position, at: [0, 1.25, 0.45], start: "take:end"}
