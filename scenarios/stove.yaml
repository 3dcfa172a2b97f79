# The test of Gutierrez, Vexo and Thalmann: a left hand over a burner that turns hot.
# Try: dacs run stove --set scene.burner.temperature=45
version: 2
duration: 4 s
rate: 100
placement: node
avatars:
  worker:
    body: hanim
    stature: 170 cm
    limbs: [left_arm]
    senses: [heat]
    reflexes: [withdrawal]
scene:
  stove:
    box: [0.6, 0.94, 0.6]
    at: [0.05, 0.47, 0.52]
  burner:
    cylinder: [8 cm, 1 cm]
    at: [0.19, 0.945, 0.39]
    temperature: 100 C
    heat_from: 0.5 s
    heat_radius: 3 cm
    heat_falloff: 10 cm
plan:
  reach: {do: hold, hand: left, at: [0.19, 0.974, 0.33]}
