apiVersion: telo.run/v1alpha1
kind: TeloApplication
metadata:
  name: script-job
spec:
  manifest: |
    kind: Telo.Application
    metadata: { name: App }
    imports: { JS: builtin:javascript }
    targets: [{ invoke: !ref hoard }]
    ---
    kind: JS.Script
    metadata: { name: hoard }
    code: |
      function main() {
        for (const kept = [], block = new ArrayBuffer(4000000); ; ) kept.push(block.slice(0));
      }
