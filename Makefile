PYTHON ?= python3
# Extra flags for llama.cpp's build, such as -DGGML_CUDA=ON.
CMAKE_ARGS ?=
# Flags for the campaign of faults, such as --short or --seed 7.
FAULTS ?=
# The models for `make reference`. With none, it takes all that Bureau converts.
MODELS ?=

ACTIVATE = . .venv/bin/activate &&
# Most tests use one core. Two run at a time, so idle threads must not spin.
PYTEST = $(ACTIVATE) OMP_WAIT_POLICY=passive pytest --numprocesses 2 --dist loadfile

.PHONY: all install peers test test-all lint test-cluster faults fuzz reference
all: install
	$(ACTIVATE) snakemake --cores 1 results/table3.csv results/report.html

install: .venv/installed

# The tests of a tier on a server need llama-server, which is compiled once.
peers: install
	$(ACTIVATE) python -c 'from bureau.studies.speed.peers import obtain_peers; obtain_peers()'

test: install
	$(PYTEST) -m "not slow"

test-all: peers
	$(PYTEST)

# Needs root, and Debian's slurm-wlm and munge. That Slurm has no network, so the models come first.
test-cluster: install
	$(ACTIVATE) python tests/on_slurm.py
	$(ACTIVATE) .ci/slurm pytest tests/on_slurm.py

faults: install
	$(ACTIVATE) python -m benchmarks.faults $(FAULTS)

fuzz: install
	$(ACTIVATE) pytest tests/test_fuzz.py --hypothesis-profile long

reference: install .venv/reference/installed
	$(ACTIVATE) python -m benchmarks.reference .venv/reference/bin/python $(MODELS)

lint: .venv/lint-installed
	$(ACTIVATE) ruff check . && ruff format --check . && snakefmt --check Snakefile rules && mypy
	$(ACTIVATE) snakemake --lint

# pip would reuse a build that it made with other flags, so extra flags turn its cache off.
.venv/installed: envs/requirements.txt pyproject.toml
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("Bureau needs Python 3.11 or later: make PYTHON=python3.12")'
	$(PYTHON) -m venv .venv
	$(ACTIVATE) CMAKE_ARGS="-DGGML_RPC=ON -DLLAVA_BUILD=OFF $(CMAKE_ARGS)" \
		pip install $(if $(CMAKE_ARGS),--no-cache-dir) -r envs/requirements.txt
	$(ACTIVATE) pip install --no-deps --editable .
	touch $@

.venv/reference/installed: envs/requirements-reference.txt
	$(PYTHON) -m venv .venv/reference
	.venv/reference/bin/pip install -r $<
	touch $@

# For the benchmark `peers`: tf_idf, sentence_transformers or setfit.
.venv/peers/%/installed: envs/peers/%.txt
	$(PYTHON) -m venv $(@D)
	$(@D)/bin/pip install -r $<
	touch $@

.venv/lint-installed: .venv/installed envs/requirements-lint.txt
	$(ACTIVATE) pip install -r envs/requirements-lint.txt
	touch $@
