# Workings, installed from this checkout. The container backend runs programs in this image.
#
#     podman build -t localhost/workings -f Containerfile .
#
# For the service and a cluster, add: --build-arg EXTRAS=charts,server,cluster
# docs/guides/cluster.md says how to start each.
#
# BASE may be any Debian or Ubuntu image that has python3 (3.11 or later) with its venv module.
ARG BASE=docker.io/library/python:3.13-slim

FROM ${BASE} AS build
ARG EXTRAS=charts
COPY . /source
RUN python3 -m venv /opt/workings \
    && /opt/workings/bin/pip install --no-cache-dir "/source[${EXTRAS}]"

FROM ${BASE}
# The embedded model's engine needs OpenMP.
RUN dpkg -s libgomp1 >/dev/null 2>&1 || ( \
        apt-get update \
        && apt-get install -y --no-install-recommends libgomp1 \
        && rm -rf /var/lib/apt/lists/* )
# A volume that is mounted on the cache takes its owner from this folder.
RUN useradd --create-home --uid 10001 --user-group workings \
    && install -d -o workings -g workings /home/workings/.cache
COPY --from=build /opt/workings /opt/workings
ENV PATH=/opt/workings/bin:$PATH
USER 10001:10001
WORKDIR /home/workings
ENTRYPOINT ["workings"]
CMD ["--help"]
