kind: Telo.Application
metadata: { name: Dialogue }
imports:
  App: builtin:app
  Channel: builtin:channel
targets:
  - !ref kiosk
  - { invoke: !ref listen, inputs: { until: "size? " } }
  - invoke: { kind: Channel.SendLine, channel: !ref kiosk }
    inputs: { text: large }
  - { invoke: !ref listen, inputs: { until: "\n" } }
---
kind: App.Instance
metadata: { name: kiosk }
source: ./example-child.yaml
awaitStart: false
---
kind: Channel.ReadUntil
metadata: { name: listen }
channel: !ref kiosk
timeout: 1m
