## CLBlast's library and command lines.

AM_CXXFLAGS = -std=c++11 -Wall -Wextra -Wpedantic -Wshadow

EXTRA_DIST += runtime/compat/api runtime/compat/client runtime/compat/tuner runtime/compat/ck \
	runtime/compat/ck.lua runtime/compat/flags.lua t/compat
test_scripts += t/t5010-clblast-results.sh t/t5011-clblast-drop-in.sh t/t5012-clblast-tests.sh
test_scripts += t/t5020-clblast-tuners.sh t/t5030-clblast-client.sh t/t5040-ck.sh
check_PROGRAMS += t/t5000-clblast-api
t_t5000_clblast_api_LDADD = t/libharness.a libhone-clblast.la libhone.la $(OPENCL_LIBS) -ldl

.PHONY: check-clblast
check-clblast: all
	$(AM_TESTS_ENVIRONMENT) HONE_THOROUGH=1 HONE_NO_SKIP=1 HONE_ONE_IN=1 $(srcdir)/t/t5012-clblast-tests.sh

generated/compat.manifest: FORCE
	@$(manifest) runtime/compat
generated/compat_files.c: generated/compat.manifest build-aux/embed.sh
	$(AM_V_GEN)$(embed) compat_files $(srcdir) <generated/compat.manifest >$@.tmp && mv $@.tmp $@

if NATIVE
noinst_PROGRAMS += hone-gen-clblast
hone_gen_clblast_SOURCES = runtime/compat/compat.h runtime/compat/api/generate.c
nodist_hone_gen_clblast_SOURCES = generated/compat_files.c
hone_gen_clblast_LDADD = $(hone_gen_LDADD)

generated/clblast.stamp: hone-gen-clblast$(EXEEXT)
	$(AM_V_GEN)./hone-gen-clblast$(EXEEXT) generated/clblast && touch $@
clblast_headers = generated/clblast/clblast_c.h generated/clblast/clblast.h
$(clblast_headers) generated/clblast/clblast_c.c generated/clblast/clblast.cc: generated/clblast.stamp
	@test -f $@ || ./hone-gen-clblast$(EXEEXT) generated/clblast
$(libclblast_api_la_OBJECTS) runtime/compat/client/main.$(OBJEXT) $(t_t5000_clblast_api_OBJECTS): \
	$(clblast_headers) generated/hone_routines.h

noinst_LTLIBRARIES += libclblast-api.la
libclblast_api_la_SOURCES = runtime/compat/api/check.c runtime/compat/api/parameters.c \
	runtime/compat/api/session.c runtime/compat/api/session.h runtime/compat/api/support.h
nodist_libclblast_api_la_SOURCES = generated/clblast/clblast_c.c
libclblast_api_la_LIBADD = $(OPENCL_LIBS) -ldl -lm
libclblast_api_la_LINK = $(link_clblast)
if HAVE_CXX
libclblast_api_la_SOURCES += runtime/compat/api/support.cc
nodist_libclblast_api_la_SOURCES += generated/clblast/clblast.cc
link_clblast = $(CXXLINK)
else
link_clblast = $(LINK)
endif

# Those functions go into two libraries. Each finds libhone by a path from its own folder, so that it can be loaded
# alone. Were it given libhone.la, libtool would link it again to install it, and refuse any other prefix than the
# configured one.
with_libhone = -no-undefined -Wl,.libs/libhone.so

lib_LTLIBRARIES += libhone-clblast.la
libhone_clblast_la_SOURCES =
libhone_clblast_la_LIBADD = libclblast-api.la
EXTRA_libhone_clblast_la_DEPENDENCIES = libhone.la
libhone_clblast_la_LINK = $(link_clblast) -version-info 1:0:1 $(with_libhone) -Wl,-rpath,'$$ORIGIN'

clblastincludedir = $(pkgincludedir)/clblast
clblastinclude_HEADERS = runtime/compat/api/clblast_half.h
nodist_clblastinclude_HEADERS = $(clblast_headers)
pkgconfig_DATA += runtime/compat/hone-clblast.pc

# The second has CLBlast's own name. It and its packages make clblastdir look like a prefix with CLBlast installed.
dropindir = $(clblastdir)/lib
dropin_LTLIBRARIES = clblast/lib/libclblast.la
clblast_lib_libclblast_la_SOURCES =
clblast_lib_libclblast_la_LIBADD = libclblast-api.la
EXTRA_clblast_lib_libclblast_la_DEPENDENCIES = libhone.la
clblast_lib_libclblast_la_LINK = $(link_clblast) -version-info 1:0:0 $(with_libhone) -Wl,-rpath,'$$ORIGIN/../../..'

dropinincludedir = $(clblastdir)/include
dropininclude_DATA = $(clblastinclude_HEADERS) $(clblast_headers)
dropinpkgconfigdir = $(dropindir)/pkgconfig
dropinpkgconfig_DATA = runtime/compat/api/package/clblast.pc
dropincmakedir = $(dropindir)/cmake/CLBlast
dropincmake_DATA = runtime/compat/api/package/CLBlastConfig.cmake runtime/compat/api/package/CLBlastConfigVersion.cmake

# The commands are in clblast/bin, here and under pkglibdir. All the tuners are links to one program.
clblastdir = $(pkglibdir)/clblast
clblastexecdir = $(clblastdir)/bin
clblastexec_PROGRAMS = clblast/bin/clblast_tuner_xgemm clblast/bin/clblast_client_xgemm
command_sources = runtime/compat/compat.h runtime/compat/device.c

clblast_bin_clblast_tuner_xgemm_SOURCES = runtime/compat/tuner/main.c $(command_sources)
nodist_clblast_bin_clblast_tuner_xgemm_SOURCES = generated/compat_files.c
clblast_bin_clblast_tuner_xgemm_LDADD = $(hone_LDADD)

clblast_bin_clblast_client_xgemm_SOURCES = runtime/compat/client/main.c $(command_sources)
nodist_clblast_bin_clblast_client_xgemm_SOURCES = generated/compat_files.c
clblast_bin_clblast_client_xgemm_LDADD = libhone-clblast.la $(hone_gen_LDADD) $(OPENCL_LIBS)

other_tuners = copy_fast copy_pad transpose_fast transpose_pad xaxpy xdot xger xgemm_direct xgemv invert \
	routine_xgemm routine_xtrsv
link_tuners = for name in $(other_tuners); do \
	ln -sf clblast_tuner_xgemm$(EXEEXT) clblast_tuner_$$name$(EXEEXT) || exit; done
ck_programs = clblast-tune-xgemm-fp32 clblast-xgemm

noinst_DATA += generated/tuners.stamp
generated/tuners.stamp: clblast/bin/clblast_tuner_xgemm$(EXEEXT)
	$(AM_V_GEN)(cd clblast/bin && $(link_tuners)) && touch $@

install-exec-hook:
	cd '$(DESTDIR)$(clblastexecdir)' && $(link_tuners)

install-data-local:
	for name in $(ck_programs); do \
		$(MKDIR_P) '$(DESTDIR)$(clblastdir)'/ck/$$name/.cm && \
		sed 's|/usr/local/lib/hone/clblast|$(clblastdir)|' $(srcdir)/runtime/compat/ck/$$name/.cm/meta.json \
			>'$(DESTDIR)$(clblastdir)'/ck/$$name/.cm/meta.json || exit; \
	done

uninstall-local:
	for name in $(other_tuners); do rm -f '$(DESTDIR)$(clblastexecdir)'/clblast_tuner_$$name$(EXEEXT); done
	for name in $(ck_programs); do rm -f '$(DESTDIR)$(clblastdir)'/ck/$$name/.cm/meta.json; done
endif
