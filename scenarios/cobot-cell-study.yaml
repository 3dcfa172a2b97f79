# If the operator brushes the hot fixture, does her arm fly into the robot or the guard?
# Is moving the fixture better than slowing the robot?
# Try: dacs sweep cobot-cell-study
version: 1
scenario: cobot-cell
trials: 64
set: {duration: 16 s}
variants:
  as_built:
  fixture_moved: {scene.fixture.at: [-50, -400, 915]}
  robot_slowed:
    scene.robot_upper_arm.speed: 0.5
    scene.robot_forearm.speed: 0.5
    scene.robot_gripper.speed: 0.5
  cotton_gloves: {avatars.operator.gloves: cotton}
vary:
  # From a 5th-percentile woman to a 95th-percentile man.
  avatars.operator.stature: {uniform: [1524 mm, 1869 mm]}
  # She begins at any point of the robot's cycle: this is two cycles, or one slow one.
  avatars.operator.start: {uniform: [0 s, 9.6 s]}
workplace: {}
