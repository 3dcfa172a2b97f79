version: 1
duration: 0.8 s
rate: 30
avatars:
  worker: {limbs: [left_arm], senses: [heat]}
scene:
  bench: {box: [1.0, 0.8, 0.5], at: [0, 0.4, 0.7]}
stimuli:
  burn: {heat: 100 C, site: left_hand, start: 0.1 s}
plan:
  rest: {do: hold, hand: left, at: [0.2, 1.0, 0.35]}
