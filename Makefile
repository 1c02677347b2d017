PYTHON ?= python3
BIN = .venv/bin
# One thread each, or the two workers would compete for the cores.
PYTEST = OPENBLAS_NUM_THREADS=1 $(BIN)/pytest -n 2 --dist loadscope
# The tests that grade a class. They run again with no sandbox, as on Windows and macOS.
GRADING = $(addprefix tests/linreg_course/, test_grade.py test_parts.py test_term.py \
	record/test_format1.py execution/test_dressed_answers.py)

.PHONY: serve book pdf lab quick test exhaustive lint record pins

serve: .venv/ready ## build the site, then serve it on localhost
	$(BIN)/linreg-course serve

book: .venv/ready ## build the site in _build/html
	$(BIN)/linreg-course build

pdf: .venv/ready ## build the PDF
	$(BIN)/linreg-course build --pdf

lab: .venv/ready ## open your own copies of the notebooks, kept in notebooks/
	$(BIN)/linreg-course start notebooks

quick: .venv/ready ## a minute of tests that need no browser, kernel or build
	$(PYTEST) -m "not slow and not exhaustive"

test: .venv/ready ## re-run every notebook, and test both packages
	$(PYTEST) -m "not exhaustive"

exhaustive: .venv/ready ## the remaining tests: the site in browsers, the PDF, and every exercise
	$(PYTEST) -m exhaustive
	LINREG_NO_SANDBOX=1 $(PYTEST) $(GRADING)

lint: .venv/ready
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

record: .venv/ready ## re-record the outputs of PAGES, by default of all pages
	$(BIN)/python -m tests.recordings $(PAGES)

pins: ## regenerate requirements.txt; needs uv
	uv pip compile -q pyproject.toml --extra all --universal --python-version 3.11 \
		--no-header --no-annotate -o .venv/pins.txt
	{ echo '# Generated from pyproject.toml by `make pins`.'; echo '-e .'; cat .venv/pins.txt; } \
		> requirements.txt

.venv/ready: requirements.txt
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet -r requirements.txt
	touch $@
