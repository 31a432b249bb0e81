# Each route misbehaves in one way.
kind: Telo.Application
metadata: { name: Abuse }
imports:
  Http: builtin:http-server
  Run: builtin:run
  Timer: builtin:timer
  Console: builtin:console
  Cache: builtin:cache
  Memory: builtin:cache-memory
  Sql: builtin:sql
  SQLite: builtin:sqlite
ports:
  http: { env: PORT, default: 8080 }
targets:
  - !ref server
---
kind: Http.Server
metadata: { name: server }
port: !cel ports.http
mounts:
  - path: /
    mount:
      kind: Http.Api
      routes:
        - request: { method: GET, path: "/{abuse}" }
          handler: !ref misbehave
          inputs: { abuse: !cel request.params.abuse }
          returns:
            - status: 200
              content:
                application/json:
                  body: done
          catches:
            - status: 500
              content:
                application/json:
                  body: !cel error.message
---
kind: Memory.Store
metadata: { name: cache }
---
kind: SQLite.Connection
metadata: { name: database }
file: ":memory:"
---
kind: Run.Sequence
metadata: { name: recurse }
steps:
  - name: again
    invoke: !ref recurse
---
kind: Run.Sequence
metadata: { name: double }
steps:
  - name: again
    invoke: !ref double
    inputs: { text: !cel inputs.text + inputs.text }
---
kind: Run.Sequence
metadata: { name: misbehave }
steps:
  - name: choose
    switch: !cel inputs.abuse
    cases:
      loop:
        - name: forever
          while: true
          do:
            - name: spin
              value: !cel size(range(1000).map(i, i * i))
      recursion:
        - name: deep
          invoke: !ref recurse
      value:
        - name: grow
          invoke: !ref double
          inputs: { text: x }
      store:
        - name: hoard
          invoke:
            kind: Run.Loop
            maxIterations: 1000
            steps:
              - name: keep
                invoke: { kind: Cache.Entry, store: !ref cache, ttl: 1h }
                inputs:
                  key: !cel uuidv4()
                  value: !cel cel.bind(part, join(range(100).map(i, uuidv4()), ''), join(range(200).map(i, part), ''))
      database:
        - name: fill
          invoke: { kind: Sql.Command, connection: !ref database }
          inputs:
            sql: |
              CREATE TABLE hoard AS
              WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT i, randomblob(10000) FROM n
      output:
        - name: chatter
          invoke:
            kind: Run.Loop
            maxIterations: 20000
            steps:
              - name: print
                invoke: !ref Console.writeLine
                inputs: { output: "line ${{ iteration }}" }
      wait:
        - name: linger
          invoke: { kind: Timer.Delay }
          inputs: { duration: 5s }
      panic:
        - name: trip
          invoke: { kind: Timer.Delay }
          inputs: { duration: 1m }
