version: 1
scenario: touch.yaml
trials: 4
set: {duration: 0.5 s}
vary:
  stimuli.burn.heat: {uniform: [80 C, 160 C]}
dataset: {skeleton: smpl, negatives: 0.25, clips: 2}
