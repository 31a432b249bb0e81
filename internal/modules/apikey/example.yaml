kind: Telo.Application
metadata: { name: Warehouse }
imports: { ApiKey: builtin:api-key, Console: builtin:console }
secrets:
  # Everybody knows this key. ApiKey.Generate makes your own, with its id and digest.
  key: { env: SCANNER_KEY, type: string, default: shop_0322SbK0O9BPtnEehaIqpnm2WfvneMdx1OPxfxkymSBtV6WTLflkV406Fp1iO9phD2JiyYb }
targets:
  - name: verified
    invoke: !ref verifier
    inputs: { presentation: { type: token, token: !cel secrets.key }, confirmation: {}, resource: null }
  - invoke: !ref Console.writeLine
    inputs: { output: !interpolate "${{ steps.verified.result.principal.subject }} may ${{ steps.verified.result.principal.scopes[0] }}" }
---
kind: ApiKey.Verifier
metadata: { name: verifier }
sources: [!ref devices]
---
kind: ApiKey.DeclaredKeys
metadata: { name: devices }
prefix: shop
scopes: [count, reorder]
keys:
  - id: apk_0322SbK0O9BPtnEehaIqpn
    digest: as66yJSdpFkvR-d7oZ-SJep_Yw27zbtGo8j_RHOfKXk
    owner: { type: service, id: scanner }
    scopes: [count]
