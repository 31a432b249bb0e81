# On a slow machine a call runs out of time before memory is full, so the next goes on from there.
apiVersion: telo.run/v1alpha1
kind: TeloApplication
metadata:
  name: script-job
spec:
  manifest: |
    kind: Telo.Application
    metadata: { name: App }
    imports: { JS: builtin:javascript, Run: builtin:run, Timer: builtin:timer }
    targets: [!ref main]
    ---
    kind: Run.Iteration
    metadata: { name: main }
    collection: !cel range(100)
    steps:
      - { name: start, invoke: { kind: Run.Detach, invoke: !ref hoard } }
      - { name: wait, invoke: { kind: Timer.Delay }, inputs: { duration: 3s } }
    ---
    kind: JS.Script
    metadata: { name: hoard }
    code: |
      function main() {
        globalThis.kept ??= [];
        for (const block = new ArrayBuffer(1000000); ; ) kept.push(block.slice(0));
      }
