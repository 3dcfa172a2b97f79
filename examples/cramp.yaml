# Try: dacs run examples/cramp.yaml --plugin examples/cramp.py
version: 2
duration: 4 s
avatars:
  worker: {limbs: [right_arm], senses: [shock], reflexes: [cramp]}
stimuli:
  zap: {shock: 20 mA, site: right_hand, start: 0.5 s, duration: 0.5 s}
