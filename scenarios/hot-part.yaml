# A part is hotter than it looks. The worker drops it, looks at the hand and goes on with the job.
# Try: dacs run hot-part --set scene.part.temperature=20
version: 2
duration: 12 s
avatars:
  worker: {body: hanim, stature: 172 cm}
scene:
  bench: {box: [1.4, 0.9, 0.7], at: [0, 0.45, 2.6]}
  part: {box: [0.08, 0.06, 0.12], at: [-0.15, 0.93, 2.4], temperature: 120 C}
  tray: {box: [0.26, 0.02, 0.26], at: [0.22, 0.91, 2.42]}
  cart: {box: [0.5, 0.85, 0.8], at: [2.6, 0.425, 1.2]}
  tool: {cylinder: [2.5 cm, 18 cm], at: [2.47, 0.94, 1.1]}
plan:
  go: {do: walk, to: part}
  take: {do: grasp, target: part, start: "go:start", on_interrupt: abort}
  put: {do: position, on: tray, start: "take:done", optional: true}
  let_go: {do: release, start: "put:done", optional: true}
  look: {do: gaze, target: right_hand, duration: 3 s, start: "withdrawal:reflex + 0.2", optional: true}
  turn_hand: {do: hold, hand: right, at: [-0.2, 1.17, 2.22], palm: up, ease: 1.2 s, start: "look:start", end: "look:relax", optional: true}
  next: {do: walk, to: tool, start: "let_go:end || look:end"}
  fetch: {do: pick_up, target: tool, hand: left, start: "next:start"}
