FROM scratch AS test
ARG PYTORCH_NIGHTLY
COPY busybox /bin/sh
RUN echo "${PYTORCH_NIGHTLY:-0}" > /torch-nightly
