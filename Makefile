# Without the symbol table, the link takes half the time.
LDFLAGS := -ldflags='-s -w'

# What `eclusa version` prints. It holds no time, so an unchanged tree is not linked again.
COMMIT := $(shell test -e .git && git describe --always --dirty --abbrev=12 --exclude='*')
PREFIX ?= $(HOME)/.local

.PHONY: build bin/eclusa bin/temporald install dist demo test test-postgres test-cluster chaos bench generate console-libraries

build: bin/eclusa

bin/eclusa:
	go build -ldflags='-s -w -X main.commit=$(COMMIT)' -o $@ ./cmd/eclusa

bin/temporald:
	go build $(LDFLAGS) -o $@ ./test/temporald

install: build
	deploy/package install "$(DESTDIR)" "$(PREFIX)"

dist: build
	deploy/package archive dist "$(COMMIT)"

demo: build
	bin/eclusa run examples/first-pipeline

# The end-to-end tests drive bin/eclusa.
test: build
	test/run $(LDFLAGS) -count=1 -timeout 45m ./...

# The services' tests again, on PostgreSQL, with a third of the commits failing as conflicts.
test-postgres:
	ECLUSA_TEST_CATALOG=postgres test/run $(LDFLAGS) -count=1 -timeout 30m ./internal/access ./internal/app ./internal/schedule ./test/runs

# The end-to-end tests again, on two gateways and two workers. SETUP=cluster leaves the faults out.
SETUP ?= faulty
test-cluster: build bin/temporald
	ECLUSA_TEST_SETUP=$(SETUP) test/run $(LDFLAGS) -count=1 -timeout 40m -parallel 3 ./test/e2e
	ECLUSA_TEST_SETUP=cluster test/run $(LDFLAGS) -count=1 -timeout 20m ./test/chaos -run TestChaos

# Kills processes at random under load, on each set-up in turn. SEED=0 draws a seed.
SEED ?= 0
KILLS ?= 200
CHAOS = test/run $(LDFLAGS) -count=1 -timeout 2h -v ./test/chaos -run TestChaos -seed $(SEED) -kills $(KILLS)
chaos: chaos-embedded chaos-cluster
.PHONY: chaos-embedded chaos-cluster

chaos-embedded: build
	ECLUSA_TEST_SETUP= $(CHAOS)

chaos-cluster: build bin/temporald
	ECLUSA_TEST_SETUP=cluster $(CHAOS)

# BENCH picks benchmarks by a regular expression.
BENCH ?= .
bench: build bin/temporald
	go test $(LDFLAGS) -run '^$$' -bench '$(BENCH)' -benchtime 1x -timeout 2h ./test/bench
	! echo TPCH | grep -qE '$(BENCH)' || go test $(LDFLAGS) -run '^$$' -bench TPCH -benchtime 12x -v -timeout 2h ./internal/warehouse/duckdb

# Needs buf on the PATH; the plugins are pinned in tools/go.mod.
generate:
	cd proto && buf generate
	go test $(LDFLAGS) ./internal/warehouse/duckdb -run TestTheManualListsEveryFunction -update

# Needs Node.js, and is only for upgrading the console's libraries.
console-libraries:
	cd gateway/console/libraries && npm install --ignore-scripts --no-package-lock && node bundle.mjs
