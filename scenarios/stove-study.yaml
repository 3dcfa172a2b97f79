# How fast a hand leaves the burner, by its temperature and the person's size.
# Try: dacs sweep stove-study --set trials=500
version: 1
scenario: stove
trials: 10000
vary:
  scene.burner.temperature: {uniform: [30 C, 160 C]}
  avatars.worker.stature: {normal: [172 cm, 7 cm], min: 160 cm, max: 195 cm}
