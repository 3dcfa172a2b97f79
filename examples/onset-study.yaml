# Clips for a detector of reaction onsets. Each is another person, and a quarter are negatives.
# Try: dacs sweep examples/onset-study.yaml --set trials=256
version: 1
scenario: onset-scenario.yaml
trials: 10000
vary:
  # This comes first, since it replaces the whole stimulus.
  stimuli.touch:
    choice:
      - {heat: 50 C}
      - {heat: 70 C}
      - {heat: 120 C}
      - {hit: light, from: left}
      - {hit: medium, from: left}
      - {hit: heavy, from: left}
      - {hit: light, from: right}
      - {hit: medium, from: right}
      - {hit: heavy, from: right}
  stimuli.touch.site:
    choice: [left_hand, right_hand, left_forearm, right_forearm, left_shoulder, right_shoulder, left_shin, right_shin]
  stimuli.touch.start: {uniform: [0.5 s, 3 s]}
  avatars.person.stature: {normal: [169 cm, 9 cm]}
  avatars.person.facing: {uniform: [-180 deg, 180 deg]}
  avatars.person.brain.temperament: {normal: [1, 0.2]}
  avatars.person.start: {uniform: [0 s, 1.5 s]}
  # Only trials with the same plan share a batch, so these are short lists.
  plan.go.speed: {choice: [0.9, 1.4]}
  plan.gesture.hand: {choice: [left, right]}
dataset: {skeleton: smpl, negatives: 0.25, clips: 128}
