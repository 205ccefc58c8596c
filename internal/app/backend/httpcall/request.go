package httpcall

import (
	"bytes"
	"cmp"
	"context"
	"net/http"
	"strings"

	"github.com/mcptools/mcp-tools/internal/app/backend"
	"github.com/mcptools/mcp-tools/internal/plainjson"
	"github.com/mcptools/mcp-tools/registry"
	"github.com/mcptools/mcp-tools/schema"
)

const userAgent = "mcp-tools"

// A message is what a call's arguments make of a tool's settings.
type message struct {
	target  string
	header  http.Header
	content []byte // nil for none
}

func (t *tool) check(args schema.Arguments) error {
	_, err := t.compose(args)
	return err
}

// compose refuses the arguments that could not be sent as data.
func (t *tool) compose(args schema.Arguments) (message, error) {
	s := &spelling{styles: t.styles}
	if t.bodyIsArgument {
		t.fixedInBody.checkWithin(args.Values[BodyArgumentName], &s.refusals)
	}
	for argument, style := range t.styles {
		if style.Explode && style.Layout != Brackets { // The keys of such an object become parameters.
			t.fixedInBody.checkWithin(args.Values[argument], &s.refusals)
		}
	}
	s.args = t.fixed.addTo(args, &s.refusals)
	m := message{target: t.address.fill(s), header: t.headers.fill(s)}
	if cookies := t.cookies.fill(s); len(cookies) > 0 {
		m.header.Set("Cookie", strings.Join(append(m.header.Values("Cookie"), cookies...), "; "))
	}
	if t.body != nil {
		t.addContent(&m, s)
	}
	return m, s.refusals.Err()
}

func (t *tool) addContent(m *message, s *spelling) {
	args := s.args
	if t.encoding.isJSON() {
		t.headers.checkForJSON(args, &s.refusals)
	} else {
		// Fields are text, in which 12.0 is no integer. Values has such a number in plain digits.
		args.JSON, _ = plainjson.Marshal(args.Values) // They were read from JSON.
	}
	value := t.body(args)
	if value == nil {
		return
	}
	var contentType string
	m.content, contentType = t.encoding.encode(value, &s.refusals)
	if t.encoding.MediaType == MultipartType {
		m.header.Set("Content-Type", contentType) // Only this one has the boundary.
	}
	backend.SetDefault(m.header, "Content-Type", contentType)
}

func (t *tool) request(ctx context.Context, args schema.Arguments) (*http.Request, error) {
	m, err := t.compose(args)
	if err != nil {
		return nil, err
	}
	req, err := http.NewRequestWithContext(ctx, t.method, m.target, bytes.NewReader(m.content))
	if err != nil {
		return nil, backend.WithoutURL(err)
	}
	header := m.header
	req.Header, req.Host = header, cmp.Or(header.Get("Host"), req.Host)
	if !strings.EqualFold(header.Get("Accept-Encoding"), "identity") {
		header.Del("Accept-Encoding") // Then net/http asks for gzip, and not for what could not be unpacked.
	}
	backend.SetDefault(header, "User-Agent", userAgent)
	backend.SetDefault(header, "Idempotency-Key", registry.CallFrom(ctx).ID)
	backend.SetTraceHeaders(ctx, header)
	return req, nil
}
