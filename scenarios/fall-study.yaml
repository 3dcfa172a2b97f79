# Labelled falls with virtual IMUs, and the movements that a fall detector mistakes for them.
# Try: dacs sweep fall-study --set trials=8
version: 1
scenario: knockdown
trials: 50
set:
  duration: 9 s
  avatars.worker.gets_up: false
  scene: {thing: {box: [2, 0.002, 1], at: [0, 0, 2.6]}}
  plan: {go: {do: walk, path: [[0, 0, 0], [0, 0, 2], [0, 0, 5], [0, 0, 7]]}}
variants:
  blow: {}
  shove: {stimuli.blow.hit: 50 N s}
  trip: {stimuli: null, scene.thing.box: [2, 0.3, 0.05]}
  slip: {stimuli: null, scene.thing.friction: 0.04}
  faint: {stimuli: null, plan.go: {do: faint, start: 2 s}}
  crouch: {stimuli: null, plan.go: {do: crouch, depth: 45 cm, ease: 0.35 s, start: 2 s}}
grid:
  avatars.worker.preset: [null, older]
vary:
  avatars.worker.stature: {normal: [169 cm, 9 cm]}
  avatars.worker.at: {choice: [[0, 0, 0], [0, 0, -0.15], [0, 0, -0.3], [0, 0, -0.45], [0, 0, -0.6]]}
dataset: {skeleton: smpl, falls: true}
