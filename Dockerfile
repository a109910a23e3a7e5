# Any Debian-like image with Python 3.11 or later and its venv module will do.
ARG BASE=python:3.11-slim-bookworm

FROM ${BASE} AS build
COPY . /source
RUN python3 -m venv /opt/tracedesk \
 && /opt/tracedesk/bin/pip install --no-cache-dir --constraint /source/constraints.txt "/source[postgres,sso]" \
 && /opt/tracedesk/bin/pip uninstall --yes pip setuptools

FROM ${BASE}
RUN apt-get update \
 && apt-get install --yes --no-install-recommends ca-certificates git openssh-client \
 && rm -rf /var/lib/apt/lists/*
RUN useradd --uid 10001 --create-home tracedesk && install -d -o tracedesk -g tracedesk -m 700 /data
COPY --from=build /opt/tracedesk /opt/tracedesk
ENV PATH=/opt/tracedesk/bin:/usr/local/bin:/usr/bin:/bin TRACEDESK_HOME=/data TRACEDESK_LOG_FORMAT=json
USER 10001
WORKDIR /data
VOLUME /data
EXPOSE 8420
HEALTHCHECK --interval=30s --timeout=15s --start-period=60s \
  CMD ["python3", "-c", "import http.client as h; c = h.HTTPConnection('127.0.0.1', 8420); c.request('GET', '/healthz'); raise SystemExit(c.getresponse().status != 200)"]
ENTRYPOINT ["tracedesk"]
CMD ["serve", "--host", "0.0.0.0", "--no-browser", "--no-discover"]
