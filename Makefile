PYTHON ?= python3
NEWEST_PYTHON ?= python3.14
BIN := .venv/bin
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test test-long test-cluster benchmark-cluster test-label-studio test-doccano test-wheel test-newest test-platforms lint wheel

demo: .venv/.installed
	$(BIN)/rayal demo

test: .venv/.installed-dev
	$(BIN)/pytest --numprocesses 2 --dist loadfile --no-loadscope-reorder -m "not long"

test-long: .venv/.installed-dev
	$(BIN)/pytest --numprocesses 2 -m long

# This needs root, iproute2 and micromamba. Whatever it starts ends with its PID namespace.
SEALED := RAYAL_WEED=$(CURDIR)/.venv-seaweedfs/bin/weed unshare --pid --fork --kill-child --mount-proc --net

test-cluster: .venv/.installed-dev .venv-seaweedfs/bin/weed
	$(SEALED) $(BIN)/pytest tests/execution/test_hosts.py

benchmark-cluster: .venv/.installed-dev .venv-seaweedfs/bin/weed
	$(SEALED) $(BIN)/python benchmarks/cluster.py $(ARGUMENTS)

# SeaweedFS 4.18 keeps more than a core busy while it is idle.
.venv-seaweedfs/bin/weed:
	micromamba create --yes --quiet --prefix ./.venv-seaweedfs --channel conda-forge seaweedfs=4.09

wheel: .venv/.installed-dev
	$(BIN)/python -m build
	cp constraints.txt jobs/install.sh dist

test-wheel: .venv/.installed-dev
	.ci/check-wheel $(BIN)/python

test-newest: .venv-newest/.installed
	.ci/check-wheel .venv-newest/bin/python

# The demo needs neither torch nor the linker, which are most of an install.
.venv-newest/.installed: pyproject.toml constraints.txt
	$(NEWEST_PYTHON) -m venv .venv-newest
	.venv-newest/bin/python -c 'import tomllib; print(*tomllib.load(open("pyproject.toml", "rb"))["project"]["dependencies"], sep="\n")' \
		| grep -vE '^(torch|ziglang)' >.venv-newest/requirements.txt
	.venv-newest/bin/pip install --quiet --no-compile --constraint constraints.txt -r .venv-newest/requirements.txt build setuptools
	touch $@

test-platforms: .venv/.installed-dev .venv-platforms/.installed
	RAYAL_PLATFORMS=$(CURDIR)/.venv-platforms $(BIN)/pytest tests/packaging/test_platforms.py

.venv-platforms/.installed: .ci/install-platforms
	.ci/install-platforms $(BIN)/python .venv-platforms
	touch $@

test-label-studio: .venv/.installed-dev .venv-label-studio/bin/label-studio
	RAYAL_LABEL_STUDIO=$(CURDIR)/.venv-label-studio/bin/label-studio $(BIN)/pytest tests/formats/test_label_studio.py

.venv-label-studio/bin/label-studio:
	$(PYTHON) -m venv .venv-label-studio
	.venv-label-studio/bin/pip install --quiet label-studio==1.23.2

test-doccano: .venv/.installed-dev .venv-doccano/bin/doccano
	RAYAL_DOCCANO=$(CURDIR)/.venv-doccano/bin/doccano $(BIN)/pytest tests/formats/test_doccano.py

.venv-doccano/bin/doccano:
	$(PYTHON) -m venv .venv-doccano
	.venv-doccano/bin/pip install --quiet doccano==1.8.5

lint: .venv/.installed-dev node_modules/.package-lock.json
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-logo
	npm run --silent lint

node_modules/.package-lock.json: package-lock.json
	npm ci --silent --no-audit --no-fund

.venv/.installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable .
	$(BIN)/python -m compileall -q rayal
	touch $@

# The tests import few of these libraries' modules, and compiling them all would take minutes.
.venv/.installed-dev: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --no-compile --constraint constraints.txt --editable '.[dev]'
	touch .venv/.installed $@
