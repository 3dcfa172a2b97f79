# A sense without code: the right hand is on a live rail.
# Try: dacs run examples/shock.yaml --set scene.rail.shock=3mA
version: 2
duration: 4 s
senses:
  shock: {unit: mA, threshold: 1, red: 10}
avatars:
  worker:
scene:
  rail: {box: [1, 0.04, 0.04], at: [0, 1, 0.4], shock: 15 mA}
plan:
  rest: {do: hold, hand: right, at: [-0.2, 1.02, 0.4]}
