package calls

import (
	"context"
	"runtime"
	"sync/atomic"
	"time"

	"golang.org/x/sync/singleflight"

	"github.com/mcptools/mcp-tools/internal/calls/storage"
)

// grantQueryTime bounds a shared query, which no one caller may cancel.
const grantQueryTime = time.Second

// grantQueries lets callers that ask for the same grants together share one query.
type grantQueries struct {
	running singleflight.Group
	// asked numbers the callers.
	asked atomic.Int64
}

type grantAnswer struct {
	grants []Grant
	// lastAsked is the number of the last caller who had asked when the query began.
	lastAsked int64
}

// share returns the live grants with the keys, from a query that began after it was called. An earlier one
// may have missed a new grant.
func (q *grantQueries) share(ctx context.Context, db storage.DB, keys []string) ([]Grant, error) {
	query := func() (any, error) {
		runtime.Gosched() // On one processor, the other callers have yet to ask.
		lastAsked := q.asked.Load()
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), grantQueryTime)
		defer cancel()
		grants, err := decodeGrants(db.Grants(ctx, storage.GrantQuery{Keys: keys, Live: true}))
		return grantAnswer{grants, lastAsked}, err
	}
	number := q.asked.Add(1)
	for {
		select {
		case result := <-q.running.DoChan(keys[0], query):
			if answer := result.Val.(grantAnswer); answer.lastAsked >= number {
				return answer.grants, result.Err
			}
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}
