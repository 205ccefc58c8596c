package web_test

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/mcptools/mcp-tools/approval"
	"github.com/mcptools/mcp-tools/internal/calls"
	"github.com/mcptools/mcp-tools/internal/calls/storage"
	"github.com/mcptools/mcp-tools/store"
)

// A meteredDB counts the bytes that are read outside transactions.
type meteredDB struct {
	storage.DB
	total, largest atomic.Int64
}

func (db *meteredDB) count(bytes int) {
	db.total.Add(int64(bytes))
	db.largest.Store(max(db.largest.Load(), int64(bytes)))
}

func (db *meteredDB) Calls(ctx context.Context, q storage.Query) ([]storage.Call, error) {
	rows, err := db.DB.Calls(ctx, q)
	bytes := 0
	for _, row := range rows {
		bytes += len(row.Payload)
		if q.Detail != storage.ColumnsOnly {
			bytes += len(row.Body)
		}
	}
	db.count(bytes)
	return rows, err
}

func (db *meteredDB) Log(ctx context.Context, q storage.LogQuery) ([]storage.Entry, error) {
	rows, err := db.DB.Log(ctx, q)
	bytes := 0
	for _, row := range rows {
		if !q.Brief {
			bytes += len(row.Body)
		}
	}
	db.count(bytes)
	return rows, err
}

func TestAListCostsWhatItReturns(t *testing.T) {
	const requests, size = 12, 1 << 20
	db := &meteredDB{DB: storage.NewMemory()}
	f := setupOn(t, (*store.Store)(calls.New(db)), "billing")
	for i := range requests {
		a := f.ask(fmt.Sprintf(`{"customer":"acme","amount":%d,"note":%q}`, i+1, strings.Repeat("x", size)))
		a.leave()
		a.answer()
		f.review(a.id, approval.Decision{Approved: true})
	}
	check(t, f.exec.Close(t.Context()))

	for _, c := range []struct {
		route string
		// conditional repeats the request with the tag that it got.
		conditional bool
		items       int
		// read and held are the most bytes that may be read in all, and at once.
		read, held int64
	}{
		{route: "requests?limit=1", items: 1, read: 2 * size, held: 2 * size},
		{route: "requests?brief=true", items: requests, read: size / 10, held: size / 10},
		{route: "requests", items: requests, read: (requests + 1) * size, held: 2 * size},
		{route: "requests", conditional: true, read: size / 10, held: size / 10},
		{route: "log", items: requests, read: (requests + 1) * size, held: 6 * size},
		{route: "log", conditional: true, read: size / 10, held: size / 10},
	} {
		var headers []string
		if c.conditional {
			headers = []string{"If-None-Match", f.send(financeToken, "GET "+c.route, "").Header().Get("ETag")}
		}
		db.total.Store(0)
		db.largest.Store(0)
		reply := f.send(financeToken, "GET "+c.route, "", headers...)

		var items []struct{ Arguments struct{ Note string } }
		if c.conditional {
			want(t, reply, 304)
		} else {
			check(t, json.Unmarshal(reply.Body.Bytes(), &items))
			if whole := len(items[0].Arguments.Note) == size; whole == strings.Contains(c.route, "brief") {
				t.Errorf("%s: the arguments are there: %t", c.route, whole)
			}
		}
		if len(items) != c.items || db.total.Load() > c.read || db.largest.Load() > c.held {
			t.Errorf("%+v: got %d items, and read %d bytes, %d at once", c, len(items), db.total.Load(),
				db.largest.Load())
		}
	}
}
