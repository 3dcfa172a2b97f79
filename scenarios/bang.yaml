# The same bang five times: the startle runs from the neck down, and fades as the brain gets used
# to it. Try: dacs run bang --set avatars.worker.brain.temperament=nervous
version: 2
duration: 11 s
avatars:
  worker: {stature: 175 cm}
stimuli:
  first: {sound: 122 dB, at: [1.5, 1.5, -1], start: 0.5 s}
  second: {sound: 122 dB, at: [1.5, 1.5, -1], start: 2.5 s}
  third: {sound: 122 dB, at: [1.5, 1.5, -1], start: 4.5 s}
  fourth: {sound: 122 dB, at: [1.5, 1.5, -1], start: 6.5 s}
  fifth: {sound: 122 dB, at: [1.5, 1.5, -1], start: 8.5 s}
