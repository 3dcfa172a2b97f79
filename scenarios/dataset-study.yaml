# Labelled clips of a walker who is burnt or struck, each with a twin who is not.
# Try: dacs sweep dataset-study --set trials=32
version: 1
scenario: crowd
trials: 500
set:
  duration: 4 s
  rate: 60
  avatars.person.count: 1
  stimuli: {touch: {site: chest}}
variants:
  burn: {stimuli.touch.heat: 120 C}
  blow: {stimuli.touch.hit: 160 N, stimuli.touch.from: left}
vary:
  stimuli.touch.site: {choice: [left_hand, right_hand, left_forearm, right_forearm, chest, left_shin]}
  stimuli.touch.start: {uniform: [0.6 s, 1.6 s]}
  avatars.person.stature: {normal: [169 cm, 9 cm]}
  avatars.person.facing: {uniform: [-180 deg, 180 deg]}
dataset: {skeleton: smpl, negatives: 0.2}
