# What `dacs view` opens by default: a person with the whole nervous system holds out a hand.
version: 2
duration: 1 s
avatars:
  person: {stature: 172 cm, acting: true}
plan:
  offer: {do: hold, hand: left, at: [0.46, 1.06, 0.2], end: "input:walk"}
