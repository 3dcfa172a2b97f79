# A trainer has an apprentice touch a casting. If that burns, the story takes another turn,
# and the seed decides what the trainer makes of it.
# Try: dacs run story --set scene.casting.temperature=20
version: 2
duration: 13 s
avatars:
  apprentice: {stature: 170 cm}
  trainer: {stature: 180 cm, at: [-1.0, 0, 0.55], facing: 100 deg}
scene:
  bench: {box: [0.9, 0.9, 0.5], at: [0.05, 0.45, 0.58]}
  casting: {box: [0.16, 0.08, 0.16], at: [0.17, 0.94, 0.47], temperature: 110 C}
plan:
  stand: {do: idle}
story:
  acts:
    brief:
      ask: {do: say, avatar: trainer, text: "Is that casting smooth?", start: 0.3}
      show: {do: point, avatar: trainer, target: casting, start: 0.3}
      address: {do: gaze, avatar: trainer, target: apprentice, end: "show:end"}
      listen: {do: gaze, avatar: apprentice, target: trainer, end: "ask:end"}
    try:
      look: {do: gaze, target: casting, duration: 2.5 s}
      feel: {do: reach, avatar: apprentice, hand: left, target: casting, start: 0.4}
      done: {do: release, avatar: apprentice, start: "feel:end + 0.6"}
    pleased:
      report: {do: say, avatar: apprentice, text: "Smooth all over."}
      turn: {do: gaze, avatar: apprentice, target: trainer, end: "agree:end"}
      address: {do: gaze, avatar: trainer, target: apprentice, end: "agree:end"}
      agree: {do: nod, avatar: trainer, repetitions: 2, start: "report:end"}
    burnt:
      cry: {do: say, avatar: apprentice, text: "Ow!"}
      inspect: {do: gaze, avatar: apprentice, target: left_hand, duration: 1.8 s}
      back: {do: release, avatar: apprentice, start: 0.3}
      notice: {do: gaze, avatar: trainer, target: apprentice, duration: 1.8 s}
    sorry:
      say: {do: say, avatar: trainer, text: "My fault. Go and cool it."}
      address: {do: gaze, avatar: trainer, target: apprentice, end: "agree:end"}
      listen: {do: gaze, avatar: apprentice, target: trainer, end: "agree:end"}
      agree: {do: nod, avatar: apprentice, start: "say:end"}
    stern:
      say: {do: say, avatar: trainer, text: "Never with a bare hand. Go and cool it."}
      refuse: {do: shake, avatar: trainer, repetitions: 2}
      address: {do: gaze, avatar: trainer, target: apprentice, end: "say:end"}
      listen: {do: gaze, avatar: apprentice, target: trainer, end: "say:end"}
    away:
      go: {do: walk, avatar: apprentice, to: [2.2, 0, -0.5]}
      watch: {do: gaze, avatar: trainer, target: apprentice, end: "go:end"}
  routes:
    begin: {from: brief, to: try}
    hurt: {from: try, to: burnt, when: "apprentice.withdrawal:reflex + 0.2"}
    unhurt: {from: try, to: pleased}
    mood: {from: burnt, to: {sorry: 2, stern: 1}}
    cool: {from: [sorry, stern], to: away}
