FROM scratch
ARG PIP_INDEX_URL=unset
LABEL test.dockerfile=Dockerfile test.index=$PIP_INDEX_URL
