# The ten tasks of Gaisbauer et al., overlapping: the hands begin by themselves as a walk arrives.
# The two walks with a load each have a lift of their own.
version: 2
duration: 20 s
avatars:
  worker: {body: hanim, stature: 175 cm}
scene:
  shelf: {box: [1.0, 0.8, 0.5], at: [1.2, 0.4, 3.0]}
  bench: {box: [0.7, 0.85, 1.4], at: [-2.2, 0.425, 2.6]}
  cart: {box: [0.8, 0.9, 0.5], at: [-1.0, 0.45, -0.9]}
  housing: {box: [0.34, 0.18, 0.26], at: [1.2, 0.89, 2.92]}
  drill: {cylinder: [2.5 cm, 18 cm], at: [-1.1, 0.99, -0.76]}
plan:
  to_housing: {do: walk, to: housing}
  take_housing: {do: grasp, target: housing, hand: both, start: "to_housing:start"}
  lift_housing: {do: carry, start: "take_housing:end"}
  to_bench: {do: walk, to: bench, start: "to_housing:end && lift_housing:start + 0.4"}
  put_housing: {do: position, on: bench, start: "lift_housing:end && to_bench:start"}
  release_housing: {do: release, start: "put_housing:end"}
  to_drill: {do: walk, to: drill, start: "to_bench:end && release_housing:start + 0.3"}
  take_drill: {do: grasp, target: drill, start: "release_housing:end && to_drill:start"}
  lift_drill: {do: carry, start: "take_drill:end"}
  back_to_bench: {do: walk, to: housing, start: "to_drill:end && lift_drill:start + 0.4"}
  steady_housing: {do: grasp, target: housing, hand: left, support: true, start: "back_to_bench:start"}
  place_drill: {do: position, on: housing, start: "lift_drill:end && back_to_bench:start"}
