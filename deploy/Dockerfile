# Katai with Chromium. From the repository's root:
#   docker build --file deploy/Dockerfile --tag katai .

FROM rust:1.95-bookworm AS build
WORKDIR /source
COPY . .
RUN cargo build --release --locked --package katai

FROM debian:bookworm-slim
RUN apt-get update \
    && apt-get install --yes --no-install-recommends ca-certificates chromium fonts-liberation tini \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --create-home --uid 10001 katai \
    && install --directory --owner katai /data
# A container's default seccomp profile forbids the namespaces that Chromium's sandbox needs, so the container is the
# sandbox. Debian's launcher reads this file.
RUN echo 'export CHROMIUM_FLAGS="$CHROMIUM_FLAGS --no-sandbox"' > /etc/chromium.d/container
COPY --from=build /source/target/release/katai /usr/local/bin/katai
USER 10001
WORKDIR /data
# tini reaps the processes that Chromium leaves.
ENTRYPOINT ["tini", "--", "katai"]
CMD ["--help"]
