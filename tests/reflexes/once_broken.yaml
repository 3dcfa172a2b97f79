# Random scenarios, each named for the fault that it found.
a held hand as the plan takes over a long stagger:
  version: 1
  duration: 4
  avatars:
    a: {stature: 1.726}
  plan:
    hold:
      do: hold
      hand: left
      at: [0.361, 1.346, 0.306]
      palm: in
      start: 1.905
  stimuli:
    s0: {site: right_foot, start: 0.546, duration: 0.15, heat: 124.897}
    s1: {site: right_shoulder, start: 0.596, duration: 0.4, hit: 212.577, from: left}
a nod and a blow take the neck past its range:
  version: 1
  duration: 4.0
  avatars:
    a:
      stature: 1.159
      brain: {temperament: calm}
  stimuli:
    s0: {site: left_upper_arm, start: 2.179, duration: 0.15, heat: 99.33}
    s1: {site: head, start: 0.348, duration: 0.4, hit: 282.887, from: left}
  plan:
    p0: {do: crouch, depth: 0.285, duration: 1.995, start: 1.157}
    p1:
      do: reach
      hand: left
      target: [0.053, 0.904, 0.246]
      model: statistical
      palm: in
      start: 1.066
a lean ends as the plan takes over a stagger:
  version: 1
  duration: 4.0
  avatars:
    a:
      stature: 1.125
      brain: {temperament: average}
  stimuli:
    s0: {site: left_foot, start: 2.575, duration: 0.4, hit: 103.918, from: above}
    s1: {site: left_thigh, start: 0.348, duration: 0.15, hit: 308.454, from: right}
  plan:
    p0:
      do: reach
      hand: left
      target: [0.073, 0.725, 0.166]
      model: procedural
      palm: auto
      start: 0.023
    p1: {do: release, start: 'p0:end'}
    p2: {do: face, lexeme: smile, start: 0.885}
two grasps with one hand:
  version: 1
  duration: 4.0
  avatars:
    a:
      stature: 1.249
      brain: {temperament: average}
      injuries:
        right_shoulder: {strength: 0.4}
  scene:
    bench:
      box: [1.0, 0.676, 0.5]
      at: [0, 0.338, 0.452]
    part:
      box: [0.06, 0.08, 0.06]
      at: [-0.071, 0.7160000000000001, 0.29000000000000004]
      mass: 0.19
    wall:
      box: [0.05, 2.2, 1.2]
      at: [0.391, 1.1, 0]
  plan:
    p0: {do: grasp, target: part, hand: both, start: 0.862}
    p1: {do: position, 'on': bench, start: 'p0:end'}
    p2: {do: release, start: 'p1:end'}
    p3: {do: nod, repetitions: 2, start: 0.34}
    p4: {do: grasp, target: part, hand: right, start: 1.542}
    p5: {do: carry, start: 'p4:end'}
    p6: {do: position, 'on': bench, start: 'p5:end'}
    p7: {do: release, start: 'p6:end'}
    p8: {do: reach, target: bench, hand: right, start: 1.633}
a crouch loses the one that it builds on:
  version: 1
  duration: 4.0
  avatars:
    a:
      stature: 2.1
      brain: {temperament: calm}
      reflexes: [withdrawal, startle, protection, balance, spontaneous]
  stimuli:
    s0: {sound: 96.598, start: 2.13}
  plan:
    p0: {do: crouch, depth: 0.416, duration: 2.839, start: 0.068}
    p1:
      do: walk
      by: [1.052, 0, -2.807]
      model: blend
      start: 2.132
    p2: {do: crouch, depth: 0.443, duration: 2.933, start: 1.86}
    p3:
      do: reach
      hand: left
      target: [0.588, 1.535, 0.538]
      model: statistical
      palm: up
      start: p2:end
a trailing foot drags the hips down:
  version: 1
  duration: 4.0
  avatars:
    a:
      stature: 1.023
      brain: {temperament: calm}
      injuries:
        head: {strength: 0.4}
  stimuli:
    s0: {site: left_shoulder, start: 1.882, duration: 0.05, hit: 161.443, from: front}
    s1: {site: right_thigh, start: 1.016, duration: 0.4, hit: 238.144, from: back}
  plan:
    p0:
      do: point
      target: [0.897, 1.521, 1.629]
      hand: left
      start: 2.177
    p1:
      do: hold
      hand: right
      at: [-0.062, 0.575, 0.147]
      palm: down
      end: 2.475
      start: p0:end
    p2:
      do: walk
      by: [-1.175, 0, 3.0]
      model: procedural
      speed: 1.098
      start: 0.544
    p3: {do: crouch, depth: 0.146, duration: 2.665, start: 'p2:end'}
a lean for a goal that the body passes:
  version: 1
  duration: 4.0
  avatars:
    a:
      stature: 1.181
      brain: {temperament: calm}
  stimuli:
    s0: {site: right_thigh, start: 2.155, duration: 0.05, heat: 86.546}
  plan:
    p0:
      do: walk
      by: [-0.062, 0, 1.493]
      model: blend
      start: 1.52
    p1:
      do: reach
      hand: left
      target: [-0.064, 0.615, 0.158]
      model: statistical
      palm: forward
      start: p0:end
    p2: {do: step, direction: front, distance: 0.234, turn: 80.412 deg, start: 0.386}
    p3:
      do: reach
      hand: right
      target: [-0.142, 0.634, 0.234]
      model: statistical
      palm: in
      start: p2:end
    p4: {do: release, start: 'p3:end'}
a lean fades out under a crouch:
  version: 1
  duration: 4.0
  avatars:
    a:
      stature: 1.703
      brain: {temperament: calm}
  plan:
    p0: {do: crouch, depth: 0.225, duration: 2.249, start: 1.678}
    p1: {do: crouch, depth: 0.33, duration: 2.759, start: 1.928}
    p2:
      do: point
      target: [-1.577, 0.902, 0.186]
      hand: right
      start: 0.136
    p3:
      do: reach
      hand: left
      target: [-0.111, 1.344, 0.419]
      model: procedural
      palm: in
      start: 0.091
    p4: {do: release, start: 'p3:end'}
a blow in a deep crouch folds the knee too far:
  version: 1
  duration: 4.0
  avatars:
    a:
      stature: 1.782
      brain: {temperament: calm}
  stimuli:
    s0: {site: head, start: 1.363, duration: 0.4, hit: 292.474, from: left}
    s1: {site: left_shoulder, start: 1.685, duration: 0.15, hit: 305.258, from: below}
  plan:
    p0: {do: nod, repetitions: 3, start: 2.109}
    p1:
      do: gaze
      target: [2.629, 0.155, -0.175]
      influence: head
      start: p0:end
    p2: {do: nod, repetitions: 3, start: 'p1:end'}
    p3: {do: crouch, depth: 0.424, duration: 2.129, start: 0.658}
a walker's foot is drawn in as it swings:
  version: 1
  duration: 4.0
  avatars:
    a:
      stature: 1.907
      brain: {temperament: average}
  scene:
    bench:
      box: [1.0, 0.875, 0.5]
      at: [0, 0.4375, 0.5700000000000001]
    part:
      box: [0.06, 0.08, 0.06]
      at: [-0.193, 0.915, 0.456]
      mass: 0.13
  stimuli:
    s0: {site: right_shin, start: 1.016, duration: 0.4, hit: 158.247, from: back}
  plan:
    p0:
      do: walk
      by: [-1.01, 0, 2.702]
      model: blend
      speed: 1.722
      start: 0.318
    p1:
      do: hold
      hand: left
      at: [0.038, 1.072, 0.385]
      palm: down
      end: 3.72
      start: p0:end
    p2:
      do: gaze
      target: [-2.196, 0.129, 1.371]
      influence: waist
      start: p1:end
a shoulder blade stands in for a locked shoulder:
  version: 1
  duration: 4.0
  avatars:
    a:
      stature: 1.476
      brain: {temperament: average}
      injuries:
        right_shoulder: {locked: true}
  stimuli:
    s0: {site: head, start: 1.685, duration: 0.4, hit: 330.825, from: back}
    s1: {site: head, start: 2.452, duration: 0.4, hit: 177.423, from: below}
  plan:
    p0:
      do: point
      target: [0.278, 0.335, 0.031]
      hand: left
      start: 0.272
    p1: {do: crouch, depth: 0.18, duration: 1.847, start: 1.86}
    p2: {do: crouch, depth: 0.159, duration: 3.0, start: 'p1:end'}
    p3: {do: crouch, depth: 0.335, duration: 2.611, start: 1.814}
a hand that lets go as the plan takes over a stagger:
  version: 1
  duration: 4.0
  avatars:
    a:
      stature: 1.17
      brain: {temperament: nervous}
      reflexes: [withdrawal, startle, protection, balance, spontaneous]
  scene:
    bench:
      box: [1.0, 0.03, 0.5]
      at: [0, 0.506, 0.45499999999999996]
    part:
      box: [0.06, 0.08, 0.06]
      at: [0.07, 0.561, 0.31]
      mass: 1.206
    shelf:
      box: [1.0, 0.02, 0.3]
      at: [0, 0.866, 0.505]
  stimuli:
    s0: {sound: 105.67, start: 1.61}
    s1: {site: chest, start: 0.2, duration: 0.05, hit: 350.0, from: back}
  plan:
    p0:
      do: hold
      hand: left
      at: [0.31, 0.903, 0.25]
      palm: down
      end: 2.475
      start: 1.542
a held hand as the plan takes over a short stagger:
  version: 1
  duration: 4.0
  avatars:
    a:
      stature: 1.125
      brain: {temperament: nervous}
  scene:
    bench:
      box: [1.0, 0.544, 0.5]
      at: [0, 0.272, 0.476]
    part:
      box: [0.06, 0.08, 0.06]
      at: [-0.117, 0.5840000000000001, 0.352]
      mass: 2.013
    shelf:
      box: [1.0, 0.02, 0.3]
      at: [0, 0.986, 0.526]
  stimuli:
    s0: {site: left_shoulder, start: 0.472, duration: 0.15, hit: 100.722, from: back}
    s1: {sound: 91.237, start: 1.115}
  plan:
    p0: {do: reach, target: bench, hand: right, start: 0.68}
    p1:
      do: hold
      hand: left
      at: [0.223, 0.98, 0.292]
      palm: down
      end: 3.877
      start: 1.361
    p2:
      do: gaze
      target: [-2.753, 1.16, 3.072]
      influence: waist
      start: 2.109
