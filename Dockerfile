# Tercel's archive in an image. First run: scripts/package x86_64
# For arm64: scripts/package aarch64, and build with --platform linux/arm64 --build-arg ARCH=aarch64
FROM debian:13-slim
RUN apt-get update && apt-get install -y --no-install-recommends ca-certificates && rm -rf /var/lib/apt/lists/*

ARG ARCH=x86_64
ADD dist/tercel-*-linux-$ARCH.tar.gz /opt/
RUN ln -s /opt/tercel-*/bin/tercel /usr/local/bin/tercel && useradd --create-home tercel

USER tercel
WORKDIR /home/tercel
ENTRYPOINT ["tercel"]
