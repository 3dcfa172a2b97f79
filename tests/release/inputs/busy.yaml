# At 1 s everyone is in the middle of both a motion and a reaction.
version: 1
duration: 3 s
seed: 5
avatars:
  holder: {stature: 168 cm}
  walker: {at: [3, 0, 0]}
  reacher: {at: [6, 0, 0]}
  pointer: {at: [9, 0, 0], stature: 1.85}
  stander: {at: [12, 0, 0]}
  croucher: {at: [15, 0, 0]}
  jogger: {at: [18, 0, 0]}
  jumper: {at: [21, 0, 0]}
scene:
  bench: {box: [1.0, 0.9, 0.5], at: [6, 0.45, 0.6]}
  part: {box: [6 cm, 8 cm, 6 cm], at: [5.85, 0.94, 0.45], mass: 500 g}
stimuli:
  burn: {heat: 110 C, site: left_hand, avatar: holder, start: 0.8 s}
  knock: {hit: medium, site: right_forearm, from: right, avatar: walker, start: 0.85 s}
  bang: {sound: 110 dB, avatar: reacher, start: 0.85 s}
  tap: {hit: 120 N, site: head, from: left, avatar: pointer, start: 0.85 s}
  shove: {hit: 320 N, site: chest, from: front, avatar: stander, start: 0.5 s}
  sting: {heat: 90 C, site: right_hand, avatar: croucher, start: 0.8 s}
  scald: {heat: 90 C, site: left_forearm, avatar: jogger, start: 0.8 s}
plan:
  rest: {do: hold, avatar: holder, hand: left, at: [0.2, 1.0, 0.35]}
  go: {do: walk, avatar: walker, by: [0, 0, 1.5]}
  take: {do: pick_up, avatar: reacher, target: part, start: 0.5}
  show: {do: point, avatar: pointer, target: [8, 1.5, 3], start: 0.4}
  agree: {do: nod, avatar: pointer, start: 0.6}
  look: {do: gaze, avatar: holder, target: [1, 1.5, 2], start: 0.6, duration: 1.5}
  stand: {do: idle, avatar: stander}
  duck: {do: crouch, avatar: croucher, depth: 20 cm, duration: 2 s, start: 0.4}
  jog: {do: walk, avatar: jogger, by: [0, 0, 6], model: neural}
  hop: {do: jump, avatar: jumper, height: 15 cm, start: 0.7}
  turn: {do: step, avatar: jumper, direction: left, start: "hop:end"}
