# Millimetres with Z up, a crowd, every shape, and objects that move, fly and change.
version: 1
duration: 3000 ms
rate: 60
seed: 7
placement: inline
link_timeout: 20 s
handover: true
frame: {up: z, length: mm}
avatars:
  fitter:
    stature: 5.6 ft
    limbs: [left_arm, right_arm, trunk, head]
    senses: [heat, force, sight, sound, sway, effort]
    brain: {temperament: nervous, variation: 0.1, retreats: false}
    gloves: nitrile
    shoes: leather
    root_motion: rejoin
    injuries:
      left_knee: {locked: true}
      right_shoulder: {range: 80 deg, strength: 0.8}
    withdrawal: {source: surface, speed: proportional}
  visitor:
    count: 3
    at: [6000, 0, 0]
    facing: 0.5 rad
    layout: scatter
    spacing: 2 m
    stature: {normal: [169 cm, 9 cm], min: 150 cm, max: 190 cm}
    start: {uniform: [0 s, 0.2 s]}
    brain: {temperament: {choice: [0.8, 1.2]}}
    reflexes: [startle]
scene:
  bench: {box: [1200, 500, 900], at: [0, -600, 450], material: wood}
  plate:
    cylinder: [10 cm, 4 cm]
    at: [200, -420, 920]
    temperature: 248 F
    heat_from: 1.6 s
    heat_radius: 40
    heat_falloff: 30
  pipe: {capsule: [30, 600], at: [-2000, 0, 500], rotation: [0 deg, 90 deg, 0 deg]}
  cart: {box: [400, 400, 400], track: cart.csv, loop: true, speed: 0.5, mass: 40 lb}
  sign: {mesh: sign.stl, scale: 100, tolerance: 2 cm, at: [-3000, 0, 0]}
  ball:
    sphere: 4 in
    mass: 300 g
    at: [-1500, -3000, 1500]
    velocity: [0, 2, 1]
    thrown_at: 0.2 s
    changes: [{time: 2 s, temperature: 60 C, material: steel}]
stimuli:
  bang: {sound: 115 dB, avatar: visitor, start: 0.5 s, sweep: 0.5 s, along: [1, 0, 0]}
  knock: {hit: 0.15 kN, site: right_upper_arm, from: [-1, 0, 0], avatar: fitter, duration: 80 ms, start: 2.2}
plan:
  feel: {do: reach, avatar: fitter, target: plate, hand: left, palm: down, on_interrupt: abort}
  grit: {do: hold_on, avatar: fitter, hand: right, strength: 0.3, end: 1 s}
  ouch: {do: gaze, avatar: fitter, target: hazard, start: "withdrawal:reflex", optional: true}
  leave: {do: release, avatar: fitter, start: "(feel:end + 0.6 && ouch:start) || 10 s", patience: 8 s}
  stroll: {do: walk, avatar: visitor, by: [0, -1000, 0], speed: 4 km/h, priority: 12}
