# One clip of onset-study.yaml: a person walks off, is touched, and makes a quick gesture.
# The gesture is voluntary, so a detector cannot take every quick arm for a reflex.
version: 1
duration: 4 s
rate: 60
avatars:
  person:
    brain: {variation: 0.1}
plan:
  go: {do: walk, by: [0, 0, 8], speed: 1.2}
  gesture: {do: swing, hand: right, arcs: thrust, start: 1 s}
stimuli:
  touch: {heat: 70 C, site: left_hand, start: 2 s}
