# A steel plate turns hot under bare feet. They take turns, until the brain steps off it.
# Only the legs are wired, so that --placement node fits on a laptop.
# Try: dacs run hot-floor --set scene.plate.material=wood
version: 2
duration: 7 s
avatars:
  worker: {stature: 175 cm, limbs: [left_leg, right_leg], senses: [heat], brain: {retreats: true}}
scene:
  plate: {box: [0.6, 0.02, 0.5], at: [0, -0.009, 0.1], material: steel, temperature: 72 C, heat_from: 0.5 s}
