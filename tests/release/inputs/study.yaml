version: 1
scenario: touch.yaml
trials: 10
seed: 4
sampler: halton
set: {duration: 0.6 s}
variants:
  latched:
  proportional: {avatars.worker.withdrawal.speed: proportional}
grid:
  stimuli.burn.heat: [30 C, 100 C]
vary:
  avatars.worker.stature: {normal: [172 cm, 7 cm], min: 160 cm, max: 190 cm}
