package httpcall

import (
	"bytes"
	"compress/gzip"
	"compress/zlib"
	"fmt"
	"io"
	"net/http"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/mcptools/mcp-tools/internal/testkit/backendtest"
)

const png = "\x89PNG\r\n\x1a\n\x00\x00\x00\rIHDR"

// replying returns the address of a server that always gives one reply. The headers are names and values in turn.
func replying(t *testing.T, status int, body string, headers ...string) string {
	return serve(t, func(w http.ResponseWriter, _ *http.Request) {
		w.Header()["Content-Type"] = nil // Or net/http would guess one.
		for i := 0; i < len(headers); i += 2 {
			w.Header().Set(headers[i], headers[i+1])
		}
		w.WriteHeader(status)
		fmt.Fprint(w, body)
	}).URL
}

func compressed[W io.WriteCloser](newWriter func(io.Writer) W, text string) string {
	var packed bytes.Buffer
	w := newWriter(&packed)
	_, _ = io.WriteString(w, text)
	_ = w.Close()
	return packed.String()
}

func TestABodyIsReadAsItsTypeSays(t *testing.T) {
	for _, c := range []struct{ contentType, body, want string }{
		{"text/plain; charset=ISO-8859-1", "K\xf6ln", "Köln"},
		{`application/json;charset="windows-1252"`, "{\"price\": \"5 \x80\"}", `{"price":"5 €"}`},
		{"text/csv; charset=Shift_JIS", "\x93\x8c\x8b\x9e", "東京"},
		{"application/x-report; charset=utf-16le", "K\x00\xf6\x00", "Kö"},
		{"text/plain; charset=utf8mb4", "Köln", "Köln"},
		{"text/html", `<meta charset="latin1">Köln`, `<meta charset="latin1">Köln`},
		{"text/plain", "K\xf6ln", "[...not UTF-8...]\nK\uFFFDln"},
		{"text/plain; charset=utf-8", "K\xf6ln", "[...not UTF-8...]\nK\uFFFDln"},
		{"text/plain", "a true \uFFFD", "a true \uFFFD"},
		{"image/svg+xml", "<svg/>", "<svg/>"},
		{"application/octet-stream", "Köln", "Köln"},
		{"", "Köln", "Köln"},
		{"", png, "HTTP 200 OK: binary data (no Content-Type, 16 bytes), which is not shown"},
		{"application/pdf", "%PDF\xe2\xe3", "HTTP 200 OK: binary data (application/pdf, 6 bytes), which is not shown"},
		{"application/zip; charset=latin1", "PK\x03\x04\x00", "HTTP 200 OK: binary data (application/zip, 5 bytes)..."},
	} {
		r := newRunner(t, replying(t, http.StatusOK, c.body, "Content-Type", c.contentType), Settings{})
		backendtest.Expect(t, backendtest.Call(t.Context(), t, r, `{}`), c.want)
	}
}

func TestAnErrorsBodyIsReadAsItsTypeSays(t *testing.T) {
	for _, c := range []struct{ contentType, body, want string }{
		{"text/plain; charset=ISO-8859-1", "K\xf6ln", "tool-error: HTTP 404 Not Found: Köln"},
		{"image/png", png, "tool-error: HTTP 404 Not Found: binary data (image/png, 16 bytes), which is not shown"},
	} {
		r := newRunner(t, replying(t, http.StatusNotFound, c.body, "Content-Type", c.contentType), Settings{})
		backendtest.Expect(t, backendtest.Call(t.Context(), t, r, `{}`), c.want)
	}
}

func TestAnImageIsMedia(t *testing.T) {
	url := replying(t, http.StatusOK, png, "Content-Type", "Image/PNG; charset=latin1")
	r := newRunner(t, url, Settings{MaxOutput: 4})
	result, err := r.Handler(t.Context(), backendtest.Arguments(t, `{}`))
	if err != nil || len(result.Media) != 1 {
		t.Fatalf("got %+v, %v", result, err)
	}
	if image := result.Media[0]; image.MIMEType != "image/png" || string(image.Data) != png {
		t.Errorf("got %+v", image)
	}
	backendtest.Expect(t, result.Text, "HTTP 200 OK: an image (image/png, 16 bytes)")

	url = replying(t, http.StatusOK, png+strings.Repeat("x", 8<<20), "Content-Type", "image/png")
	r = newRunner(t, url, Settings{})
	result, err = r.Handler(t.Context(), backendtest.Arguments(t, `{}`))
	if err != nil || len(result.Media) != 0 {
		t.Fatalf("got %d images, %v", len(result.Media), err)
	}
	backendtest.Expect(t, result.Text, "HTTP 200 OK: an image (image/png) of more than 8 MiB, which is not shown")
}

func TestACompressedBodyIsUnpacked(t *testing.T) {
	for _, c := range []struct{ coding, body, want string }{
		{"gzip", compressed(gzip.NewWriter, "K\xf6ln"), "Köln"},
		{"X-GZIP", compressed(gzip.NewWriter, "K\xf6ln"), "Köln"},
		{"deflate", compressed(zlib.NewWriter, "K\xf6ln"), "Köln"},
		{"identity", "K\xf6ln", "Köln"},
		{"gzip", "", ""},
		{"gzip", "this is no gzip", "tool-error: ...HTTP 200 OK...could not be read..."},
		{"br", "\x0b\x01\x80abc\x03", "HTTP 200 OK: binary data (text/plain, compressed with br, 7 bytes)..."},
	} {
		const latin1 = "text/plain; charset=latin1"
		url := replying(t, http.StatusOK, c.body, "Content-Encoding", c.coding, "Content-Type", latin1)
		for _, s := range []Settings{{}, {Headers: templates("accept-encoding", "gzip")}} {
			backendtest.Expect(t, backendtest.Call(t.Context(), t, newRunner(t, url, s), `{}`), c.want)
		}
	}
}

func TestOnlyCompressionThatCanBeUnpackedIsAskedFor(t *testing.T) {
	echo := serve(t, func(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, r.Header.Get("Accept-Encoding")) })
	for declared, want := range map[string]string{"gzip, deflate, br, zstd": "gzip", "identity": "identity"} {
		r := newRunner(t, echo.URL, Settings{Headers: templates("Accept-Encoding", declared)})
		backendtest.Expect(t, backendtest.Call(t.Context(), t, r, `{}`), want)
	}
}

func TestACompressionBombIsUnpackedOnlyUpToTheLimit(t *testing.T) {
	gigabyte := strings.Repeat(compressed(gzip.NewWriter, strings.Repeat("x", 1<<20)), 1<<10)
	r := newRunner(t, replying(t, http.StatusOK, gigabyte, "Content-Encoding", "x-gzip"), Settings{MaxOutput: 1000})
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	result, err := r.Handler(t.Context(), backendtest.Arguments(t, `{}`))
	runtime.ReadMemStats(&after)
	if err != nil || !result.Truncated || !strings.HasPrefix(result.Text, "xxx") {
		t.Errorf("got %.20q, truncated %v, %v", result.Text, result.Truncated, err)
	}
	if allocated := after.TotalAlloc - before.TotalAlloc; allocated > 8<<20 {
		t.Errorf("allocated %d bytes", allocated)
	}
}

func TestAnEmptyBodyLeavesTheStatusAndLocation(t *testing.T) {
	for _, c := range []struct {
		status         int
		location, want string
	}{
		{http.StatusCreated, "/tickets/7", "HTTP 201 Created\nLocation: /tickets/7"},
		{http.StatusAccepted, "", "HTTP 202 Accepted"},
		{http.StatusNoContent, "", ""},
		{http.StatusOK, "", ""},
	} {
		url := replying(t, c.status, "", "Location", c.location, "Content-Type", "image/png")
		r := newRunner(t, url, Settings{Method: "POST"})
		backendtest.Expect(t, backendtest.Call(t.Context(), t, r, `{}`), c.want)
	}
}

func TestABodyThatBreaksOffDoesNotHideTheStatus(t *testing.T) {
	for _, contentType := range []string{"text/plain", "image/png"} {
		url := replying(t, http.StatusCreated, "half", "Content-Length", "10", "Content-Type", contentType)
		write := newRunner(t, url, Settings{Method: "POST"})
		backendtest.Expect(t, backendtest.Call(t.Context(), t, write, `{}`),
			"tool-error: the server accepted the request (HTTP 201 Created), but...it broke off...Do not repeat...")
		// A failure is what `retries` tries again.
		read := newRunner(t, url, Settings{Repeatable: true})
		backendtest.Expect(t, backendtest.Call(t.Context(), t, read, `{}`), "failed: ...unexpected EOF")
	}
}

func TestRedirects(t *testing.T) {
	const (
		mayHaveActed = "tool-error: the server answered the %s with HTTP %d...may have taken effect; check before..."
		lostMethod   = mayHaveActed + "into a GET..."
		noResult     = mayHaveActed
	)
	other := serve(t, func(http.ResponseWriter, *http.Request) { t.Error("a redirect left the host") })
	for _, c := range []struct {
		method   string
		status   int
		to, want string
		requests int32
	}{
		{"GET", 301, "/page", "GET ", 2},
		{"GET", 302, "/page", "GET ", 2},
		{"GET", 303, "/missing", "tool-error: HTTP 404 Not Found", 2},
		{"GET", 302, "/start", "failed: ...too many redirects", 10},
		{"POST", 301, "/page", lostMethod, 1},
		{"POST", 302, "/page", lostMethod, 1},
		{"DELETE", 302, "/page", lostMethod, 1},
		{"PATCH", 302, "/page", lostMethod, 1},
		{"DELETE", 303, "/page", lostMethod, 1},
		{"PUT", 303, "/page", lostMethod, 1},
		{"POST", 303, "/page", "GET ", 2},
		{"POST", 303, "/missing", noResult + "HTTP 404 Not Found", 2},
		{"POST", 303, "/drop", noResult, 2},
		{"POST", 303, other.URL, noResult, 1},
		{"POST", 307, "/page", "POST {}", 2},
		{"DELETE", 308, "/page", "DELETE ", 2},
		{"POST", 307, "/missing", noResult + "HTTP 404 Not Found", 2},
		{"POST", 307, "/drop", noResult, 2},
		{"PUT", 308, other.URL, noResult + "another host", 1},
		{"POST", 302, other.URL, noResult + "another host", 1},
		{"POST", 302, "", noResult, 1},
		{"POST", 302, "http://%zz", noResult, 1},
		{"POST", 307, "/start", noResult + "same address twice...", 1},
	} {
		t.Run(fmt.Sprint(c.method, c.status), func(t *testing.T) {
			var requests atomic.Int32
			server := serve(t, func(w http.ResponseWriter, r *http.Request) {
				requests.Add(1)
				body, _ := io.ReadAll(r.Body)
				switch r.URL.Path {
				case "/start":
					w.Header().Set("Location", c.to)
					w.WriteHeader(c.status)
				case "/page":
					fmt.Fprintf(w, "%s %s", r.Method, body)
				case "/missing":
					w.WriteHeader(http.StatusNotFound)
				default:
					panic(http.ErrAbortHandler)
				}
			})
			r := newRunner(t, server.URL+"/start", Settings{Method: c.method})
			want := strings.NewReplacer("%s", c.method, "%d", fmt.Sprint(c.status)).Replace(c.want)
			backendtest.Expect(t, backendtest.Call(t.Context(), t, r, `{}`), want)
			if got := requests.Load(); got != c.requests {
				t.Errorf("the server got %d requests, want %d", got, c.requests)
			}
		})
	}
}

func TestARepeatableWriteIsRetriedOnlyIfItsRedirectWasFollowed(t *testing.T) {
	server := serve(t, func(w http.ResponseWriter, r *http.Request) {
		status := map[string]int{"/refused": 302, "/followed": 307, "/down": 503}[r.URL.Path]
		http.Redirect(w, r, "/down", status)
	})
	for path, want := range map[string]string{
		"/refused":  "tool-error: ...HTTP 302...may have taken effect...",
		"/followed": "failed: ...503...",
	} {
		r := newRunner(t, server.URL+path, Settings{Method: "PUT", Repeatable: true})
		backendtest.Expect(t, backendtest.Call(t.Context(), t, r, `{}`), want)
	}
}
