package server

import (
	"context"
	"crypto/sha256"
	"encoding/json"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcptools/mcp-tools/schema"
)

// A listingForm is the value of [Options.Verbatim] and [Options.Provider] until replaced is closed.
type listingForm struct {
	verbatim bool
	provider schema.Provider
	replaced chan struct{}
}

// SetListing changes [Options.Verbatim] and [Options.Provider] on a server that is running.
func (s *Server) SetListing(verbatim bool, provider schema.Provider) {
	previous := s.form.Swap(&listingForm{verbatim: verbatim, provider: provider, replaced: make(chan struct{})})
	if previous != nil {
		close(previous.replaced)
	}
}

func (s *Server) verbatim() bool { return s.form.Load().verbatim }

// A listingVersion identifies what a client is shown. One of its channels is closed when that may have changed.
type listingVersion struct {
	digest                    [sha256.Size]byte
	toolsChanged, formChanged <-chan struct{}
}

func (s *Server) listingVersion(p *peer) listingVersion {
	// The channels come first, so that a change during the rest is not missed.
	v := listingVersion{toolsChanged: s.exec.Changed(), formChanged: s.form.Load().replaced}
	hash := sha256.New()
	_ = json.NewEncoder(hash).Encode(s.list(p)) // The registry has checked every schema.
	// The exports can show a change that the listed form of a schema leaves out.
	for _, tool := range s.toolsOf(p) {
		hash.Write(tool.Input.Declared())
	}
	hash.Sum(v.digest[:0])
	return v
}

// announceChanges sends tools/list_changed to the one client of sdk whenever its
// listing is no longer known, until the client is gone.
func (s *Server) announceChanges(sdk *mcp.Server, p *peer, known listingVersion) {
	for {
		select {
		case <-known.toolsChanged:
		case <-known.formChanged:
		case <-p.present.Done():
			return
		}
		current := s.listingVersion(p)
		if current.digest != known.digest {
			// Adding a tool is the SDK's only way to notify clients of every protocol version: older ones
			// unasked, and from 2026-07-28 those with a subscriptions/listen. No client sees this tool.
			sdk.AddTool(&mcp.Tool{Name: "changed", InputSchema: json.RawMessage(`{"type":"object"}`)}, s.call)
		}
		known = current
	}
}

// endListens ends each subscriptions/listen when stopped is closed. A stdio server exits only after
// it has answered every request, and the SDK would hold this one until the client cancelled it.
func endListens(stopped <-chan struct{}) mcp.Middleware {
	return func(next mcp.MethodHandler) mcp.MethodHandler {
		return func(ctx context.Context, method string, req mcp.Request) (mcp.Result, error) {
			if method != "subscriptions/listen" {
				return next(ctx, method, req)
			}
			ctx, cancel := context.WithCancel(ctx)
			defer cancel()
			go func() {
				select {
				case <-stopped:
					cancel()
				case <-ctx.Done():
				}
			}()
			return next(ctx, method, req)
		}
	}
}
