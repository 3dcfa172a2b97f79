# A walker does not see a beam on the floor, and stumbles over it.
# A weaker one falls: dacs run trip --set avatars.worker.preset=older --set duration=16s
version: 2
duration: 7 s
avatars:
  worker: {stature: 175 cm}
scene:
  beam: {box: [1.6, 0.12, 0.06], at: [0, 0.06, 2.6]}
plan:
  go: {do: walk, path: [[0, 0, 0], [0, 0, 2], [0, 0, 4], [0, 0, 6]]}
