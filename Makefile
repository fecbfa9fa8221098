# Thin wrappers that use a pinned .venv. Paths stay relative, so the folder's may hold spaces.
PYTHON ?= python3
RUN := .venv/bin/python -m
READY := .venv/.ready
# nbval runs a notebook as a reader does by hand, and these three are short.
BY_HAND := notebooks/00_*.ipynb notebooks/02_*.ipynb notebooks/06_*.ipynb

.PHONY: figures book test check lab lint

figures: $(READY)
	$(RUN) paperlib reproduce

book: $(READY)
	$(RUN) paperlib book

test: $(READY)
	$(RUN) pytest -n 2 --dist loadfile --no-loadscope-reorder -rs

check: $(READY)
	$(RUN) pytest -m full_size -s
	$(RUN) pytest -m slow -n 2 --dist worksteal -rs
	$(RUN) pytest --nbval --nbval-current-env -n 2 --dist loadscope $(BY_HAND)

lab: $(READY)
	PATH="$$PWD/.venv/bin:$$PATH" $(RUN) jupyterlab $(LAB_OPTIONS) \
		--LabApp.default_url=/lab/tree/notebooks/00_start_here.ipynb

lint: $(READY)
	$(RUN) ruff check .
	$(RUN) ruff format --check .
	$(RUN) mypy

$(READY): requirements.txt pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(not (3, 11) <= sys.version_info < (3, 14))' || \
		{ echo 'paperlib pins its packages for Python 3.11 to 3.13; try: make PYTHON=python3.11'; exit 1; }
	$(RUN) pip --version >/dev/null 2>&1 || $(PYTHON) -m venv .venv
	$(RUN) pip install --quiet --disable-pip-version-check -r requirements.txt -e .
	touch $@
