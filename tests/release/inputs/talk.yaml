# A story with inputs, BML and PlayerML, and a clip on a skeleton that needs its rig file.
version: 1
duration: 3 s
rate: 50
seed: 2
playerml: stage.xml
avatars:
  host: {reflexes: [withdrawal, startle, protection, balance, spontaneous]}
  guest: {body: puppet.bvh, at: [0, 0, 2], facing: 180 deg}
inputs:
  answer: 1.6 s
stimuli:
  burn: {heat: 100 C, site: right_hand, avatar: guest, start: 0.8 s}
plan:
  sway: {do: clip, avatar: guest, file: puppet.bvh, at_end: loop, parts: [upper_body], ease: 0.3 s}
story:
  acts:
    ask:
      words: {do: bml, avatar: host, file: talk.xml}
      smile: {do: face, avatar: host, lexeme: SMILE, amount: 0.8}
    refuse:
      head: {do: shake, avatar: host, repetitions: 1}
      words: {do: say, avatar: guest, text: "No thanks", marks: {polite: 1}}
  routes:
    reply: {from: ask, to: {refuse: 1}, when: "input:answer && guest.withdrawal:reflex"}
