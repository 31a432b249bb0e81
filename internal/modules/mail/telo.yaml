kind: Telo.Library
metadata:
  name: Mail
  version: 0.2.1
  description: Sends email through an SMTP server, or keeps it for a test to read.
exports:
  kinds: [Transport, Smtp, Capture, CaptureRead]
---
kind: Telo.Abstract
metadata:
  name: Transport
  description: Sends one message. It succeeds if any recipient is accepted.
capability: Telo.Invocable
throws:
  codes:
    ERR_MAIL_REJECTED: { description: "The message, its sender, all its recipients or the credentials were refused. Another try would be too." }
    ERR_MAIL_UNAVAILABLE: { description: "The server could not be reached, fell silent, or refused for now. Another try may succeed." }
inputType:
  type: object
  required: [to, subject]
  anyOf: [{ required: [text] }, { required: [html] }]
  additionalProperties: false
  properties:
    from: { description: "The sender, in place of the transport's own.", $ref: "#/$defs/Address" }
    to: { description: "One recipient, or a list.", $ref: "#/$defs/Addresses" }
    cc: { description: Who gets a copy., $ref: "#/$defs/Addresses" }
    bcc: { description: Who gets a copy without being named in the message., $ref: "#/$defs/Addresses" }
    replyTo: { description: Who gets the answers., $ref: "#/$defs/Address" }
    subject: { description: What the message is about., type: string }
    text: { description: "The body as plain text. A message has this, `html` or both.", type: string }
    html: { description: The body as HTML., type: string }
    headers: { description: "More headers, such as `List-Unsubscribe`.", type: object, additionalProperties: { type: string } }
    attachments: { description: The files that go with it., type: array, items: { $ref: "#/$defs/Attachment" } }
  $defs:
    Address:
      anyOf:
        - { type: string, minLength: 1 }
        - type: object
          required: [name, address]
          additionalProperties: false
          properties:
            name: { description: What a reader sees., type: string }
            address: { description: The address alone., type: string, minLength: 1 }
    Addresses:
      anyOf:
        - { $ref: "#/$defs/Address" }
        - { type: array, minItems: 1, items: { $ref: "#/$defs/Address" } }
    Attachment:
      type: object
      required: [filename, content]
      additionalProperties: false
      properties:
        filename: { description: The name to save it under., type: string, minLength: 1 }
        content: { description: What it holds., x-telo-type: Telo.Bytes }
        contentType: { description: Its media type. The default goes by the name's extension., type: string }
outputType:
  type: object
  required: [messageId, accepted, rejected]
  additionalProperties: false
  properties:
    messageId: { description: "The header `Message-ID`, with its angle brackets.", type: string }
    accepted: { description: The addresses that it was taken for., type: array, items: { type: string } }
    rejected: { description: "The addresses that were refused, for good or for now.", type: array, items: { type: string } }
---
kind: Telo.Definition
metadata:
  name: Smtp
  description: Hands messages to an SMTP server, over connections that it keeps open.
capability: Telo.Invocable
extends: Self.Transport
schema:
  type: object
  required: [host, from]
  additionalProperties: false
  x-telo-eval: compile
  properties:
    host: { description: The server's name or IP address., type: string, minLength: 1 }
    port:
      description: The default is 587, or 465 with `secure`.
      type: integer
      minimum: 1
      maximum: 65535
      x-telo-type: Telo.TcpPort
    secure: { description: "Begins with TLS, in place of `starttls`.", type: boolean, default: false }
    starttls:
      description: >-
        `require` sends nothing without TLS. `opportunistic` does without it if the server offers none, and `never` always does;
        the password is then sent in clear too.
      type: string
      enum: [require, opportunistic, never]
      default: require
    tls:
      description: How the server's certificate is verified. By default it is for `host`, from one of the system's authorities.
      type: object
      additionalProperties: false
      properties:
        ca:
          description: The authorities to trust, in place of the system's.
          type: array
          items:
            type: object
            additionalProperties: false
            oneOf: [{ required: [pem] }, { required: [file] }]
            properties:
              pem: { description: The PEM text., type: string }
              file: { description: "A file that holds it, which is read at startup.", type: string, x-telo-type: { name: Telo.HostPath, entry: file } }
        serverName: { description: "The name that the certificate must have, in place of `host`.", type: string }
    auth:
      description: Signs in with PLAIN or LOGIN, if the server offers signing in.
      type: object
      required: [user, pass]
      additionalProperties: false
      properties:
        user: { description: The account., type: string }
        pass: { description: Its password., type: string }
    from:
      description: The sender of a message that has no `from`.
      anyOf:
        - { type: string, minLength: 1 }
        - type: object
          required: [name, address]
          additionalProperties: false
          properties:
            name: { description: What a reader sees., type: string }
            address: { description: The address alone., type: string, minLength: 1 }
    pool:
      description: The limits on connections.
      type: object
      additionalProperties: false
      properties:
        maxConnections: { description: How many are open at once. Further sends wait., type: integer, minimum: 1, default: 5 }
        maxMessages: { description: After so many messages a connection is closed., type: integer, minimum: 1, default: 100 }
    timeout:
      description: The longest wait for a connection, a reply or a write. The default is 30 seconds.
      x-telo-type: Telo.Duration
  x-telo-resource-rules:
    - code: MAIL_SMTP_TIMEOUT_NOT_POSITIVE
      condition: !cel "!has(self.timeout) || duration(self.timeout) > duration('0s')"
      message: sets a timeout that is not longer than zero.
---
kind: Telo.Definition
metadata:
  name: Capture
  description: Delivers nothing, accepts every recipient, and keeps each message in memory until the application stops.
capability: Telo.Invocable
extends: Self.Transport
schema: { type: object, additionalProperties: false }
---
kind: Telo.Definition
metadata:
  name: CaptureRead
  description: Returns what a `Mail.Capture` has kept.
capability: Telo.Invocable
schema:
  type: object
  required: [capture]
  additionalProperties: false
  properties:
    capture: { description: The transport to read., x-telo-ref: { kind: Self.Capture, use: dependency } }
inputType:
  type: object
  additionalProperties: false
  properties:
    to: { description: "Leaves out the messages whose `to` lacks this address. Case does not matter.", type: string, minLength: 1 }
outputType:
  type: object
  required: [messages]
  additionalProperties: false
  properties:
    messages:
      description: The inputs of each send, unchanged and with its `messageId`, from the first to the last.
      type: array
      items:
        type: object
        required: [messageId, to, subject]
        additionalProperties: false
        properties:
          messageId: { description: What the send returned., type: string }
          from: { description: The sender. }
          to: { description: The recipients. }
          cc: { description: Who was to get a copy. }
          bcc: { description: Who was to get a hidden copy. }
          replyTo: { description: Who was to get the answers. }
          subject: { description: The subject., type: string }
          text: { description: The body as plain text., type: string }
          html: { description: The body as HTML., type: string }
          headers: { description: The added headers., type: object, additionalProperties: { type: string } }
          attachments:
            description: The files.
            type: array
            items:
              type: object
              required: [filename, content]
              additionalProperties: false
              properties:
                filename: { description: Its name., type: string }
                content: { description: What it holds., x-telo-type: Telo.Bytes }
                contentType: { description: "Its media type, if one was given.", type: string }
