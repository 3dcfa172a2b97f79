# A blow that no step can save: the worker falls, gets up, and carries on to the bench.
version: 2
duration: 18 s
avatars:
  worker: {stature: 175 cm}
scene:
  bench: {box: [1.2, 0.9, 0.6], at: [0, 0.45, 6.5]}
stimuli:
  blow: {hit: 160 N s, duration: 0.15 s, site: chest, from: back, start: 1.6 s}
plan:
  go: {do: walk, to: bench}
