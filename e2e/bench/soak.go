package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
)

const (
	// soakPause, between a worker's requests, bounds the load at 800 a second.
	soakPause = 20 * time.Millisecond
	// soakPeriods is how many rows the soak's table has, and soakSamples how many
	// samples each is the median of.
	soakPeriods, soakSamples = 6, 25
)

const soakManifest = addManifest + `
  - name: hang
    description: Never answer.
    params: {n: {type: integer}}
    read_only: true
    http: {url: "%s/{{n}}"}
  - name: ask
    description: Wait for a reviewer who never comes.
    params: {n: {type: integer}}
    confirm: true
    sql: {database: memory, statement: "SELECT :n"}
approval: {inbox: {}, expires: 1s}
`

// soak keeps an HTTP server under mixed load, and fails if what it holds goes on growing.
func (b *bench) soak(ctx context.Context) (*table, error) {
	site := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }))
	defer site.Close()
	p, err := b.serve(ctx, fmt.Sprintf(soakManifest, site.URL), "", overHTTP)
	if err != nil {
		return nil, err
	}
	defer p.stop()

	var sent atomic.Int64
	var periods []holdings
	t := newTable("Until", "Requests", "Resident, MB", "Goroutines", "File descriptors")
	group, running := errgroup.WithContext(ctx)
	group.Go(func() error {
		_, err := load{nil, inFlight, func(ctx context.Context, n int64) error {
			sent.Add(1)
			return errors.Join(soakRequest(ctx, p.with("X-Run-Id", fmt.Sprint("run-", n)), n), pause(ctx, soakPause))
		}}.run(running, b.soakTime)
		return err
	})
	group.Go(func() error {
		period := b.soakTime / soakPeriods
		for i := range soakPeriods {
			h, err := p.watch(running, period)
			if err != nil {
				return err
			}
			periods = append(periods, h)
			t.add(h.row((time.Duration(i+1) * period).Round(time.Second).String(), sent.Load())...)
		}
		return nil
	})
	if err := group.Wait(); err != nil {
		return t, err
	}

	p.wire.close()
	if err := pause(ctx, 12*time.Second); err != nil { // The server takes up to ten to see that it is idle.
		return t, err
	}
	idle, err := p.watch(ctx, time.Second)
	t.add(idle.row("idle afterwards", sent.Load())...)
	for i, what := range t.rows[0][2:] {
		if early, late := periods[1][i], periods[soakPeriods-1][i]; late > 1.15*early+5 {
			err = errors.Join(err, fmt.Errorf("%s: grew from %.0f to %.0f", what, early, late))
		}
	}
	return t, err
}

// soakRequest is a good call, an abandoned one or a bad request, by turns.
func soakRequest(ctx context.Context, c *client, n int64) error {
	switch n % 20 {
	case 0, 1:
		return abandon(ctx, c, "hang", n)
	case 2:
		return abandon(ctx, c, "ask", n)
	case 3:
		return c.expectRefusal(ctx, "add", `{"a":"one"}`)
	case 4:
		return c.expectRefusal(ctx, "add", `{"a":1e200,"b":1}`)
	case 5:
		return c.expectRefusal(ctx, fmt.Sprint("missing_", n), `{}`)
	case 6:
		return c.expectRefusal(ctx, "add", `{"a":`+strings.Repeat("[", 100)+strings.Repeat("]", 100)+`}`)
	case 7:
		a, err := c.wire.exchange(ctx, n, []byte(`{"jsonrpc":`))
		if _, refused := errors.AsType[*statusError](err); refused || (err == nil && a.Error != nil) {
			return nil
		}
		return errors.Join(errors.New("a request that is not JSON was not refused"), err)
	}
	return c.add(ctx, "add", sqlSum, n)
}

// abandon makes a call that gets no answer, and hangs up on it.
func abandon(ctx context.Context, c *client, tool string, n int64) error {
	ctx, cancel := context.WithTimeout(ctx, 100*time.Millisecond)
	defer cancel()
	a, err := c.call(ctx, tool, fmt.Sprintf(`{"n":%d}`, n))
	switch {
	case errors.Is(err, context.DeadlineExceeded):
		return nil
	case err == nil:
		return fmt.Errorf("%s was answered: %+v %s", tool, a.Result.Content, a.Error)
	}
	return err
}

// holdings are a server's resident megabytes, goroutines and file descriptors.
type holdings [3]float64

func (h holdings) row(when string, requests int64) []string {
	return []string{when, whole(float64(requests)), whole(h[0]), whole(h[1]), whole(h[2])}
}

// watch returns the medians of what an HTTP server holds during the next d.
func (p *process) watch(ctx context.Context, d time.Duration) (holdings, error) {
	var samples [len(holdings{})][]float64
	tick := time.NewTicker(d / soakSamples)
	defer tick.Stop()
	for range soakSamples {
		metrics, err := get(ctx, p.origin+"/metrics")
		if err != nil {
			return holdings{}, err
		}
		goroutines, goroutinesErr := numberAfter("go_goroutines", metrics)
		mb, mbErr := p.residentMB()
		descriptors, descriptorsErr := numberAfter("process_open_fds", metrics)
		if err := errors.Join(goroutinesErr, mbErr, descriptorsErr); err != nil {
			return holdings{}, err
		}
		for i, value := range (holdings{mb, goroutines, descriptors}) {
			samples[i] = append(samples[i], value)
		}
		<-tick.C
	}
	return holdings{median(samples[0]), median(samples[1]), median(samples[2])}, nil
}
