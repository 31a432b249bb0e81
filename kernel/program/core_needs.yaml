# The need types that every module knows. They belong to the module in core.yaml.
---
kind: Telo.NeedType
metadata: { name: PublicUrl }
supply: root
required: [url]
fields:
  url: { x-telo-type: { name: Telo.Url, scheme: { enum: [http, https] } } }
parameters:
  additionalProperties: false
  properties:
    port: { type: string }
    primary: { type: boolean }
    customDomains: { type: boolean }
---
kind: Telo.NeedType
metadata: { name: PublicHostPattern }
supply: root
required: [pattern]
fields:
  pattern: { type: string, pattern: '^https?://\*[A-Za-z0-9-]*(\.[A-Za-z0-9-]+)+(:[0-9]+)?$' }
parameters:
  additionalProperties: false
  properties:
    port: { type: string }
---
kind: Telo.NeedType
metadata: { name: DurableDirectory }
required: [path]
fields:
  path: { type: string, x-telo-type: Telo.HostPath }
parameters:
  additionalProperties: false
  properties:
    size: { type: string, pattern: "^[1-9][0-9]*(Mi|Gi|Ti)$", default: 1Gi }
    access: { enum: [single-writer, shared], default: single-writer }
---
kind: Telo.NeedType
metadata: { name: GeneratedSecretKey }
required: [key]
fields:
  key: { type: string, minLength: 1, x-telo-sensitive: true }
parameters:
  required: [bytes, encoding]
  additionalProperties: false
  properties:
    bytes: { type: integer, minimum: 16, maximum: 1024 }
    encoding: { enum: [base64url, base64url-padded, base64, hex] }
---
kind: Telo.NeedType
metadata: { name: GeneratedPassword }
required: [password]
fields:
  password: { type: string, minLength: 1, x-telo-sensitive: true }
parameters:
  required: [length, characterSets]
  additionalProperties: false
  properties:
    length: { type: integer, minimum: 1, maximum: 1024 }
    characterSets:
      type: array
      minItems: 1
      items:
        type: object
        required: [characters]
        additionalProperties: false
        properties:
          characters: { type: string, pattern: "^[!-~]+$" }
          minimum: { type: integer, minimum: 0, default: 0 }
