version: "2"

run:
  build-tags: [e2e]
  allow-parallel-runners: true

linters:
  default: standard
  enable:
    - bodyclose
    - containedctx
    - copyloopvar
    - depguard
    - durationcheck
    - errorlint
    - forbidigo
    - forcetypeassert
    - funlen
    - gocheckcompilerdirectives
    - gochecknoinits
    - gocritic
    - gosec
    - intrange
    - misspell
    - modernize
    - nolintlint
    - revive
    - testifylint
    - unconvert
    - usestdlibvars
    - usetesting
    - wastedassign
  settings:
    depguard:
      rules:
        effects:
          list-mode: strict
          files: ["**/effects/*.go", "!$test"]
          allow: [$gostd]
        kernel:
          files: ["**/kernel/**", "!$test"]
          deny:
            - pkg: github.com/telo-operator/telo-operator/internal/modules
              desc: modules are values that each binary lists
        portable:
          files: ["**/kernel/**", "**/effects/**", "**/modules/**"]
          list-mode: lax
          allow:
            - github.com/telo-operator/telo-operator/internal/kernel
            - github.com/telo-operator/telo-operator/internal/modules
            - github.com/telo-operator/telo-operator/internal/workloads
          deny:
            - pkg: k8s.io
              desc: Kubernetes is reached through the host
            - pkg: sigs.k8s.io
              desc: Kubernetes is reached through the host
            - pkg: github.com/telo-operator/telo-operator/api
              desc: Kubernetes is reached through the host
            - pkg: github.com/telo-operator/telo-operator/internal
              desc: imports point from the manager and the runner to the kernel
            - pkg: github.com/telo-operator/telo-operator/controllers
              desc: imports point from controllers to kernel
        runner:
          files: ["**/runner/*.go", "**/runner/host/*.go", "**/internal/{confine,ports,overlay,revision,archive,metrics,text}/*.go", "!$test"]
          deny:
            - pkg: k8s.io
              desc: a runner has no access to the API server
            - pkg: sigs.k8s.io
              desc: a runner has no access to the API server
        # Everything but the runner's side. TestR1TheManagerLinksNoKernel checks what is linked in the end.
        manager:
          files:
            - "**/cmd/manager/*.go"
            - "**/controllers/**"
            - "**/api/**"
            - "**/runner/*.go"
            - "**/internal/{archive,children,fleet,flux,inventory,lease,ledger,manager,metrics,objects,owned,pki,plan,pods,pullsecret,resolve,revision,services,statedir,targetports,text,validators}/*.go"
            - "!$test"
          list-mode: lax
          allow: [github.com/telo-operator/telo-operator/kernel/fault]
          deny:
            - pkg: github.com/telo-operator/telo-operator/internal/modules
              desc: the manager links no module
            - pkg: github.com/telo-operator/telo-operator/kernel
              desc: the manager parses and evaluates nothing of a manifest
            - pkg: github.com/telo-operator/telo-operator/internal/kernel
              desc: the manager parses and evaluates nothing of a manifest
            - pkg: github.com/telo-operator/telo-operator/internal/runner/host
              desc: the manager reaches a runner only through its protocol
            - pkg: github.com/telo-operator/telo-operator/internal/confine
              desc: that is the runner's side
    forbidigo:
      analyze-types: true
      forbid:
        - pattern: ^os\.(Getenv|LookupEnv|Environ|ExpandEnv|Setenv|Chdir|Exit|Stdin|Stdout|Stderr)$
          msg: thousands of kernels share the process; use the host
        - pattern: ^http\.(DefaultClient|DefaultTransport|Get|Head|Post|PostForm|ProxyFromEnvironment)$
          msg: dial through the host
        - pattern: ^net\.(Dial|DialTimeout|Listen)$
          msg: use the host's network
        - pattern: ^(fmt\.Print(f|ln)?|log\.(Fatal|Print)(f|ln)?)$
          msg: write to the host's streams
    funlen:
      lines: 80
      statements: -1
    gosec:
      excludes:
        - G104 # errcheck does this
        - G115 # flags every integer conversion
        - G301 # applications' files get ordinary permissions
        - G302
        - G306
        - G304 # opening the files that a manifest names is the product; the host confines them
    misspell:
      mode: restricted
    nolintlint:
      require-explanation: true
      require-specific: true
    testifylint:
      disable:
        - encoded-compare # the order of keys and the spelling of numbers are behaviour here
        - float-compare
        - require-error
  exclusions:
    presets: [std-error-handling]
    rules:
      - linters: [forbidigo]
        path-except: ^(kernel|effects|internal/(kernel|modules))/
      - linters: [containedctx, forbidigo, forcetypeassert, funlen, gosec]
        path: _test\.go$
      - linters: [gosec]
        path: ^(test|hack|bench|internal/testenv)/
      # Kubebuilder's layout registers types in init.
      - linters: [gochecknoinits]
        path: ^api/
      # A method that implements an interface needs no comment of its own.
      - linters: [revive]
        text: "^exported: exported method"

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/telo-operator/telo-operator]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
