ACLOCAL_AMFLAGS = -I m4
ARFLAGS = cr
AR_FLAGS = cr

AM_CPPFLAGS = -D_DEFAULT_SOURCE -I$(srcdir) -I$(srcdir)/runtime/lib -Igenerated \
	-DHONE_SYSTEM_BUNDLES='"$(localstatedir)/lib/hone/bundles"' \
	$(OPENCL_CFLAGS) $(LUA_CFLAGS) $(JANSSON_CFLAGS) $(SQLITE_CFLAGS)
AM_CFLAGS = -std=c11 -Wall -Wextra -Wpedantic -Wshadow -pthread -fvisibility=hidden

EXTRA_DIST = LICENSE README.md quickstart docs kernels templates db gen runtime/cli runtime/tune runtime/python \
	runtime/cmake \
	build-aux/devices.sh build-aux/embed.sh build-aux/manifest.sh build-aux/worker.sh

# Distributing whole folders takes in new specs and precisions unasked, but also what an in-tree build left.
dist-hook:
	chmod -R u+w $(distdir)
	find $(distdir) \( -name '*.o' -o -name '*.lo' -o -name .deps -o -name .libs -o -name .dirstamp \
		-o -name __pycache__ \) \
		-prune -exec rm -rf {} +

# With --with-hone-gen, only the library and the worker are built.
noinst_LIBRARIES = libworker.a
bin_PROGRAMS = hone-worker
if NATIVE
noinst_LIBRARIES += libgen.a libtuner.a
noinst_PROGRAMS = hone-gen
bin_PROGRAMS += hone
endif

## The generator. Its Lua, and the shipped specs, templates and rows, are embedded in it.

libgen_a_SOURCES = gen/base/lua_host.h gen/base/lua_host.c gen/base/files.c gen/base/json.c gen/base/watchdog.c gen/base/getopt.c gen/space/enumerate.c
nodist_libgen_a_SOURCES = generated/generator_files.c

hone_gen_SOURCES = gen/main.c
hone_gen_LDADD = libgen.a $(LUA_LIBS) $(JANSSON_LIBS)

# A manifest is checked by every make, and changes only when one of its files does.
manifest = $(MKDIR_P) generated && $(SHELL) $(srcdir)/build-aux/manifest.sh $@ $(srcdir)
embed = $(SHELL) $(srcdir)/build-aux/embed.sh

FORCE:
generated/generator.manifest: FORCE
	@rows=$$($(SHELL) $(srcdir)/build-aux/devices.sh $(srcdir) $(DEVICES)) && \
		$(manifest) gen kernels templates $$rows
generated/tuner.manifest: FORCE
	@$(manifest) runtime/tune runtime/cli runtime/lib
generated/generator_files.c: generated/generator.manifest build-aux/embed.sh
	$(AM_V_GEN)$(embed) generator_files $(srcdir) <generated/generator.manifest >$@.tmp && mv $@.tmp $@
generated/tuner_files.c: generated/tuner.manifest build-aux/embed.sh
	$(AM_V_GEN)$(embed) tuner_files $(srcdir) <generated/tuner.manifest >$@.tmp && mv $@.tmp $@

if NATIVE
hone_gen = ./hone-gen$(EXEEXT)
generator = hone-gen$(EXEEXT)
else
hone_gen = '$(HONE_GEN)'
generator = generated/generator.stamp
generated/generator.stamp: generated/generator.manifest
	@here=$$(cut -d ' ' -f 3- generated/generator.manifest | (cd $(srcdir) && tr '\n' '\0' | xargs -0 cat) | cksum); \
	test "$$here" = "$$($(hone_gen) --sources | cksum)" || \
		{ echo "$(HONE_GEN) has other specs, templates or rows than $(srcdir); make it again" >&2; exit 1; }
	@touch $@
endif

# hone-gen rewrites only the files that change, so only those are compiled again. A stamp says when it last ran.
generated/routines.stamp: $(generator)
	$(AM_V_GEN)$(hone_gen) generated && touch $@
generated/hone_routines.c generated/hone_routines.h: generated/routines.stamp
	@test -f $@ || $(hone_gen) generated

spec_stamps = $(SPEC_SOURCES:.c=.stamp)
spec_objects = $(SPEC_SOURCES:.c=.lo)
generate_spec = $(MKDIR_P) generated/routines/$(DEPDIR) && file=$(@F) && $(hone_gen) generated/routines $${file%.*}
$(spec_stamps): $(generator)
	$(AM_V_GEN)$(generate_spec) && touch $@
.stamp.c:
	@test -f $@ || { $(generate_spec); }
$(SPEC_SOURCES):
$(spec_objects): generated/hone_routines.h runtime/lib/hone/runtime.h runtime/lib/hone/table.h

BUILT_SOURCES = generated/hone_routines.h

clean-local:
	rm -rf generated clblast/bin/clblast_tuner_*

## The library: the runtime, which knows no routine, and the generated tables.

noinst_LTLIBRARIES = libruntime.la libroutines.la
libruntime_la_SOURCES = \
	runtime/lib/base/checksummed_file.c runtime/lib/base/checksummed_file.h \
	runtime/lib/base/element.c runtime/lib/base/element.h \
	runtime/lib/base/expression.c \
	runtime/lib/base/os.c runtime/lib/base/os.h \
	runtime/lib/base/settings.c runtime/lib/base/settings.h \
	runtime/lib/base/sexpr.c runtime/lib/base/sexpr.h \
	runtime/lib/base/text.c runtime/lib/base/text.h \
	runtime/lib/core/bundle.c runtime/lib/core/bundle.h \
	runtime/lib/core/cache.c runtime/lib/core/cache.h \
	runtime/lib/core/cost.c runtime/lib/core/cost.h \
	runtime/lib/core/error.c \
	runtime/lib/core/grammar.c runtime/lib/core/grammar.h \
	runtime/lib/core/handle.h \
	runtime/lib/core/image.c runtime/lib/core/image.h \
	runtime/lib/core/interface.c runtime/lib/core/interface.h \
	runtime/lib/core/kernel_arguments.c runtime/lib/core/kernel_arguments.h \
	runtime/lib/core/loaded_table.c runtime/lib/core/loaded_table.h \
	runtime/lib/core/packed_table.c runtime/lib/core/packed_table.h \
	runtime/lib/core/problem.c runtime/lib/core/problem.h \
	runtime/lib/core/program.c runtime/lib/core/program.h \
	runtime/lib/core/run_plan.c runtime/lib/core/run_plan.h \
	runtime/lib/core/scratch.c runtime/lib/core/scratch.h \
	runtime/lib/core/select.c runtime/lib/core/select.h \
	runtime/lib/core/trace.c runtime/lib/core/trace.h \
	runtime/lib/core/variant.c runtime/lib/core/variant.h \
	runtime/lib/device/device.c runtime/lib/device/device.h \
	runtime/lib/device/gpu_family.c runtime/lib/device/gpu_family.h \
	runtime/lib/device/tier.c runtime/lib/device/tier.h \
	runtime/lib/measure/test_buffer.c runtime/lib/measure/test_buffer.h \
	runtime/lib/measure/probes.c runtime/lib/measure/probes.h \
	runtime/lib/measure/spares.c runtime/lib/measure/spares.h \
	runtime/lib/measure/timing.c runtime/lib/measure/timing.h \
	runtime/lib/measure/trial.c runtime/lib/measure/trial.h \
	runtime/lib/api/call.c \
	runtime/lib/api/check_arguments.c runtime/lib/api/check_arguments.h \
	runtime/lib/api/host_arrays.c runtime/lib/api/host_arrays.h \
	runtime/lib/api/check_call.c runtime/lib/api/check_call.h runtime/lib/api/check_overlap.c \
	runtime/lib/api/open.c \
	runtime/lib/api/padded_choice.c \
	runtime/lib/api/prepare.c \
	runtime/lib/api/search.c
libruntime_la_LIBADD = $(OPENCL_LIBS)

nodist_libroutines_la_SOURCES = generated/hone_routines.c
libroutines_la_LIBADD = $(spec_objects)
libroutines_la_DEPENDENCIES = $(spec_objects)

lib_LTLIBRARIES = libhone.la
libhone_la_SOURCES =
libhone_la_LIBADD = libroutines.la libruntime.la
libhone_la_LDFLAGS = -version-info 0:0:0 -no-undefined $(PACK_RELOCATIONS)

include_HEADERS = runtime/lib/hone.h
nodist_include_HEADERS = generated/hone_routines.h
pkginclude_HEADERS = runtime/lib/hone/runtime.h runtime/lib/hone/table.h
pkgconfig_DATA = runtime/lib/hone.pc

cmakedir = $(libdir)/cmake/Hone
cmake_DATA = generated/HoneConfig.cmake generated/HoneConfigVersion.cmake
$(cmake_DATA): runtime/cmake/HoneConfig.cmake.in runtime/cmake/HoneConfigVersion.cmake.in Makefile
	$(AM_V_GEN)$(MKDIR_P) generated && sed -e 's|@libdir[@]|$(libdir)|; s|@bindir[@]|$(bindir)|' \
		-e 's|@includedir[@]|$(includedir)|; s|@PACKAGE_VERSION[@]|$(PACKAGE_VERSION)|' \
		$(srcdir)/runtime/cmake/$(@F).in >$@.tmp && mv $@.tmp $@

## The tuner.

libtuner_a_SOURCES = runtime/tune/base/modules.h runtime/tune/base/modules.c \
	runtime/tune/search/gaussian.c \
	runtime/tune/base/libhone_binding.c runtime/tune/base/probes_binding.c \
	runtime/tune/formats/csv_split.c runtime/tune/formats/json_file.c runtime/tune/formats/json_flat.c \
	runtime/tune/base/decimal.c runtime/tune/base/decimal.h \
	runtime/tune/store/sql_cells.c runtime/tune/store/sql_cells.h \
	runtime/tune/store/sql_functions.c runtime/tune/store/sql_functions.h \
	runtime/tune/store/sqlite.c \
	runtime/tune/base/process.c \
	runtime/tune/base/host_os.c
nodist_libtuner_a_SOURCES = generated/tuner_files.c
hone_SOURCES = runtime/cli/hone.c
hone_LDADD = libtuner.a libworker.a libgen.a libruntime.la $(LUA_LIBS) $(JANSSON_LIBS) $(SQLITE_LIBS) -lm

# The tuner uses the files from base/ too.
libworker_a_SOURCES = \
	runtime/tune/base/job_limits.c runtime/tune/base/job_limits.h \
	runtime/tune/base/lock.c runtime/tune/base/lock.h \
	runtime/tune/workers/server/worker.c runtime/tune/workers/server/worker.h \
	runtime/tune/workers/server/reply.c runtime/tune/workers/server/reply.h \
	runtime/tune/workers/server/device_clock.c runtime/tune/workers/server/device_clock.h \
	runtime/tune/workers/server/lock.c \
	runtime/tune/workers/server/measure.c \
	runtime/tune/workers/server/meter.c runtime/tune/workers/server/meter.h \
	runtime/tune/workers/server/session.c \
	runtime/tune/workers/server/signature.c \
	runtime/tune/workers/server/serve.c
hone_worker_SOURCES = runtime/tune/workers/server/hone-worker.c
hone_worker_LDADD = libworker.a libruntime.la

# For instance: make alltuners TUNEFLAGS='--time 10m --precision single'
alltuners: all
	./hone$(EXEEXT) tune all $(TUNEFLAGS)

# Checks every shipped row of the first GPU, or for instance VERIFYFLAGS='--device 1', on that device.
verify-rows: all
	$(srcdir)/t/verify-rows.sh $(VERIFYFLAGS)

.PHONY: alltuners verify-rows

## Tests. The first digit is the layer: 0 the generator, 1 the library, 2 the tuner, 3 strategies and replay,
## 4 the kernels, 9 the manual and the build.

TEST_EXTENSIONS = .sh
LOG_DRIVER = env AM_TAP_AWK='$(AWK)' $(SHELL) $(srcdir)/build-aux/tap-driver.sh --comments
SH_LOG_DRIVER = $(LOG_DRIVER)
AM_TESTS_ENVIRONMENT = export top_builddir='$(abs_top_builddir)' top_srcdir='$(abs_top_srcdir)' \
	CC='$(CC)' LDFLAGS='$(LDFLAGS)' MAKE='$(MAKE)' \
	POCL_CACHE_DIR="$${POCL_CACHE_DIR-$(abs_top_builddir)/t/pocl-cache}";

TESTS = $(check_PROGRAMS) $(test_scripts)

test_scripts = \
	t/t0000-harness.sh \
	t/t0001-command-line.sh \
	t/t0010-templates.sh \
	t/t0020-specs.sh \
	t/t0030-plain-sources.sh \
	t/t0040-t1-files.sh \
	t/t0050-integers.sh \
	t/t1060-oclgrind.sh \
	t/t1070-linking.sh \
	t/t1080-shipping.sh \
	t/t2000-candidates.sh \
	t/t2005-winners-check.sh \
	t/t2006-idioms.sh \
	t/t2010-store.sh \
	t/t2015-life-of-rows.sh \
	t/t2020-several-problems.sh \
	t/t2025-cover.sh \
	t/t2030-scale-out.sh \
	t/t2035-shared-hosts.sh \
	t/t2040-faults.sh \
	t/t2050-drivers.sh \
	t/t2100-show.sh \
	t/t2110-exchange.sh \
	t/t2120-defaults.sh \
	t/t2125-starting-points.sh \
	t/t2130-formats.sh \
	t/t2131-other-tuners.sh \
	t/t2132-csv-cells.sh \
	t/t2140-report.sh \
	t/t2500-own-kernels.sh \
	t/t2510-any-kernel.sh \
	t/t2600-programs.sh \
	t/t3000-replay.sh \
	t/t3010-strategies.sh \
	t/t3020-spaces.sh \
	t/t3030-priors.sh \
	t/t3040-objectives.sh \
	t/t4110-gemm-gpu.sh \
	t/t4112-gemm-registers.sh \
	t/t4115-instructions.sh \
	t/t4120-gemm-cpu.sh \
	t/t4130-extensions.sh \
	t/t4150-level3-specs.sh \
	t/t4210-stream-spaces.sh \
	t/t4220-precisions.sh \
	t/t4221-short-floats.sh \
	t/t4231-level1-specs.sh \
	t/t4260-band-spaces.sh \
	t/t4300-triangular-solves.sh \
	t/t4400-netlib.sh \
	t/t4710-layers-gpu.sh \
	t/t4600-quantised.sh \
	t/t9000-manual.sh \
	t/t9010-help.sh \
	t/t9030-stored-by-tuner.sh \
	t/t9100-bench.sh

.PHONY: check-quantised
check-quantised: all
	$(AM_TESTS_ENVIRONMENT) $(srcdir)/t/quantised-forms.sh
EXTRA_DIST += t/quantised-forms.sh

.PHONY: check-thorough
check-thorough:
	HONE_THOROUGH=1 $(MAKE) $(AM_MAKEFLAGS) check

.PHONY: check-slurm
check-slurm: all
	$(AM_TESTS_ENVIRONMENT) $(srcdir)/t/slurm.sh

EXTRA_DIST += t/instructions.sh
.PHONY: check-instructions
check-instructions: hone$(EXEEXT) hone-worker$(EXEEXT)
	$(srcdir)/.ci/install-compilers
	$(AM_TESTS_ENVIRONMENT) $(srcdir)/t/instructions.sh

EXTRA_DIST += t/shipped-ptx.sh
.PHONY: check-ptx
check-ptx: hone$(EXEEXT)
	$(AM_TESTS_ENVIRONMENT) $(srcdir)/t/shipped-ptx.sh

EXTRA_DIST += t/model-check.py
EXTRA_DIST += t/lib.sh t/manual.sh t/rows.sh t/ignored-failures.awk
EXTRA_DIST += t/results.sh t/slurm.sh t/verify-rows.sh t/fixtures t/bench/select.c t/bench/store.sh \
	t/bench/tuning.sh t/bench/chosen.sh $(test_scripts)

# Each is built from the source of its name. Those that reach inside the library link the runtime itself.
check_PROGRAMS = t/t1000-gemm t/t1010-arguments t/t1020-plans t/t1030-cache t/t1040-selection t/t1050-search
check_PROGRAMS += t/t1100-strict-tables t/t4100-gemm-devices t/t4200-stream t/t9020-stored-by-library
LDADD = t/libharness.a libhone.la $(OPENCL_LIBS) -ldl
t_t1040_selection_LDADD = t/libharness.a libroutines.la libruntime.la
t_t1050_search_LDADD = t/libharness.a libruntime.la

check_PROGRAMS += t/t1025-building t/t1055-checked-calls t/t1090-faults
t_t1090_faults_LDADD = t/libharness.a libroutines.la t/libfaulty.a $(OPENCL_LIBS)
t_libfaulty_a_SOURCES = $(libruntime_la_SOURCES) t/faulty.h
t_libfaulty_a_CPPFLAGS = $(AM_CPPFLAGS) -include $(srcdir)/t/faulty.h

check_LIBRARIES = t/libharness.a t/libfaulty.a
t_libharness_a_SOURCES = t/harness.h t/harness.c t/product.h t/product.c t/spy.h t/spy.c t/bench/null-driver.c \
	t/devices.h t/devices.c
nodist_t_libharness_a_SOURCES = generated/chain.c generated/twice.c

# The fixtures' headers are made by `all`, for the linters, with a HONE_HOME that holds none of the user's rows.
if NATIVE
noinst_DATA = generated/fixtures.stamp
endif
generate_fixture = HONE_HOME=generated/no-home ./hone$(EXEEXT) gen -o generated
quietly = >generated/fixtures.log 2>&1 || { cat generated/fixtures.log >&2; exit 1; }
generated/fixtures.stamp: hone$(EXEEXT) t/fixtures/chain.lua t/fixtures/chain.cl t/fixtures/mirror.lua \
		t/fixtures/twice.lua t/fixtures/twice.cl
	$(AM_V_GEN)$(generate_fixture) $(srcdir)/t/fixtures/chain.lua $(quietly)
	$(AM_V_at)$(generate_fixture) $(srcdir)/t/fixtures/twice.lua --candidates all $(quietly); touch $@
generated/chain.c generated/twice.c: generated/fixtures.stamp ;
$(t_libharness_a_OBJECTS) $(t_t1020_plans_OBJECTS) $(t_t1025_building_OBJECTS) $(t_t1030_cache_OBJECTS) $(t_t1040_selection_OBJECTS) \
	$(t_t1050_search_OBJECTS) $(t_t1055_checked_calls_OBJECTS) $(t_t1090_faults_OBJECTS): generated/fixtures.stamp

check_PROGRAMS += t/t1110-devices t/t4500-group-limits
t_t4500_group_limits_LDADD = t/libharness.a libroutines.la libruntime.la
t_t1110_devices_LDADD = t/libharness.a libruntime.la

check_PROGRAMS += t/t1045-predictions
t_t1045_predictions_LDADD = t/libharness.a libroutines.la libruntime.la

# These three keep their operands and references in t/routines.
calls_sources = t/routines/calls.h t/routines/calls.c

check_PROGRAMS += t/t4230-level1
t_t4230_level1_SOURCES = t/t4230-level1.c $(calls_sources) \
	t/routines/vector.h t/routines/vector.c t/routines/level1.h t/routines/level1.c
t_t4230_level1_LDADD = $(LDADD) -lm

check_PROGRAMS += t/t4250-bands
t_t4250_bands_SOURCES = t/t4250-bands.c $(calls_sources) t/routines/array.h t/routines/array.c \
	t/routines/level2.h t/routines/level2.c t/routines/convolution.h t/routines/convolution.c
t_t4250_bands_LDADD = $(LDADD) -lm

check_PROGRAMS += t/t4700-layers
t_t4700_layers_SOURCES = t/t4700-layers.c $(calls_sources) \
	t/routines/tensor.h t/routines/tensor.c t/routines/layers.h t/routines/layers.c
t_t4700_layers_LDADD = $(LDADD) -lm

check_PROGRAMS += t/t4610-qgemm
check_PROGRAMS += t/t4105-gpu-families

check_PROGRAMS += t/t4140-level3 t/t4310-residuals
t_t4140_level3_LDADD = $(LDADD) -lm
t_t4310_residuals_LDADD = $(LDADD) -lm

# Preloaded into Netlib's test programs. Without -rpath, libtool would make no shared object.
check_LTLIBRARIES = t/netlib.la
t_netlib_la_SOURCES = t/netlib/adapter.h t/netlib/adapter.c t/netlib/level1.c t/netlib/level2.c t/netlib/level3.c \
	t/harness.h t/harness.c
EXTRA_DIST += t/netlib/level1.txt t/netlib/level2.txt t/netlib/level3.txt
t_netlib_la_CFLAGS = $(AM_CFLAGS)
t_netlib_la_LIBADD = libhone.la $(OPENCL_LIBS)
t_netlib_la_LDFLAGS = -module -avoid-version -shared -rpath /nowhere

include runtime/compat/Makefile.inc

## The manual, the man page, bash's completion and annotations for editors.

if NATIVE
noinst_PROGRAMS += hone-gen-help
hone_gen_help_SOURCES = runtime/cli/help/generate.c
hone_gen_help_LDADD = $(hone_LDADD)

generated/hone.1 generated/hone.bash: hone-gen-help$(EXEEXT)
	$(AM_V_GEN)./hone-gen-help$(EXEEXT) $@

nodist_man1_MANS = generated/hone.1
completiondir = $(datadir)/bash-completion/completions
completion_DATA = generated/hone.bash

doc_DATA = README.md LICENSE
manualdir = $(docdir)/docs
manual_DATA = $(srcdir)/docs/*.md docs/gpt2.py docs/report.png docs/speed.svg
strategiesdir = $(pkgdatadir)/strategies
strategies_DATA = $(srcdir)/runtime/tune/search/strategies/*.lua
annotationsdir = $(pkgdatadir)/annotations
annotations_DATA = $(srcdir)/docs/annotations/*.lua
endif

EXTRA_DIST += t/install t/python

installcheck-local:
	CC='$(CC)' $(srcdir)/t/install/check.sh '$(pkgconfigdir)'

## Benchmarks. The peers are loaded at run time, if they are there. BENCH_FLAGS picks cases and peers.

bench_programs = t/bench/bench$(EXEEXT) t/bench/quantised$(EXEEXT) \
	t/bench/overhead$(EXEEXT) t/bench/simulated-worker$(EXEEXT)
EXTRA_PROGRAMS = t/bench/bench t/bench/quantised t/bench/overhead t/bench/simulated-worker
CLEANFILES = $(bench_programs)
check_DATA = $(bench_programs)

bench_sources = t/bench/bench.h t/bench/cases.c t/bench/device.c t/bench/operands.c \
	t/bench/problem.c t/bench/support.c t/bench/routine.h t/bench/arguments.c t/bench/tables.c t/bench/shapes.c \
	t/bench/routines/level1.c t/bench/routines/level2.c t/bench/routines/level3.c \
	t/bench/clblast.c t/bench/cublas.c t/bench/hone.c t/bench/fortran.c
t_bench_bench_SOURCES = t/bench/main.c $(bench_sources)
t_bench_bench_CPPFLAGS = $(AM_CPPFLAGS) -D_GNU_SOURCE
t_bench_bench_LDADD = libhone.la $(OPENCL_LIBS) $(JANSSON_LIBS) -ldl -lm
t_bench_bench_LDFLAGS = -no-install

t_bench_quantised_SOURCES = t/bench/quantised.h t/bench/quantised.c t/bench/ggml.c $(bench_sources)
t_bench_quantised_CPPFLAGS = $(t_bench_bench_CPPFLAGS)
t_bench_quantised_LDADD = $(t_bench_bench_LDADD)
t_bench_quantised_LDFLAGS = -no-install

t_bench_overhead_SOURCES = t/bench/overhead.c t/bench/null-driver.c t/bench/null-driver.h t/bench/support.c
t_bench_overhead_LDADD = libhone.la $(OPENCL_LIBS) -ldl
t_bench_overhead_LDFLAGS = -no-install

t_bench_simulated_worker_SOURCES = t/bench/simulated-worker.c t/bench/support.c
t_bench_simulated_worker_LDADD =

EXTRA_DIST += t/bench/priors.sh t/bench/new-shape.sh
EXTRA_DIST += t/bench/scale.sh t/bench/search.sh t/bench/clblast_gemm.lua \
	t/bench/chart.sh t/bench/versus-kernel-tuner.py t/bench/layers.py

.PHONY: bench
bench: all
	$(MAKE) $(AM_MAKEFLAGS) $(bench_programs)
	t/bench/overhead
	$(srcdir)/t/bench/search.sh
	test -z "$$HONE_DATA" || $(srcdir)/t/bench/priors.sh
	$(srcdir)/t/bench/scale.sh
	t/bench/bench $(BENCH_FLAGS)
	t/bench/quantised

# Registers, spills and occupancy on GPUs that are not here. The first run downloads their compilers.
# It prints the table of each family's GEMM, or for instance REGISTERS_FLAGS='-t dg2,gfx1100 xgemm --set FORM=tiled'.
EXTRA_DIST += t/bench/registers.py t/bench/build-kernel.c t/bench/families.sh t/bench/families-layers.sh
.PHONY: registers
registers: hone$(EXEEXT) hone-worker$(EXEEXT)
	$(srcdir)/.ci/install-compilers mali
	if test -n '$(REGISTERS_FLAGS)'; then $(srcdir)/t/bench/registers.py $(REGISTERS_FLAGS); \
		else $(srcdir)/t/bench/families.sh; fi

## Fuzzing. For instance: make fuzz FUZZ_SECONDS=600 FUZZ_TARGETS='csv bundle'

FUZZ_CC = clang
FUZZ_SECONDS = 10
FUZZ_SEED = 1

# The archives supply only the embedded files. The rest is compiled again, with the sanitizers.
EXTRA_PROGRAMS += t/fuzz/fuzz
t_fuzz_fuzz_SOURCES = t/fuzz/fuzz.c t/fuzz/worker.c t/bench/null-driver.c \
	$(libgen_a_SOURCES) $(libtuner_a_SOURCES) $(libworker_a_SOURCES) $(libruntime_la_SOURCES)
t_fuzz_fuzz_CFLAGS = $(AM_CFLAGS) -fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all
t_fuzz_fuzz_LDFLAGS = -Wl,--wrap=hone_seconds
t_fuzz_fuzz_LDADD = libtuner.a libgen.a $(LUA_LIBS) $(JANSSON_LIBS) $(SQLITE_LIBS) $(OPENCL_LIBS) $(FUZZ_LIBS) -lm

EXTRA_DIST += t/fuzz/run.sh t/fuzz/targets.lua t/fuzz/seeds
CLEANFILES += t/fuzz/fuzz$(EXEEXT)

.PHONY: fuzz
fuzz: $(BUILT_SOURCES) libtuner.a libgen.a
	$(MAKE) $(AM_MAKEFLAGS) CC='$(FUZZ_CC)' CFLAGS='-O1 -gline-tables-only' t/fuzz/fuzz$(EXEEXT) \
		FUZZ_LIBS="$$($(FUZZ_CC) -print-file-name=libclang_rt.fuzzer_no_main-$(host_cpu).a) -lstdc++"
	$(srcdir)/t/fuzz/run.sh $(FUZZ_SECONDS) $(FUZZ_SEED) $(FUZZ_TARGETS)

mostlyclean-local:
	rm -rf t/pocl-cache t/fuzz/corpus t/fuzz/findings t/fuzz/*.log
