# An operator loads a hot fixture, and brushes it with the bare hand, while a robot works beside her.
# Lengths are in millimetres with Z up. She faces -Y, and +X is to her left.
# The study cobot-cell-study compares layouts of this cell.
# Try: dacs run cobot-cell --set scene.fixture.temperature=20
version: 2
duration: 8 s
frame: {up: z, length: mm}
avatars:
  operator: {dynamics: kinematic, stature: 1630}
scene:
  bench: {box: [1600, 1000, 880], at: [-250, -790, 440]}
  fixture: {box: [160, 120, 70], at: [-200, -400, 915], material: aluminium, temperature: 120 C}
  part: {box: [60, 60, 70], at: [170, -370, 915], mass: 1.5 kg}
  guard: {mesh: cobot-cell/guard.stl, at: [0, -630, 880]}
  # Each link has the arm's effective mass, with its payload. A cycle takes 4.8 s.
  robot_base: {cylinder: [75, 200], at: [-740, -960, 980]}
  robot_upper_arm: {capsule: [55, 520], track: cobot-cell/upper-arm.csv, loop: true, mass: 16 kg}
  robot_forearm: {capsule: [45, 480], track: cobot-cell/forearm.csv, loop: true, mass: 16 kg}
  robot_gripper: {capsule: [45, 180], track: cobot-cell/gripper.csv, loop: true, mass: 16 kg}
plan:
  take: {do: grasp, target: part, hand: left}
  lift: {do: carry, start: "take:end"}
  brush: {do: reach, target: fixture, hand: right, palm: down, start: "lift:start"}
  leave: {do: release, hand: right, start: "withdrawal:reflex || brush:end + 0.5"}
  load: {do: position, on: fixture, start: "leave:end + 0.6"}
  let_go: {do: release, hand: left, start: "load:end"}
