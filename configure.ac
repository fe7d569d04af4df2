AC_INIT([Millrace], [0.1.0], [], [millrace])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_HEADERS([config.h])
AM_INIT_AUTOMAKE([foreign subdir-objects tar-ustar -Wall -Werror])
AM_SILENT_RULES([yes])

AC_PROG_CC
AM_PROG_AR
AC_PROG_RANLIB
PKG_PROG_PKG_CONFIG

AC_C_BIGENDIAN([AC_MSG_ERROR([Millrace's stored formats need a little-endian machine])])

dnl Collect everything that is missing, so that one run names it all.
missing=
AC_PATH_PROG([LEMON], [lemon])
AS_IF([test -z "$LEMON"], [missing="$missing lemon"])

libraries="libevent_core libevent_extra libevent_openssl libevent_pthreads openssl sqlite3 libpq libedit jansson
           libxxhash libpcre2-8 libutf8proc icu-i18n libbsd uuid rdkafka libcurl zlib snappy libzstd"
for library in $libraries; do
    PKG_CHECK_EXISTS([$library], [], [missing="$missing $library"])
done

dnl CONSOLE_LIBRARY(VARIABLE, NAME, PLACES, [FILE-IN-IT]): something that the program embeds.
AC_DEFUN([CONSOLE_LIBRARY], [
    AC_ARG_VAR([$1], [where the console's $2 is])
    AC_MSG_CHECKING([for $2])
    for place in $3; do
        AS_IF([test -z "$$1" && test -f "$place$4"], [$1=$place])
    done
    AS_IF([test -n "$$1" && test -f "$$1$4"], [AC_MSG_RESULT([$$1])],
          [AC_MSG_RESULT([no]); missing="$missing $2 (set $1)"])
])
CONSOLE_LIBRARY([CODEMIRROR_DIR], [CodeMirror 5], [/usr/share/javascript/codemirror], [/lib/codemirror.js])
CONSOLE_LIBRARY([CHART_JS], [Chart.js 3], [/usr/share/javascript/chart.js/chart.min.js])
CONSOLE_LIBRARY([DAGRE_JS], [dagre], [/usr/lib/python3/dist-packages/xstatic/pkg/dagre/data/dagre.min.js])
CONSOLE_LIBRARY([ICONS_DIR], [Bootstrap Icons], [/usr/share/bootstrap-icons/svg], [/play-fill.svg])
CONSOLE_LIBRARY([INTER_TTF], [Inter variable font], [/usr/share/fonts/truetype/inter-vf/Inter-roman.var.ttf \
                /usr/share/fonts/truetype/inter-vf/InterVariable.ttf])

AS_IF([test -n "$missing"], [AC_MSG_ERROR([missing programs or libraries:$missing])])
libraries=`echo $libraries`
PKG_CHECK_MODULES([LIBRARIES], [$libraries])
PKG_CHECK_MODULES([CHECK], [check], [], [AC_MSG_WARN([Check is missing: make check will not build])])

dnl At -O2, gcc vectorises no loop whose count it does not know. That is every loop over a batch.
AC_MSG_CHECKING([whether $CC has a cost model for vectorising])
given_cflags=$CFLAGS
CFLAGS="$CFLAGS -Werror -fvect-cost-model=dynamic"
AC_COMPILE_IFELSE([AC_LANG_SOURCE([int unused;])],
                  [AC_MSG_RESULT([yes]); AC_SUBST([VECTORIZE], [-fvect-cost-model=dynamic])],
                  [AC_MSG_RESULT([no])])
CFLAGS=$given_cflags

AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [treat compiler warnings as errors])])
AS_IF([test "$enable_werror" = yes], [AC_SUBST([WERROR], [-Werror])])

AC_CONFIG_FILES([Makefile])
AC_OUTPUT
