AM_CPPFLAGS = -D_GNU_SOURCE -I$(srcdir)/src -I$(srcdir) $(LIBRARIES_CFLAGS) $(CHECK_CFLAGS)
AM_CFLAGS = -std=gnu11 -pthread -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes \
	-Wno-missing-field-initializers -fstack-protector-strong $(VECTORIZE) $(WERROR)
AM_LDFLAGS = -Wl,--as-needed
LIBS += $(LIBRARIES_LIBS) -lm
ARFLAGS = cr

bin_PROGRAMS =
noinst_PROGRAMS =
noinst_LIBRARIES =
check_PROGRAMS =
check_LIBRARIES =
BUILT_SOURCES =
CLEANFILES =
EXTRA_DIST = bootstrap CHANGELOG.md README.md docs regress tests/clients tests/e2e tests/kafka
TESTS = $(check_PROGRAMS)
# Check's own 4 s are too few for a busy machine.
AM_TESTS_ENVIRONMENT = export CK_DEFAULT_TIMEOUT=120;

# The layers, lowest first. Each links, and includes, only itself and those before it.
base_layers = libbase.a
types_layers = libtypes.a $(base_layers)
functions_layers = libfunctions.a $(types_layers)
catalog_layers = libcatalog.a $(functions_layers)
sql_layers = libsql.a $(catalog_layers)
state_layers = libstate.a $(types_layers)
exec_layers = libexec.a libstate.a $(sql_layers)
formats_layers = libformats.a $(types_layers)
stores_layers = libstores.a libstate.a $(formats_layers)
runtime_layers = libruntime.a libstores.a libformats.a $(exec_layers)
commands_layers = libcommands.a $(runtime_layers)
server_layers = libserver.a $(commands_layers)
test_support = libtestsupport.a $(CHECK_LIBS)

include src/base/local.am
include src/types/local.am
include src/functions/local.am
include catalog/local.am
include sql/local.am
include src/state/local.am
include src/exec/local.am
include src/formats/local.am
include src/formats/avro/local.am
include src/formats/registry/local.am
include src/formats/protobuf/local.am
include src/stores/local.am
include src/stores/postgres/local.am
include src/runtime/local.am
include src/runtime/processors/local.am
include src/commands/local.am
include src/commands/saved/local.am
include src/server/local.am
include src/server/http/local.am
include src/server/console/local.am
include src/cli/local.am
include tests/support/local.am
include tests/fuzz/local.am
include src/cli/maintenance/local.am
include contrib/local.am
include contrib/packaging/local.am

dist-hook:
	find $(distdir) -name __pycache__ -prune -exec rm -rf {} +
