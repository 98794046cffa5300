FROM python:3.11-slim-bookworm AS build
RUN pip install --no-cache-dir uv==0.13.15
# Compiled now, because a read-only root cannot keep bytecode later.
ENV UV_COMPILE_BYTECODE=1
WORKDIR /src

# The dependencies come first, so that a change to the code does not install them again.
COPY pyproject.toml constraints.txt ./
RUN uv venv /opt/slda \
 && uv pip install --python /opt/slda --constraints constraints.txt \
    --requirements pyproject.toml --all-extras
COPY . .
RUN uv build --wheel \
 && uv pip install --python /opt/slda --no-deps dist/*.whl


FROM python:3.11-slim-bookworm
# Group 0 can write too, for platforms that run a container under a user id of their own choice.
RUN useradd --uid 10001 --no-create-home --home-dir /data slda \
 && install --directory --owner slda --group 0 --mode 0770 /data
COPY --from=build /opt/slda /opt/slda

# All that is written goes to /data. Kernels are compiled on first use, for the CPU at hand.
ENV PATH=/opt/slda/bin:$PATH \
    TMPDIR=/data/tmp \
    NUMBA_CACHE_DIR=/data/kernels \
    HF_HOME=/data/huggingface \
    SLDA_DATA_DIR=/data \
    SLDA_HOST=0.0.0.0 \
    SLDA_PORT=8000 \
    SLDA_AUTH=keys
USER 10001
WORKDIR /data
VOLUME /data
EXPOSE 8000
HEALTHCHECK --interval=15s --timeout=10s --start-period=120s \
    CMD ["python", "-P", "-m", "app.server.health_check"]
CMD ["slda", "serve"]
