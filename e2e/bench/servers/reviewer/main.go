// Command reviewer approves whatever arrives in the store that its argument names. With the tag firstrelease, it
// builds against the first release too.
package main

import (
	"context"
	"log"
	"os"
	"sync"
	"time"

	"github.com/mcptools/mcp-tools/store"
	"github.com/mcptools/mcp-tools/store/sqlstore"
)

// pause is short while requests keep coming. Otherwise it is long, so that the reviewer of one release takes
// little from the other, which is then being measured.
func pause(lastRequest time.Time) time.Duration {
	if time.Since(lastRequest) < 250*time.Millisecond {
		return 5 * time.Millisecond
	}
	return 20 * time.Millisecond
}

func main() {
	ctx := context.Background()
	st, err := sqlstore.Open(ctx, os.Args[1])
	check(err)
	for lastRequest := time.Now(); ; time.Sleep(pause(lastRequest)) {
		open, err := st.List(ctx, store.Filter{})
		check(err)
		var reviews sync.WaitGroup
		for _, call := range open {
			if call.State != store.Pending {
				continue
			}
			lastRequest = time.Now()
			reviews.Go(func() {
				_, err := st.Review(ctx, call.ID, approve(call))
				check(err)
			})
		}
		reviews.Wait()
	}
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
