kind: Telo.Library
metadata:
  name: Shell
  version: 0.13.2
  description: Runs other programs, and gives their output.
exports:
  kinds: [Host, Command, CommandStream, LocalHost]
---
kind: Telo.Abstract
metadata:
  name: Host
  description: A place where commands can run.
capability: Telo.Provider
---
kind: Telo.Definition
metadata:
  name: LocalHost
  description: Starts commands as children of the application's process.
capability: Telo.Provider
extends: Self.Host
schema:
  type: object
  additionalProperties: false
  properties:
    cwd: { type: string, description: The folder that commands start in. }
    shell: { type: string, description: The program that reads a `command`. The default is `/bin/sh`. }
    env:
      description: Variables laid over the application's environment. Null removes one.
      type: object
      additionalProperties: { type: [string, "null"] }
---
kind: Telo.Definition
metadata:
  name: Command
  description: Runs a program, waits for it, and returns what it printed.
capability: Telo.Invocable
schema:
  type: object
  required: [host]
  additionalProperties: false
  properties:
    host:
      description: Where it runs.
      x-telo-ref: { kind: Self.Host, use: dependency }
inputType:
  type: object
  additionalProperties: false
  oneOf: [{ required: [command] }, { required: [args] }]
  properties:
    command: { type: string, minLength: 1, description: A line for the shell. Keep users' text out of it. }
    args:
      description: A program and its arguments, which no shell reads. Give this or `command`.
      type: array
      minItems: 1
      items: { type: string }
    env:
      description: Variables laid over those of the host. Null removes one.
      type: object
      additionalProperties: { type: [string, "null"] }
    cwd: { type: string, minLength: 1, description: "The folder to start in. A relative one starts from the host's." }
    stdin: { type: string, description: All of the program's input. }
    timeoutMs: { type: integer, minimum: 1, description: How many milliseconds it may take before it is killed. }
outputType:
  type: object
  required: [stdout, stderr, exitCode]
  additionalProperties: false
  properties:
    stdout:
      description: Its standard output, as bytes if it is not UTF-8.
      anyOf: [{ type: string }, { x-telo-type: Telo.Bytes }]
    stderr:
      description: Its standard error, as bytes if it is not UTF-8.
      anyOf: [{ type: string }, { x-telo-type: Telo.Bytes }]
    exitCode: { type: integer, description: Its status. The call succeeds whatever that is. }
---
kind: Telo.Definition
metadata:
  name: CommandStream
  description: Returns a stream of what a program prints. The program starts when the stream is first read.
capability: Telo.Invocable
schema:
  type: object
  required: [host]
  additionalProperties: false
  properties:
    host:
      description: Where it runs.
      x-telo-ref: { kind: Self.Host, use: dependency }
inputType:
  type: object
  additionalProperties: false
  oneOf: [{ required: [command] }, { required: [args] }]
  properties:
    command: { type: string, minLength: 1, description: A line for the shell. Keep users' text out of it. }
    args:
      description: A program and its arguments, which no shell reads. Give this or `command`.
      type: array
      minItems: 1
      items: { type: string }
    env:
      description: Variables laid over those of the host. Null removes one.
      type: object
      additionalProperties: { type: [string, "null"] }
    cwd: { type: string, minLength: 1, description: "The folder to start in. A relative one starts from the host's." }
    stdin: { type: string, description: All of the program's input. }
    timeoutMs: { type: integer, minimum: 1, description: How many milliseconds it may take before it is killed. }
outputType:
  type: object
  required: [output]
  additionalProperties: false
  properties:
    output:
      description: >-
        Records whose `type` is `stdout` or `stderr`, with text in `chunk`, or bytes if it is not UTF-8. The last has
        the type `exit`, with `exitCode` and `signal`, or `error`, with `error.message` and `error.code`.
      x-telo-type: Telo.Stream
