package main

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
)

const backendsManifest = addManifest + `
  - name: echo
    description: Print a number.
    params: {n: {type: integer}}
    command: [echo, "{{n}}"]
  - name: fetch
    description: Fetch a number.
    params: {n: {type: integer}}
    read_only: true
    http: {url: "%s/{{n}}"}
servers:
  - {name: upstream, command: [%q], prefix: upstream_}
`

// backends measures what a call gains in time by going through `mcp-tools serve`.
func (b *bench) backends(ctx context.Context) (*table, error) {
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.WriteString(w, strings.TrimPrefix(r.URL.Path, "/"))
	}))
	defer site.Close()
	p, err := b.serve(ctx, fmt.Sprintf(backendsManifest, site.URL, b.binary("gosdk")), "", overStdio)
	if err != nil {
		return nil, err
	}
	defer p.stop()
	upstream, err := b.start(ctx, peerProgram(b.binary("gosdk")), overStdio)
	if err != nil {
		return nil, err
	}
	defer upstream.stop()

	t := newTable("Backend", "Direct, µs", "Through `serve`, µs", "Added, µs")
	for _, backend := range []struct {
		name           string
		direct, served operation
	}{
		{
			"`command`: `echo`",
			echoes(func(ctx context.Context, n string) (string, error) { return command(ctx, ".", "echo", n) }),
			echoes(func(ctx context.Context, n string) (string, error) { return p.text(ctx, "echo", `{"n":`+n+`}`) }),
		}, {
			"`http`: a GET on loopback",
			echoes(func(ctx context.Context, n string) (string, error) { return get(ctx, site.URL+"/"+n) }),
			echoes(func(ctx context.Context, n string) (string, error) { return p.text(ctx, "fetch", `{"n":`+n+`}`) }),
		}, {
			"`servers`: go-sdk on stdio",
			func(ctx context.Context, n int64) error { return upstream.add(ctx, "add", plainSum, n) },
			func(ctx context.Context, n int64) error { return p.add(ctx, "upstream_add", plainSum, n) },
		},
	} {
		costs, err := b.compare(ctx, b.round/2, load{nil, 1, backend.direct}, load{nil, 1, backend.served})
		if err != nil {
			return nil, fmt.Errorf("%s: %w", backend.name, err)
		}
		direct, served := costs[0].elapsed(), costs[1].elapsed()
		t.add(backend.name, whole(direct), whole(served), whole(served-direct))
	}
	return t, nil
}

// echoes is the operation that checks that ask returns the number it is given.
func echoes(ask func(ctx context.Context, n string) (string, error)) operation {
	return func(ctx context.Context, n int64) error {
		want := strconv.FormatInt(n, 10)
		got, err := ask(ctx, want)
		if err == nil && strings.TrimSpace(got) != want {
			err = fmt.Errorf("got %q, want %s", got, want)
		}
		return err
	}
}
