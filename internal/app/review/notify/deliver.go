package notify

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"time"

	"github.com/mcptools/mcp-tools/internal/retryafter"
)

// The waits double, so the attempts span about five minutes.
const (
	maxAttempts   = 10
	firstWait     = 500 * time.Millisecond
	maxRetryAfter = 5 * time.Minute
)

// deliver posts body until it is accepted or refused for good, the attempts run
// out, or ctx ends.
func (n *Notifier) deliver(ctx context.Context, c channel, id string, body []byte) error {
	for attempt, wait := 1, firstWait; ; attempt, wait = attempt+1, wait*2 {
		err := n.post(ctx, c, id, body)
		if err == nil {
			return nil
		}
		pause := wait + rand.N(wait/4)
		if refused, ok := errors.AsType[*statusError](err); ok {
			if !refused.temporary() {
				return err
			}
			pause = max(pause, refused.retryAfter)
		}
		if attempt == maxAttempts {
			return fmt.Errorf("after %d attempts: %w", attempt, err)
		}
		n.logger.Info("a notice will be sent again", "to", c.name, "request", id,
			"in", pause.Round(time.Millisecond), "error", err)
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return fmt.Errorf("stopped before another attempt: %w", err)
		}
	}
}

// post makes one attempt. Its error holds neither the URL nor the reply, which may repeat it.
func (n *Notifier) post(ctx context.Context, c channel, id string, body []byte) error {
	resp, err := c.key.Post(ctx, n.client, c.url, id, body)
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	if resp.StatusCode/100 == 2 {
		return nil
	}
	return &statusError{resp.StatusCode, min(retryafter.Read(resp.Header), maxRetryAfter)}
}

type statusError struct {
	status     int
	retryAfter time.Duration
}

func (e *statusError) Error() string { return fmt.Sprintf("the service answered HTTP %d", e.status) }

// temporary reports whether the same message may be accepted later.
func (e *statusError) temporary() bool {
	return e.status >= 500 || e.status == http.StatusTooManyRequests || e.status == http.StatusRequestTimeout
}
