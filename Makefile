PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test fuzz lint asv

demo: .venv/installed
	mkdir -p demo
	$(BIN)/python examples/heater_log.py > demo/heater.csv
	$(BIN)/setmember identify demo/heater.csv --states temperature --inputs power \
		--validate 0.3 --bounds --plot demo/forecasts.png
	$(BIN)/setmember bench --suite smoke --out demo/smoke

test: .venv/installed-dev
	$(BIN)/pytest -q -n auto

# Repeat a trial that fails by its name: make fuzz FUZZ=queries:17
FUZZ ?= --trials 20000
fuzz: .venv/installed-dev
	PYTHONPATH=tests $(BIN)/python -m fuzz $(FUZZ)

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

# Checks that each kind of asv benchmark and every backend runs, on small cases. It measures nothing.
asv: .venv/installed-dev
	$(BIN)/asv machine --yes > /dev/null
	$(BIN)/asv check --python=same
	$(BIN)/asv run --python=same --quick --show-stderr \
		--bench '(time_|track_failure).*d4-n100\b' --bench '(daqp|obe).*d4-n100\b' \
		--bench 'workloads.*(uniform noise|bounds)' --bench 'forecasting.*, 1000\)'

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install -q -e .
	touch $@

.venv/installed-dev: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install -q -e ".[cluster,control,qpsolvers,sklearn,dev]"
	touch $@ .venv/installed
