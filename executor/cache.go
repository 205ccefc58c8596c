package executor

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"sync"
	"time"

	"github.com/hashicorp/golang-lru/v2/simplelru"

	"github.com/mcptools/mcp-tools/internal/calls"
	"github.com/mcptools/mcp-tools/registry"
)

const (
	maxCacheBytes = 64 << 20
	// maxCachedBytes keeps one result from emptying the cache.
	maxCachedBytes = maxCacheBytes / 4
	// cacheEntryBytes is about what an entry costs apart from its result.
	cacheEntryBytes = 400
)

// A resultCache holds results that have been guarded and redacted, and not yet cut. It belongs to one
// catalog, so that no result outlives the rules or the destination under which it was made.
type resultCache struct {
	mu      sync.Mutex
	entries *simplelru.LRU[string, cachedResult]
	size    int
}

type cachedResult struct {
	result  registry.Result
	expires time.Time
	size    int
}

func newResultCache() *resultCache {
	cache := &resultCache{}
	evicted := func(_ string, entry cachedResult) { cache.size -= entry.size }
	cache.entries, _ = simplelru.NewLRU(math.MaxInt, evicted) // It fails only for a size below one.
	return cache
}

// checkCaches refuses a cached tool that may need approval: its reviewer would approve a run that does not happen.
func checkCaches(reg *registry.Registry, opts Options) error {
	var problems []error
	for _, tool := range reg.Tools() {
		if tool.Cache == 0 {
			continue
		}
		confirms := func(rule Confirm) bool { return selects(rule.Tools, rule.Except, tool.Name) }
		asksOver := func(b Budget) bool { return b.Over != nil && selects(b.Tools, b.Except, tool.Name) }
		if slices.ContainsFunc(opts.Confirms, confirms) || slices.ContainsFunc(opts.Budgets, asksOver) {
			problems = append(problems, fmt.Errorf("%s may need approval, so it cannot be cached", tool.Name))
		}
	}
	return errors.Join(problems...)
}

// isCached repeats the test of checkCaches, for a tool that was registered after it.
func (p *plan) isCached() bool { return p.Cache > 0 && len(p.confirms) == 0 && !p.asksOverBudget }

func (c *call) cacheKey() string {
	return calls.Digest(c.Tool, c.Caller, c.req.RunID, string(c.Arguments.Canonical()))
}

// cached returns the result of the caller's earlier call with the same arguments, if that is recent enough.
func (c *call) cached() (registry.Result, bool) {
	if !c.plan.isCached() {
		return registry.Result{}, false
	}
	result, found := c.catalog.cache.get(c.cacheKey())
	return cloneResult(result), found
}

// cache keeps the result of a tool that asks for it.
func (c *call) cache(result registry.Result) {
	if !c.plan.isCached() {
		return
	}
	size := cacheEntryBytes + len(result.Text) + len(result.JSON) + len(result.Note)
	for _, m := range result.Media {
		size += len(m.Data) + len(m.URI) + len(m.MIMEType)
	}
	if size <= maxCachedBytes {
		entry := cachedResult{result: cloneResult(result), expires: time.Now().Add(c.plan.Cache), size: size}
		c.catalog.cache.put(c.cacheKey(), entry)
	}
}

func (cache *resultCache) get(key string) (registry.Result, bool) {
	cache.mu.Lock()
	defer cache.mu.Unlock()
	entry, found := cache.entries.Get(key)
	if !found || !time.Now().Before(entry.expires) {
		cache.entries.Remove(key)
		return registry.Result{}, false
	}
	return entry.result, true
}

func (cache *resultCache) put(key string, entry cachedResult) {
	cache.mu.Lock()
	defer cache.mu.Unlock()
	cache.entries.Remove(key) // Replacing an entry would not give its size back.
	cache.entries.Add(key, entry)
	cache.size += entry.size
	for cache.size > maxCacheBytes {
		cache.entries.RemoveOldest()
	}
}

// cloneResult lets a tool or a caller change the bytes that it holds.
func cloneResult(r registry.Result) registry.Result {
	r.JSON, r.Media = slices.Clone(r.JSON), slices.Clone(r.Media)
	for i := range r.Media {
		r.Media[i].Data = slices.Clone(r.Media[i].Data)
	}
	return r
}
