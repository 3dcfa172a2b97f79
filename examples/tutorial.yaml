version: 2
duration: 6 s
avatars:
  worker: {stature: 168 cm, limbs: [left_arm, trunk], senses: [heat, sway]}
scene:
  plate:
    cylinder: [10 cm, 4 cm]
    at: [0.2, 0.95, 0.4]
    temperature: 120 °C
    heat_radius: 8 cm
    heat_from: 1.5 s
stimuli:
  shove: {hit: 300 N, site: chest, from: front, start: 3.5 s}
plan:
  warm: {do: hold, avatar: worker, hand: left, at: [0.2, 1.02, 0.4], palm: down}
