# Needs Go, Python 3 and make, and Node to lint. Everything else goes into .venv/, .tools/ and node_modules/.

PYTHON  ?= python3
VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo unknown)
BUILD   := go build -ldflags '-s -w -X main.version=$(VERSION)'
# RACE=1 runs the Go tests under the race detector, which needs a C compiler.
# It gets one processor: Go 1.26 crashes if two fire a due timer of one synctest bubble at once (golang/go#78156).
RACE    ?= 0

# One set of build settings, so that everything shares one build cache.
export CGO_ENABLED := 0
export GOFLAGS := $(shell go env GOFLAGS) -trimpath
export MCP_TOOLS_BIN := $(CURDIR)/bin/mcp-tools

VENV     := .venv/installed
LINTER   := .tools/golangci-lint-2.15.0
WEB      := internal/app/review/web
PLATFORMS := linux-amd64 linux-arm64 darwin-amd64 darwin-arm64 windows-amd64 windows-arm64

.PHONY: build demo api bench dist clean
.PHONY: test test-go test-histories test-python soak soak-kills lint lint-go lint-page lint-python

build:
	$(BUILD) -o bin/mcp-tools ./cmd/mcp-tools

demo: build
	bin/mcp-tools serve --demo --http 127.0.0.1:8080

test: test-go test-histories test-python

# go test shows a skip only with -v, so tests note theirs in a file. Vetting is left to the linter.
test-go: build
	@mkdir -p .tools && : > .tools/skipped
	MCP_TOOLS_SKIPPED=$(CURDIR)/.tools/skipped $(if $(filter 1,$(RACE)),CGO_ENABLED=1 go test -race -cpu 1,go test) -vet=off -count=1 ./...
	go test -C e2e/bench -count=1 .
	go test -C e2e/apicheck -count=1 .
	@sort -u .tools/skipped

# A history wants a processor to itself, so each processor takes batches of seeds in a process of its own.
HISTORIES ?= 10000
test-histories:
	go test -c -o bin/histories ./e2e/histories
	seq 0 5000 $$(($(HISTORIES) - 1)) | \
		xargs -n 1 -P $$(getconf _NPROCESSORS_ONLN) bin/histories -test.cpu 1 -histories 5000 -seed

soak: HISTORIES = 1000000
soak: test-histories soak-kills

soak-kills:
	CI=true go test ./e2e/crash -run TestKills -kills 5000 -timeout 0 -v

test-python: build $(VENV)
	.venv/bin/pytest -q -n 3

lint: api lint-page lint-python lint-go

lint-go: $(LINTER)
	$(LINTER) run ./...
	cd e2e/bench && ../../$(LINTER) run ./...
	cd e2e/apicheck && ../../$(LINTER) run ./...

lint-python: $(VENV)
	.venv/bin/ruff check .
	.venv/bin/ruff format --check .
	.venv/bin/mypy
	.venv/bin/mypy e2e/shop/reviewer.py

lint-page: $(WEB)/node_modules/.package-lock.json
	cd $(WEB) && npm run --silent lint

# Fails on an incompatible change to the public Go API since a commit in e2e/apicheck/releases.txt.
api:
	go run -C e2e/apicheck .

bench:
	cd e2e/bench && go run . $(BENCHFLAGS)

dist: $(PLATFORMS:%=dist-%)
	cd dist && $(shell command -v sha256sum || echo shasum -a 256) mcp[-_]tools* > checksums.txt

dist-%: NAME = mcp-tools-$(VERSION)-$*
dist-%: TARGET = GOOS=$(word 1,$(subst -, ,$*)) GOARCH=$(word 2,$(subst -, ,$*))
dist-%: | dist-folder
	mkdir dist/$(NAME)
	$(TARGET) $(BUILD) -o dist/$(NAME)/ ./cmd/mcp-tools
	cp -R README.md docs dist/$(NAME)
	cd dist && $(if $(findstring windows,$*),$(PYTHON) -m zipfile -c $(NAME).zip,tar -czf $(NAME).tar.gz) $(NAME)
	rm -r dist/$(NAME)
	$(TARGET) $(PYTHON) -m pip wheel --quiet --no-deps -w dist ./python

.PHONY: dist-folder
dist-folder:
	rm -rf dist && mkdir dist

clean:
	rm -rf bin dist .venv .tools e2e/node_modules e2e/*/node_modules $(WEB)/node_modules

$(VENV): requirements-dev.txt python/pyproject.toml
	$(PYTHON) -m venv --clear .venv
	.venv/bin/pip install --quiet --disable-pip-version-check -r requirements-dev.txt -e python
	touch $@

$(WEB)/node_modules/.package-lock.json: $(WEB)/package-lock.json
	cd $(WEB) && npm ci --ignore-scripts

$(LINTER):
	GOBIN=$(CURDIR)/.tools go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v$(lastword $(subst -, ,$@))
	mv .tools/golangci-lint $@
