# docs/performance.md explains the benchmarks. FLAGS=--help lists their options.

.PHONY: bench
bench: bench-binaries ## Measure telo run and a runner; PEER='command' compares them with another runtime
	hack/with-databases go run ./bench/serve --peer '$(PEER)' --score '$(SCORE)' --chart docs/performance.svg $(FLAGS)
	bin/cores
	hack/with-databases go run ./bench/work

.PHONY: bench-work
bench-work: bench-telo ## Measure only workflows and queues, on PostgreSQL
	hack/with-databases go run ./bench/work $(FLAGS)

.PHONY: bench-scale
bench-scale: bench-binaries ## Measure the manager with thousands of applications
	go run ./bench/scale $(FLAGS)

.PHONY: soak
soak: bench-binaries ## Look for leaks under traffic, edits and kills, for half an hour; FLAGS=--soak=5m is shorter
	go run ./bench/scale --soak=30m $(FLAGS)

.PHONY: bench-objects
bench-objects: bench-binaries ## Measure applying and deleting objects; KRO=binary KRO_CRDS=folder compares that with kro
	go run ./bench/objects --kro '$(KRO)' --kro-crds '$(KRO_CRDS)' $(FLAGS)

.PHONY: bench-binaries
bench-binaries: kubernetes bench-telo
	go build -ldflags '-s -w' -o bin/ ./cmd/manager

# Preemption would show as a hot function of its own.
.PHONY: profile
profile: ## Renew the CPU profile that guides the compiler in `make image`
	GODEBUG=asyncpreemptoff=1 go run ./bench/profile $(FLAGS)

# telo is built as for the image, and so is what it is compared with.
.PHONY: bench-telo
bench-telo:
	$(RELEASE_BUILD) -o bin/ ./cmd/telo ./bench/bare ./bench/cores
