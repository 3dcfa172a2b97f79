# Three pushes: the ankles take the first, the hips the second, and the third takes steps.
# Only what the pushes need is wired, so that --placement node fits on a laptop.
version: 2
duration: 10 s
avatars:
  worker: {stature: 175 cm, limbs: [trunk, head], senses: [force, sway]}
stimuli:
  nudge: {hit: 75 N, site: chest, from: front, start: 0.5 s}
  push: {hit: 175 N, site: chest, from: back, start: 3.2 s}
  shove: {hit: 320 N, site: left_shoulder, from: front, start: 6.2 s}
