package main

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"path/filepath"

	"github.com/mcptools/mcp-tools/approval"
	"github.com/mcptools/mcp-tools/store"
	"github.com/mcptools/mcp-tools/store/sqlstore"
)

// confirmManifest holds each call of add open until it is decided. It lacks a port.
const confirmManifest = addManifest + `    confirm: true
answer_within: 0
`

// approvalsInFlight is enough for the rate not to be that of the 50 ms poll for decisions.
const approvalsInFlight = 64

// approvals measures whole cycles: a request is stored, decided, run and answered.
func (b *bench) approvals(ctx context.Context) (*table, error) {
	postgres, stop, err := startPostgres(ctx)
	if err != nil {
		return nil, err
	}
	defer stop()
	hook := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, `{"approved":true,"decided_by":"bench"}`)
	}))
	defer hook.Close()

	t := newTable("Store and port", "Cycles a second", "Server CPU µs a cycle")
	ports := [][2]string{{"inbox", "{}"}, {"webhook", fmt.Sprintf("{url: %q, secret: %s}", hook.URL, rand.Text())}}
	for _, s := range [][2]string{{"SQLite", filepath.Join(b.scratch, "approvals.db")}, {"PostgreSQL", postgres}} {
		for _, port := range ports {
			c, err := b.cycles(ctx, s[1], port[0], port[1])
			if err != nil {
				return nil, fmt.Errorf("%s, %s: %w", s[0], port[0], err)
			}
			t.add(s[0]+", "+port[0], whole(c.perSecond), whole(c.cpu))
		}
	}
	return t, nil
}

func (b *bench) cycles(ctx context.Context, location, port, settings string) (cost, error) {
	p, err := b.serve(ctx, confirmManifest+"approval: {"+port+": "+settings+"}\n", location, overStdio)
	if err != nil {
		return cost{}, err
	}
	defer p.stop()
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	if port == "inbox" {
		go func() { cancel(review(ctx, location)) }()
	}
	l := addLoad(p)
	l.workers = approvalsInFlight
	costs, err := b.compare(ctx, b.round, l)
	if err != nil {
		return cost{}, errors.Join(err, context.Cause(ctx))
	}
	return costs[0], nil
}

// review approves whatever arrives in the store, one request at a time, until ctx ends.
func review(ctx context.Context, location string) error {
	st, err := sqlstore.Open(ctx, location)
	if err != nil {
		return err
	}
	defer st.Close()
	return until(ctx, func() (bool, error) { return false, approvePending(ctx, st) })
}

func approvePending(ctx context.Context, st *store.Store) error {
	open, err := st.List(ctx, store.Filter{})
	for _, call := range open {
		if err == nil && call.State == store.Pending {
			_, err = st.Review(ctx, call.ID, approval.Decision{Approved: true, DecidedBy: "bench"})
		}
	}
	return err
}
