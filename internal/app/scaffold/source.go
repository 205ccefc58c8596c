package scaffold

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/mcptools/mcp-tools/internal/app/backend"
	"github.com/mcptools/mcp-tools/internal/app/utf8text"
)

const (
	maxSource    = 128 << 20
	fetchTimeout = time.Minute
)

// A source is what a manifest is drafted from. It has either a path, which is absolute, or a url.
type source struct {
	// label names it in messages, without the parts of a URL that may be secret.
	label string
	path  string
	url   *url.URL
	text  []byte
}

func readSource(ctx context.Context, location string) (from source, err error) {
	if !isWebURL(location) {
		from.label = location
		if from.path, err = filepath.Abs(location); err == nil {
			from.text, err = readFile(location)
		}
		return from, err
	}
	if from.url, err = url.Parse(location); err != nil {
		return source{label: "--from"}, errors.New("this is not a valid URL")
	}
	from.label = from.url.Scheme + "://" + from.url.Host + from.url.Path
	from.text, err = fetch(ctx, location)
	return from, err
}

func isWebURL(text string) bool {
	scheme, _, _ := strings.Cut(strings.ToLower(text), "://")
	return len(scheme) < len(text) && (scheme == "http" || scheme == "https")
}

func readFile(path string) ([]byte, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, withoutPath(err)
	}
	defer f.Close()
	return readText(f)
}

func fetch(ctx context.Context, address string) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, fetchTimeout)
	defer cancel()
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return nil, backend.WithoutURL(err)
	}
	resp, err := backend.HTTPClient(true).Do(req)
	if err != nil {
		return nil, backend.WithoutURL(err)
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("the server answered HTTP %d; check the URL, or save the document and name the file",
			resp.StatusCode)
	}
	return readText(resp.Body)
}

func readText(r io.Reader) ([]byte, error) {
	text, err := utf8text.Read(r, maxSource)
	if _, misencoded := errors.AsType[*utf8text.EncodingError](err); misencoded {
		return nil, fmt.Errorf("%w; save the file as UTF-8", err)
	}
	if errors.Is(err, utf8text.ErrTooLong) {
		return nil, fmt.Errorf("it is over %d MiB", maxSource>>20)
	}
	return text, withoutPath(err)
}

// withoutPath drops the file's name, which the caller's message has.
func withoutPath(err error) error {
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		return failure.Err
	}
	return err
}
