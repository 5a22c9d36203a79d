# The context is dist/, as scripts/package leaves it.
ARG BASE=docker.io/library/debian:12-slim
FROM $BASE

COPY vspec_*.deb /tmp/
RUN apt-get update \
    && apt-get install -y --no-install-recommends /tmp/vspec_*.deb ca-certificates git \
    && rm -rf /tmp/vspec_*.deb /var/lib/apt/lists/*

CMD ["vspec", "--help"]
