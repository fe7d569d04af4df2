# From the top of the source tree: docker build -f contrib/packaging/Dockerfile -t millrace .

FROM debian:12-slim AS build
COPY contrib/debian/control /source/contrib/debian/control
RUN apt-get update && apt-get build-dep --yes --no-install-recommends /source/contrib
COPY . /source
RUN DEB_BUILD_OPTIONS="nocheck noautodbgsym" /source/contrib/packaging/build-deb /packages

FROM debian:12-slim
# The user has a fixed id, so that a volume can be made for it.
RUN --mount=from=build,source=/packages,target=/packages \
    useradd --system --uid 743 --user-group --home-dir /var/lib/millrace millrace \
    && apt-get update \
    && apt-get install --yes --no-install-recommends ca-certificates /packages/millrace_*.deb \
    && rm -rf /var/lib/apt/lists/*
USER 743
VOLUME /var/lib/millrace
EXPOSE 7432 7480
ENTRYPOINT ["millrace"]
CMD ["serve", "--config", "/etc/millrace/millrace.conf", "--listen", "0.0.0.0"]
