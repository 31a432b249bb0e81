# Tools and Kubernetes binaries are installed into bin/ on first use: see hack/tool.

IMAGE ?= ghcr.io/telo-operator/telo-operator:latest
ARCH ?= $(shell go env GOARCH)
CHART = charts/telo-operator
CONTROLLER_GEN = go tool -modfile=hack/tools/go.mod controller-gen
# `make lint` runs vet. Running it here too would analyse every dependency again for the race detector.
GO_TEST = go test -vet=off -timeout 30m
# The profile is not a default.pgo, since every build and test would then compile all dependencies once more.
RELEASE_BUILD = CGO_ENABLED=0 go build -trimpath -ldflags '-s -w' -pgo=bench/telo.pprof
# The packages whose tests use PostgreSQL or Redis when hack/with-databases provides them.
DATABASE_PACKAGES = $(sort ./internal/modules/standard/ $(dir $(shell grep -rlE --include '*_test.go' 'TELO_TEST_(POSTGRES|REDIS)\w*_URL' ./internal/modules)))
# What cluster-e2e is told of the cluster: see docs/install.md.
CLUSTER_SETTINGS = CONTEXT IMAGE NEXT_IMAGE PREVIOUS_IMAGE PREVIOUS_SOURCE KILL SIGNAL_API HOST_ADDRESS

.PHONY: help
help: ## List the targets
	@awk -F ':.*## ' '/^[a-z0-9-]+:.*## / { printf "  %-12s %s\n", $$1, $$2 }' $(MAKEFILE_LIST)

.PHONY: build
build: ## Build bin/manager, bin/telo and bin/kubectl-telo
	go build -o bin/ ./cmd/...

.PHONY: generate
generate: ## Generate the deep copies, the CRDs, the roles and the module reference
	$(CONTROLLER_GEN) object paths=./api/...
	$(CONTROLLER_GEN) crd rbac:roleName=telo-manager paths='{./api/...,./controllers/...,./internal/manager/...}' \
		output:crd:dir=config/crd/bases output:rbac:dir=config/rbac
	cat config/crd/bases/*.yaml >$(CHART)/generated/crd.yaml
	awk 'FNR == 1 && NR > 1 && $$0 != "---" { print "---" } 1' \
		$(addprefix config/rbac/,service_account.yaml role.yaml role_binding.yaml user_roles.yaml) >$(CHART)/generated/rbac.yaml
	go run ./hack/reference

.PHONY: lint
lint: ## Run go vet and golangci-lint
	go vet -tags e2e ./...
	go -C hack/tools vet ./...
	@# A cache shared between checkouts replays another one's paths, which no exclusion matches.
	GOLANGCI_LINT_CACHE="$(CURDIR)/bin/lint-cache" "$$(hack/tool golangci-lint)/golangci-lint" run

.PHONY: test
test: kubernetes ## Run the tests; RACE=1 adds the race detector, as CI does
	$(GO_TEST) $(if $(RACE),-race) $$(go list ./... | grep -v '/controllers$$')
	@# Under the race detector, the model goes through only a few of its histories.
	$(if $(RACE),$(GO_TEST) -run 'TestModel$$' ./internal/plan)
	@# These run many managers at once, and need the machine to themselves.
	$(GO_TEST) $(if $(RACE),-race) ./controllers

.PHONY: e2e
e2e: kubernetes ## Test the real manager with kubectl, and the modules with PostgreSQL, Redis and S3
	hack/with-databases $(GO_TEST) -tags e2e -count 1 ./test/... $(DATABASE_PACKAGES)
	hack/with-s3 $(GO_TEST) -count 1 -run TestOnARealServer ./internal/modules/blobs3

.PHONY: cluster-e2e
cluster-e2e: kubernetes ## Install IMAGE on the throwaway cluster of the kubeconfig context CONTEXT, and test it there
	$(if $(CONTEXT),,$(error name the cluster: make cluster-e2e CONTEXT=kind-test IMAGE=...))
	$(foreach name,$(CLUSTER_SETTINGS),TELO_TEST_$(name)='$($(name))') go test -tags e2e -count 1 -timeout 90m -v -run '$(RUN)' ./test/cluster

.PHONY: demo
demo: kubernetes ## Run the operator on a local control plane; ONCE=1 exits after showing it
	go build -o bin/demo ./hack/demo
	@bin/demo $(if $(ONCE),--once)

.PHONY: orders
orders: ## Run examples/orders on a throwaway PostgreSQL
	go build -o bin/ ./cmd/telo
	WRAP_KEY=$$(openssl rand -hex 32) WEBHOOK_SECRET=$${WEBHOOK_SECRET:-for-trying-it-out} \
		hack/with-databases sh -c 'DATABASE_URL=$$TELO_TEST_POSTGRES_URL exec bin/telo run examples/orders'

.PHONY: image
image: ## Build IMAGE into dist/image.tar, without Docker; PUSH=1 also pushes it
	GOOS=linux GOARCH=$(ARCH) $(RELEASE_BUILD) -o dist/linux-$(ARCH)/ ./cmd/manager ./cmd/telo
	go -C hack/tools run ./image --binaries "$(CURDIR)/dist/linux-$(ARCH)" --arch $(ARCH) \
		--tag $(IMAGE) --output "$(CURDIR)/dist/image.tar" $(if $(PUSH),--push)

# Packages are tested in parallel, and must not race to install these.
.PHONY: kubernetes
kubernetes:
	@hack/tool kubernetes >/dev/null

include bench/bench.mk
