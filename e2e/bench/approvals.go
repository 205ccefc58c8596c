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
	"regexp"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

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

// approvals measures whole cycles, beside the first release: a request is stored, decided, run and answered.
func (b *bench) approvals(ctx context.Context) (*table, error) {
	then, err := b.buildRelease(ctx)
	if err != nil {
		return nil, err
	}
	postgres, stop, err := startPostgres(ctx)
	if err != nil {
		return nil, err
	}
	defer stop()
	hook := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, `{"approved":true,"decided_by":"bench"}`)
	}))
	defer hook.Close()

	t := newTable("Store and decider", firstRelease+": cycles a second", "Now", "Ratio",
		firstRelease+": server CPU µs", "Now")
	only, err := regexp.Compile(b.only)
	if err != nil {
		return nil, err
	}
	for _, kind := range []string{"SQLite", "PostgreSQL"} {
		for _, decider := range []string{"inbox", "webhook", "grant"} {
			label := kind + ", " + decider
			if !only.MatchString(label) {
				continue
			}
			c := cycling{bench: b, decider: decider, hookURL: hook.URL}
			if kind == "PostgreSQL" {
				c.postgres = postgres
			}
			if err := c.addRow(ctx, t, label, then); err != nil {
				return nil, fmt.Errorf("%s: %w", label, err)
			}
		}
	}
	return t, nil
}

// A cycling is one way to store and decide calls.
type cycling struct {
	*bench
	// postgres is empty for SQLite.
	decider, hookURL, postgres string
}

// addRow takes in then the folder of the first release's programs.
func (c cycling) addRow(ctx context.Context, t *table, label, then string) error {
	folders := []string{c.scratch, then}
	if c.decider == "grant" { // The first release has none.
		folders = folders[:1]
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	var loads []load
	for _, folder := range folders {
		p, err := c.startServer(ctx, folder, cancel)
		if err != nil {
			return err
		}
		defer p.stop()
		l := addLoad(p)
		l.workers = approvalsInFlight
		loads = append(loads, l)
	}
	costs, err := c.compare(ctx, c.round, loads...)
	if err != nil {
		return errors.Join(err, context.Cause(ctx))
	}
	now := costs[0]
	if len(costs) == 1 {
		t.add(label, "", whole(now.perSecond), "", "", whole(now.cpu))
		return nil
	}
	before := costs[1]
	t.add(label, whole(before.perSecond), whole(now.perSecond), ratio(now.perSecond, before.perSecond),
		whole(before.cpu), whole(now.cpu))
	return nil
}

// startServer starts the folder's server on a new store, and its reviewer. fail is told if that one ends.
func (c cycling) startServer(ctx context.Context, folder string, fail func(error)) (*process, error) {
	location, err := c.newStore(ctx)
	if err != nil {
		return nil, err
	}
	port := "inbox"
	if c.decider == "webhook" {
		port = fmt.Sprintf("{webhook: {url: %q, secret: %s}}", c.hookURL, rand.Text())
	}
	prog, err := c.serveProgram(confirmManifest+"approval: "+port+"\n", location)
	if err != nil {
		return nil, err
	}
	prog.argv[0] = filepath.Join(folder, "mcp-tools")
	p, err := c.start(ctx, prog, overStdio)
	switch {
	case err != nil:
		return nil, err
	case c.decider == "inbox":
		go func() {
			_, err := command(ctx, ".", filepath.Join(folder, "reviewer"), location)
			fail(err)
		}()
	case c.decider == "grant":
		go func() {
			if err := grantAll(ctx, location); err != nil {
				fail(err)
			}
		}()
	}
	return p, nil
}

func (c cycling) newStore(ctx context.Context) (location string, _ error) {
	name := "cycles_" + strings.ToLower(rand.Text())
	if c.postgres == "" {
		return filepath.Join(c.scratch, name+".db"), nil
	}
	conn, err := pgx.Connect(ctx, c.postgres)
	if err != nil {
		return "", err
	}
	defer conn.Close(ctx)
	_, err = conn.Exec(ctx, "CREATE DATABASE "+name)
	return strings.Replace(c.postgres, "/postgres?", "/"+name+"?", 1), err
}

// grantAll approves the first request, and allows its like.
func grantAll(ctx context.Context, location string) error {
	st, err := sqlstore.Open(ctx, location)
	if err != nil {
		return err
	}
	defer st.Close()
	return until(ctx, func() (bool, error) {
		open, err := st.List(ctx, store.Filter{Limit: 1})
		if len(open) == 0 {
			return false, err
		}
		decision := approval.Decision{
			Approved: true, DecidedBy: "bench", Unverified: true, Allow: &approval.Allowance{For: time.Hour},
		}
		_, err = st.Review(ctx, open[0].ID, decision)
		return true, err
	})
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
