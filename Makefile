# Tools and servers are installed outside the checkout, and stay out of go.mod.
GOLANGCI_LINT := github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v2.15.0
APIDIFF := golang.org/x/exp/cmd/apidiff@v0.0.0-20261121134650-e1094eeca1b5

OLDEST_GO := go1.24.9

TESTFLAGS ?=
FUZZTIME ?= 10m
MODULES := . internal/peers
WITH_SERVERS = KUBEBUILDER_ASSETS="$$(bash .ci/servers)" && export KUBEBUILDER_ASSETS &&

.PHONY: test test-oldest test-newest test-peers test-install lint api demo bench fuzz

test: ## every test of the library, with the oldest supported modules, against a real kube-apiserver
	$(WITH_SERVERS) go test -timeout 40m $(TESTFLAGS) ./...

test-oldest: ## the same tests with the oldest supported Go
	$(WITH_SERVERS) GOTOOLCHAIN=$(OLDEST_GO) go test -timeout 40m $(TESTFLAGS) ./...

test-newest: ## the same tests with the newest Kubernetes modules, and the race detector
	$(WITH_SERVERS) bash .ci/newest go test -timeout 60m -race $(TESTFLAGS) ./...

test-peers: ## the comparisons with other libraries
	$(WITH_SERVERS) cd internal/peers && go test -timeout 40m $(TESTFLAGS) ./...

test-install: ## install the last commit from a zip and from git, and use it
	bash .ci/install

lint: ## go vet, golangci-lint and a tidy check
	linter="$$(bash .ci/tool $(GOLANGCI_LINT))" && for module in $(MODULES); do \
		(cd $$module && go mod tidy -diff && go vet ./... && "$$linter" run ./...) || exit 1; \
	done

api: ## fail on a change that breaks the released API
	apidiff="$$(bash .ci/tool $(APIDIFF))" && bash .ci/api "$$apidiff"

demo: ## run the example operator against a local API server
	$(WITH_SERVERS) go run ./internal/test/demo

bench: ## measure the library beside its peers
	$(WITH_SERVERS) bash internal/peers/bench.sh

fuzz: ## run each fuzz test for FUZZTIME
	grep -ro --include='*_test.go' '^func Fuzz[A-Za-z]*' . | sed 's|/[^/]*:func||' | while read -r package name; do \
		go test -run '^$$' -fuzz "^$$name$$" -fuzztime $(FUZZTIME) "$$package" || exit 1; \
	done
