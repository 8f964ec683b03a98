PYTHON ?= python3
# Extra flags for llama.cpp's build, such as -DGGML_CUDA=ON.
CMAKE_ARGS ?=
# Flags for the campaign of faults, such as --short or --seed 7.
FAULTS ?=
# The models for `make reference`. With none, it takes all that Bureau converts.
MODELS ?=

ACTIVATE = . .venv/bin/activate &&
# pip would reuse a build that it made with other flags, so extra flags turn its cache off.
PIP_INSTALL = CMAKE_ARGS="$(CMAKE_ARGS)" \
	SKBUILD_CMAKE_DEFINE="CMAKE_PROJECT_INCLUDE=$$PWD/envs/llama.cmake" \
	pip install $(if $(CMAKE_ARGS),--no-cache-dir)
# Most tests use one core. Two run at a time, so idle threads must not spin.
PYTEST = OMP_WAIT_POLICY=passive pytest --numprocesses 2 --dist loadfile

.PHONY: all install install-llama install-others peers test test-all test-lowest test-newest
.PHONY: replay record docs lint test-cluster faults fuzz reference
all: install
	$(ACTIVATE) snakemake --cores 1 results/table3.csv results/report.html

install: .venv/installed

# Any install will do. Where there is none, this makes a base install, which needs no compiler.
HAS_BUREAU = $(shell $(PYTHON) -c 'import bureau, snakemake' 2>/dev/null && echo yes)
REPLAY_IN = $(if $(wildcard .venv/installed),.venv,$(if $(HAS_BUREAU),,.venv/base))
replay:
	$(if $(REPLAY_IN),$(if $(wildcard $(REPLAY_IN)/installed),,$(MAKE) $(REPLAY_IN)/installed))
	$(if $(REPLAY_IN),$(REPLAY_IN)/bin/python,$(PYTHON)) -m snakemake --cores all \
		results/recorded/table3.csv results/recorded/report.html --config recorded=true

# Run this after a change that alters the README's Table 3, and commit the file that it writes.
record: install
	rm -rf results/record
	$(ACTIVATE) BUREAU_CACHE=results/record/cache snakemake --cores 1 --config results=results/record
	$(ACTIVATE) python -m benchmarks.record results/record

# The tests of a tier on a server need llama-server, which is compiled once.
peers: install
	$(ACTIVATE) python -c 'from bureau.studies.speed.peers import obtain_peers; obtain_peers()'

test: install
	$(ACTIVATE) $(PYTEST) -m "not slow"

test-all: peers
	$(ACTIVATE) $(PYTEST)

# In an environment of their own, with the lowest or the newest versions that pyproject.toml allows.
test-lowest test-newest: test-%:
	$(PYTHON) -m venv --clear .venv/$*
	sed -n '$(if $(filter lowest,$*),s/^    "\([a-z0-9-]*\)>=\([0-9.]*\).*/\1==\2/p)' pyproject.toml >.venv/$*/bounds.txt
	. .venv/$*/bin/activate && $(PIP_INSTALL) -r .venv/$*/bounds.txt --editable '.[llm]' \
		pytest pytest-xdist hypothesis playwright
	. .venv/$*/bin/activate && $(PYTEST) -m "not slow or versions"

# Needs root, and Debian's slurm-wlm and munge. That Slurm has no network, so the models come first.
test-cluster: install
	$(ACTIVATE) PYTHONPATH=. python tests/on_slurm.py
	$(ACTIVATE) .ci/slurm pytest tests/on_slurm.py

faults: install
	$(ACTIVATE) python -m benchmarks.faults $(FAULTS)

fuzz: install
	$(ACTIVATE) pytest tests/test_fuzz.py --hypothesis-profile long

reference: install .venv/reference/installed
	$(ACTIVATE) python -m benchmarks.reference .venv/reference/bin/python $(MODELS)

docs: .venv/lint-installed
	$(ACTIVATE) python docs/generate.py && mkdocs build --strict

lint: .venv/lint-installed
	$(ACTIVATE) ruff check . && ruff format --check . && snakefmt --check Snakefile rules && mypy
	$(ACTIVATE) snakemake --lint
	$(ACTIVATE) mkdocs build --strict

.venv/installed: envs/requirements.txt envs/llama.cmake pyproject.toml
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("Bureau needs Python 3.11 or later: make PYTHON=python3.12")'
	$(PYTHON) -m venv .venv
	$(MAKE) --no-print-directory --jobs 2 install-llama install-others
	$(ACTIVATE) pip install --no-deps --editable .
	touch $@

# pip uses one core, so the other packages are installed while llama.cpp is compiled.
install-llama:
	$(ACTIVATE) $(PIP_INSTALL) --no-deps --constraint envs/requirements.txt llama-cpp-python

install-others:
	grep -v ^llama-cpp-python envs/requirements.txt >.venv/others.txt
	$(ACTIVATE) pip install -r .venv/others.txt

.venv/base/installed: pyproject.toml
	$(PYTHON) -m venv $(@D)
	$(@D)/bin/pip install --editable .
	touch $@

.venv/reference/installed: envs/requirements-reference.txt
	$(PYTHON) -m venv .venv/reference
	.venv/reference/bin/pip install -r $<
	touch $@

# For the benchmark `peers`: tf_idf, sentence_transformers or setfit. For `discover`: bertopic.
.venv/peers/%/installed: envs/peers/%.txt
	$(PYTHON) -m venv $(@D)
	$(@D)/bin/pip install -r $<
	touch $@

.venv/lint-installed: .venv/installed envs/requirements-lint.txt
	$(ACTIVATE) pip install -r envs/requirements-lint.txt
	touch $@
