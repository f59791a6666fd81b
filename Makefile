# Needs only Python 3.11-3.13. Everything is installed into .venv.
PYTHON ?= python3
CORES ?= all
BIN := .venv/bin

.PHONY: setup config example-data demo demo-latest demo-lowest wheels test lint benchmark

setup: .venv/installed

.venv/installed: pyproject.toml envs/constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint envs/constraints.txt --editable ".[dev]"
	touch $@

# config.yaml is made from the classes in workflow/embryomap/settings.py.
config: setup
	$(BIN)/python -c "from embryomap.study.config import config_text; \
		open('config.yaml', 'w').write(config_text())"

# The package behind `embryomap init --example`, into the user's cache. Its tests skip without it.
example-data: setup
	$(BIN)/python -c "from embryomap.cli.example import fetch_archive; fetch_archive()"

demo: setup
	$(BIN)/snakemake --cores $(CORES)

# What a new user gets: the newest supported Python on the PATH, and no pinned versions.
NEWEST_PYTHON ?= $(shell for python in python3.13 python3.12 python3.11; do \
	$$python -c "" 2>/dev/null && echo $$python && break; done)
LATEST := $(CURDIR)/.venv/latest

demo-latest:
	$(or $(NEWEST_PYTHON),$(PYTHON)) -m venv --clear "$(LATEST)"
	"$(LATEST)/bin/pip" install --quiet .
	"$(LATEST)/bin/embryomap" init "$(LATEST)/demo"
	cd "$(LATEST)/demo" && ../bin/snakemake --cores $(CORES)

# The oldest version that pyproject.toml allows of each dependency. pip cannot choose those; uv can.
LOWEST := $(CURDIR)/.venv/lowest

demo-lowest: $(BIN)/uv
	$(BIN)/uv venv --clear --python 3.11 "$(LOWEST)"
	$(BIN)/uv pip install --quiet --python "$(LOWEST)" --resolution lowest-direct ".[anndata,sift]"
	"$(LOWEST)/bin/embryomap" init "$(LOWEST)/demo"
	cd "$(LOWEST)/demo" && ../bin/snakemake --cores $(CORES)

# On each platform, the versions that an install chooses must all have wheels. The one exception is
# connection-pool, which is plain Python.
PLATFORMS := x86_64-apple-darwin/3.11 x86_64-apple-darwin/3.12 aarch64-apple-darwin/3.11 \
	aarch64-apple-darwin/3.13 x86_64-manylinux_2_28/3.11 x86_64-manylinux_2_28/3.13

wheels: $(BIN)/uv
	set -e; for platform in $(PLATFORMS); do \
		echo $$platform; \
		target="--quiet --python-platform $${platform%/*} --python-version $${platform#*/}"; \
		$(BIN)/uv pip compile $$target pyproject.toml --upgrade --output-file .venv/chosen.txt; \
		$(BIN)/uv pip compile $$target .venv/chosen.txt \
			--only-binary :all: --no-binary connection-pool > /dev/null; \
	done

$(BIN)/uv: | .venv/installed
	$(BIN)/pip install --quiet uv

test: setup
	$(BIN)/pytest --numprocesses auto --dist loadgroup

# Biome lints the atlas's JavaScript. Installing it needs npm, which nothing else here does.
BIOME_VERSION := 2.6.12
BIOME_FOLDER := .venv/biome-$(BIOME_VERSION)
BIOME := $(BIOME_FOLDER)/node_modules/.bin/biome

$(BIOME): | .venv/installed
	npm install --silent --no-audit --no-fund --prefix $(BIOME_FOLDER) @biomejs/biome@$(BIOME_VERSION)

lint: setup $(BIOME)
	$(BIOME) lint --error-on-warnings
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache
	PATH="$(CURDIR)/$(BIN):$$PATH" snakefmt --check Snakefile workflow/rules  # It calls shfmt.
	$(BIN)/snakemake --lint

# The peers are for the benchmark alone. DATA is the real data that docs/validation.md describes.
DATA ?= ../shared/data

.venv/peers: .venv/installed
	$(BIN)/pip install --quiet --constraint envs/constraints.txt gglasso
	micromamba create --yes --quiet --prefix $(CURDIR)/.venv/r --channel conda-forge r-glassofast
	touch $@

benchmark: .venv/peers
	PATH="$(CURDIR)/.venv/r/bin:$$PATH" $(BIN)/python -m benchmarks --data $(DATA) $(ONLY)
