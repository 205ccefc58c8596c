# docker build -t mcp-tools .
# docker run -i --rm -v "$PWD:/work:ro" -v mcp-tools:/data mcp-tools serve

FROM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG VERSION=unknown
RUN scripts/rootfs /rootfs "$VERSION"

# The image has no shell and no other program. For command tools, copy
# /usr/local/bin/mcp-tools into an image that has what they run.
FROM scratch
COPY --from=build /rootfs /
USER 65532:65532
ENV HOME=/data PATH=/usr/local/bin
VOLUME /data
WORKDIR /work
# It reaps orphans itself, so it needs no init in front of it.
ENTRYPOINT ["mcp-tools"]
CMD ["serve"]
