package main

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/mcptools/mcp-tools/internal/calls"
)

const (
	largeRequests     = 10
	largeRequestBytes = 4_000_000
)

const pageManifest = `
name: bench
approval: inbox
answer_within: 1ms
tools:
  - {name: write, description: Write., params: {content: {type: string}}, confirm: true, command: ["true"]}
auth: {reviewers: [{name: reviewer, token: %s}], agents: [%s]}
`

// page measures what the review page asks of a server, with few open requests and with many.
func (b *bench) page(ctx context.Context) (*table, error) {
	postgres, stop, err := startPostgres(ctx)
	if err != nil {
		return nil, err
	}
	defer stop()
	t := newTable("The review page", "50 open requests", "1,000")
	for _, kind := range b.databases(postgres) {
		var columns [2][]reading
		for i, open := range []int{50, 1000} {
			if columns[i], err = b.pageCosts(ctx, kind, open); err != nil {
				return nil, fmt.Errorf("%s: %w", kind.name, err)
			}
		}
		for i, few := range columns[0] {
			t.add(kind.name+": "+few.what, figure(few.value), figure(columns[1][i].value))
		}
	}
	return t, nil
}

func (b *bench) pageCosts(ctx context.Context, kind database, open int) ([]reading, error) {
	p, reviewer, err := b.serveOpenRequests(ctx, kind, open)
	if err != nil {
		return nil, err
	}
	defer p.stop()
	queue := &poller{url: p.origin + "/approvals/api/queue?limit=50", token: reviewer}
	began := time.Now()
	body, err := queue.poll(ctx, http.StatusOK)
	if err != nil {
		return nil, err
	}
	firstLoad := millisSince(began)
	var shown struct {
		Total    int
		Requests []struct{ ID string }
	}
	if err := json.Unmarshal(body, &shown); err != nil || shown.Total != open {
		return nil, fmt.Errorf("the queue is not one of %d requests: %.200s", open, body)
	}

	// The oldest request is a large one.
	opened := &poller{url: p.origin + "/approvals/api/requests/" + shown.Requests[0].ID + "?brief=true",
		token: reviewer}
	if _, err := opened.poll(ctx, http.StatusOK); err != nil {
		return nil, err
	}
	idleSecond := func(ctx context.Context, _ int64) error {
		if _, err := queue.poll(ctx, http.StatusNotModified); err != nil {
			return err
		}
		_, err := opened.poll(ctx, http.StatusNotModified)
		return err
	}
	idle, err := b.compare(ctx, b.round, load{p, 1, idleSecond})
	if err != nil {
		return nil, err
	}
	return []reading{
		{"the queue's first load, kB", float64(len(body)) / 1000},
		{"the queue's first load, ms", firstLoad},
		{"an idle tab, server CPU ms a second", idle[0].cpu / 1000},
	}, nil
}

// serveOpenRequests starts a server with that many requests pending, and returns a reviewer's token.
func (b *bench) serveOpenRequests(ctx context.Context, kind database, open int) (*process, string, error) {
	location, db, err := kind.create(ctx)
	if err != nil {
		return nil, "", err
	}
	defer db.Close()
	reviewer, tokens := rand.Text(), make([]string, open/calls.MaxOpenRequests+1)
	var agents []string
	for i := range tokens {
		tokens[i] = rand.Text()
		agents = append(agents, fmt.Sprintf("{name: agent-%d, token: %s}", i, tokens[i]))
	}
	prog, err := b.serveProgram(fmt.Sprintf(pageManifest, reviewer, strings.Join(agents, ", ")), location)
	if err != nil {
		return nil, "", err
	}
	prog.token = tokens[0]
	p, err := b.start(ctx, prog, overHTTP)
	if err != nil {
		return nil, "", err
	}
	for i := range open {
		content := fmt.Sprint("text ", i)
		if i < largeRequests {
			content += strings.Repeat(".", largeRequestBytes)
		}
		agent := p.with("Authorization", "Bearer "+tokens[i%len(tokens)])
		if _, err := agent.call(ctx, "write", fmt.Sprintf(`{"content":%q}`, content)); err != nil {
			p.stop()
			return nil, "", err
		}
	}
	return p, reviewer, nil
}

// A poller asks for one address again and again, as the page does.
type poller struct{ url, token, etag string }

func (p *poller) poll(ctx context.Context, wantStatus int) ([]byte, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, p.url, nil)
	if err != nil {
		return nil, err
	}
	req.Header = http.Header{"Authorization": {"Bearer " + p.token}, "If-None-Match": {p.etag}}
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		return nil, err
	}
	defer resp.Body.Close()
	if resp.StatusCode != wantStatus {
		return nil, fmt.Errorf("%s answered %s, not %d", p.url, resp.Status, wantStatus)
	}
	p.etag = resp.Header.Get("ETag")
	return io.ReadAll(resp.Body)
}
