# qss-serve on a CPU. The model is built into the image, so the container needs no network.
FROM python:3.12-slim AS build
COPY . /source
RUN python -m venv /opt/qss \
    && /opt/qss/bin/pip install --no-cache-dir "/source[cpu,serve]" \
    && /opt/qss/bin/qss-export -o /opt/model \
    && chmod -R a+rX /opt/model

FROM python:3.12-slim
COPY --from=build /opt /opt
ENV PATH=/opt/qss/bin:$PATH
USER nobody
EXPOSE 8000
ENTRYPOINT ["qss-serve", "--host", "0.0.0.0", "--model", "/opt/model"]
