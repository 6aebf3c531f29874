# Short names for the CMake commands, which also work alone. Each installs what it lacks.

JOBS ?= $(shell getconf _NPROCESSORS_ONLN)
PYTHON ?= python3
PREFIX ?= /usr/local
PUBLIC_CASES ?= ../shared/cases
INSTALL = scripts/install-packages
PYTEST = PYTHONPATH=$(CURDIR)/build/python-package build/python/package/bin/python -m pytest

# `make test-all` runs these. test-frameworks includes test-onnx-nodes, and test-sanitize includes test-fuzz.
SUITES = test test-python test-sql test-threads test-subproject test-sanitize test-frameworks test-wheel \
  test-neighbours test-spark test-browser test-neon test-conda-forge test-public-cases

.PHONY: all demo install postgres install-postgres python wheel build-tests docs lint clean
.PHONY: $(SUITES) test-all test-onnx-nodes test-fuzz fuzz bench bench-jobs bench-latency bench-sql bench-training
# The targets share one build folder, and each runs its own jobs in parallel.
.NOTPARALLEL:

all:
	@$(INSTALL) build
	cmake --preset release
	cmake --build build --parallel $(JOBS) --target netlift_command netlift_shared netlift_io_shared netlift_sqlite

demo: all
	build/netlift run examples/demo/digits.keras --input examples/demo/seven.png \
	  --labels examples/demo/labels.txt

install: all
	cmake --install build --prefix $(PREFIX)

postgres:
	@$(INSTALL) build $(if $(PG_CONFIG),,postgres)
	cmake --preset release -DNETLIFT_BUILD_POSTGRES=ON $(if $(PG_CONFIG),-DPG_CONFIG=$(PG_CONFIG))
	cmake --build build --parallel $(JOBS) --target netlift_postgres

# Into the server's own folders, whatever PREFIX is.
install-postgres: postgres
	cmake --install build --component postgres

# PYTHONPATH=build/python-package then imports netlift.
python: build/python/package
	@$(INSTALL) build
	cmake --preset release -DNETLIFT_BUILD_PYTHON=ON -DPython_EXECUTABLE=$(CURDIR)/$</bin/python
	cmake --build build --parallel $(JOBS) --target netlift_python netlift_command

wheel: build/python/package
	@$(INSTALL) build
	scripts/build-wheel $<

build-tests:
	@$(INSTALL) build test
	cmake --preset release -DNETLIFT_BUILD_TESTS=ON
	cmake --build build --parallel $(JOBS)

test: build-tests
	ctest --test-dir build --parallel $(JOBS) --output-on-failure

# One failure does not stop the other suites.
test-all:
	$(MAKE) --keep-going $(SUITES)

test-fuzz:
	@$(INSTALL) build test sanitize
	cmake --preset sanitize
	cmake --build build/sanitize --parallel $(JOBS) --target netlift_fuzz
	ctest --test-dir build/sanitize/tests/fuzz --parallel $(JOBS) --output-on-failure

test-sanitize:
	@$(INSTALL) build test sanitize
	cmake --preset sanitize
	cmake --build build/sanitize --parallel $(JOBS)
	LSAN_OPTIONS=suppressions=$(CURDIR)/tests/known-leaks.txt:print_suppressions=0 \
	  ctest --test-dir build/sanitize --parallel $(JOBS) --output-on-failure

FUZZ_TARGETS = keras hdf5 tensorflow onnx paddle caffe2 expression inputs address
FUZZ_SECONDS = 1200
fuzz:
	@$(INSTALL) build test sanitize
	cmake --preset fuzz
	cmake --build build/fuzz --parallel $(JOBS) --target netlift_fuzz
	printf '%s\n' $(FUZZ_TARGETS) | xargs -P $(JOBS) -I TARGET \
	  tests/fuzz/run build/fuzz/tests/fuzz/netlift_fuzz TARGET build/corpora -max_total_time=$(FUZZ_SECONDS)

test-frameworks: build-tests build/python/frameworks build/python/paddle2 build/python/paddle3
	NETLIFT=build/netlift build/python/frameworks/bin/python -m pytest tests/frameworks

test-onnx-nodes: all build/python/onnx
	NETLIFT=build/netlift build/python/onnx/bin/python -m pytest --disable-warnings tests/frameworks/test_onnx_nodes.py

test-python: all python
	$(PYTEST) tests/python $(addprefix tests/packaging/test_,installed.py released_programs.py rooms.py)

test-sql: all postgres python
	@$(INSTALL) test
	$(PYTEST) tests/sql

test-wheel: wheel
	$(PYTEST) tests/packaging/test_wheel.py

test-neighbours: python wheel build/python/frameworks build/python/paddle2 build/python/paddle3
	$(PYTEST) tests/packaging/test_neighbours.py

test-spark: python build/python/spark
	@$(INSTALL) spark
	PYTHONPATH=$(CURDIR)/build/python-package build/python/spark/bin/python -m pytest tests/spark

# One model of every format, and one for each thing that a session keeps: state, loops and shapes
# that depend on data.
THREAD_MODELS = examples/demo/digits.keras $(addprefix tests/fixtures/, \
  keras/k2-sequential-h5/model.h5 keras/k3-attention/model.keras keras-stateful/k3-stream/model.keras \
  tensorflow/checkpoint tensorflow/loops-v2/model.pb tensorflow/detection/model.pb \
  paddle2/protobuf-convolution paddle3/json-detection caffe2/nchw onnx/residual/model.onnx)

# To stay short this build is unoptimised, and compiles the kernels for one instruction set only.
CONFIGURE_HOST = cmake -S tests/packaging/host -B build/threads -G Ninja \
  "-DCMAKE_CXX_FLAGS=-g1 -fsanitize=thread -DHWY_COMPILE_ONLY_STATIC"
# GCC 12's ThreadSanitizer cannot start under the wider address randomisation of recent kernels, so
# that is turned off where the system allows it.
WITH_TSAN = TSAN_OPTIONS=halt_on_error=1:suppressions=$(CURDIR)/tests/known-races.txt \
  $(shell setarch -R true 2>/dev/null && echo setarch -R)

# ThreadSanitizer does not support starting threads after a fork.
test-threads:
	@$(INSTALL) build test
	$(CONFIGURE_HOST)
	cmake --build build/threads --parallel $(JOBS) --target thread_pool_tests eight_threads
	$(WITH_TSAN) build/threads/thread_pool_tests --gtest_brief=1 --gtest_filter='-*Forked*'
	$(WITH_TSAN) build/threads/eight_threads $(THREAD_MODELS)

test-subproject:
	@$(INSTALL) build test
	$(CONFIGURE_HOST)
	cmake --build build/threads --parallel $(JOBS) --target classify
	$(WITH_TSAN) build/threads/classify examples/demo/digits.keras

ifneq ($(wildcard $(PUBLIC_CASES)/run),)
test-public-cases: all build/python/runtimes
	scripts/test-public-cases $(PUBLIC_CASES) build/python/runtimes/bin/python $(JOBS)
else
test-public-cases:
	@echo "$(if $(GITHUB_ACTIONS),::warning::)The public cases were NOT run: there are none in $(PUBLIC_CASES)." \
	  "Set PUBLIC_CASES to their folder."
endif

test-browser: all build/python/browser
	@$(INSTALL) browser
	NETLIFT=build/netlift build/python/browser/bin/python -m pytest tests/browser

test-conda-forge:
	scripts/test-with-conda-forge $(JOBS)

test-neon:
	@$(INSTALL) build neon
	scripts/test-neon $(JOBS)

BENCH = PYTHONPATH=build/python-package build/python/bench/bin/python
bench: python build-tests build/python/bench bench-jobs
	$(BENCH) benchmarks/make_models.py build/bench-models
	$(BENCH) benchmarks/speed.py build/bench-models build/benchmarks/limits --plot build/speed.png $(BENCH_FLAGS)
	$(BENCH) benchmarks/start.py build/bench-models
	$(BENCH) benchmarks/containers.py build/bench-models
	$(BENCH) benchmarks/convert.py build/netlift build/bench-models
	$(BENCH) benchmarks/front_ends.py build build/bench-models

# JOB_FOLDER may hold jobs that are made already. JOB_NAMES picks some of them.
JOB_FOLDER ?= build/bench-jobs
bench-jobs: python build/python/bench build/python/exporters
	build/python/exporters/bin/python benchmarks/make_jobs.py $(JOB_FOLDER) $(JOB_NAMES)
	$(BENCH) benchmarks/jobs.py $(JOB_FOLDER) $(JOB_NAMES)

bench-training: python build/python/bench
	for threads in 1 2; do $(BENCH) benchmarks/training.py $$threads || exit; done

bench-sql: all postgres build/python/bench
	cmake --build build --target netlift_trivial
	build/python/bench/bin/python benchmarks/sql.py build

bench-latency: all build/python/frameworks
	build/python/frameworks/bin/python benchmarks/architectures.py build/architectures
	for threads in 1 2; do \
	  build/netlift latency calibrate --table build/latency-$$threads.txt --threads $$threads && \
	  build/netlift latency validate build/architectures/*.json --table build/latency-$$threads.txt \
	    -o build/latency-$$threads.svg || exit; \
	done

lint: python postgres build-tests build/python/lint
	@$(INSTALL) lint
	scripts/lint build build/python/lint

docs: build-tests
	build/tests/docs/list_supported > docs/supported.md

clean:
	rm -rf build dist

# Each Python environment is made from the first file that it depends on.
build/python/bench: benchmarks/requirements.txt
build/python/exporters: benchmarks/jobs-requirements.txt
build/python/frameworks: tests/frameworks/requirements.txt tests/frameworks/requirements-onnx.txt
build/python/onnx: tests/frameworks/requirements-onnx.txt
build/python/browser: tests/browser/requirements.txt
build/python/lint: scripts/lint-requirements.txt
build/python/spark: tests/spark/requirements.txt
build/python/package: python/requirements.txt
build/python/paddle2: tests/frameworks/requirements-paddle2.txt
build/python/paddle3: tests/frameworks/requirements-paddle3.txt
build/python/runtimes: tests/frameworks/requirements-runtimes.txt
$(addprefix build/python/,bench browser exporters frameworks lint onnx package paddle2 paddle3 runtimes spark):
	@$(INSTALL) python
	$(PYTHON) -m venv --clear $@
	$@/bin/pip install --quiet --requirement $< || { rm -rf $@; exit 1; }
	touch $@
