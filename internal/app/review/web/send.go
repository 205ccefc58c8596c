package web

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/mcptools/mcp-tools/internal/plainjson"
)

// longListTimeout bounds the sending of a [longList], so that a reader who stalls holds nothing for good.
const longListTimeout = 5 * time.Minute

// A longList is a JSON array that may be too large to hold, and so is read and sent an item at a time.
type longList struct {
	// outline is small, and changes whenever the items do.
	outline any
	items   func(ctx context.Context, send func(item any) error) error
}

// An export is a file of lines, in the format "csv" or "json", that is read and sent a line at a time.
type export struct {
	format, header string
	lines          func(ctx context.Context, send func(line string) error) error
}

var exportTypes = map[string]string{"csv": "text/csv; charset=utf-8", "json": "application/jsonl"}

// send writes value, or 304 to a poller that already has it.
func (a *api) send(w http.ResponseWriter, r *http.Request, value any) error {
	if file, isFile := value.(export); isFile {
		a.stream(w, r, exportTypes[file.format], file.writeTo)
		return nil
	}
	list, isLong := value.(longList)
	if isLong {
		value = list.outline
	}
	body, err := plainjson.Marshal(value)
	if err != nil {
		return err
	}
	if r.Method == http.MethodGet {
		tag := fmt.Sprintf(`"%.16x"`, sha256.Sum256(body))
		w.Header().Set("ETag", tag)
		// A proxy that compresses makes the tag weak.
		if strings.TrimPrefix(r.Header.Get("If-None-Match"), "W/") == tag {
			w.WriteHeader(http.StatusNotModified)
			return nil
		}
	}
	if !isLong {
		writeJSON(w, http.StatusOK, body)
		return nil
	}
	a.stream(w, r, "application/json", list.writeTo)
	return nil
}

func (a *api) stream(
	w http.ResponseWriter, r *http.Request, mediaType string, write func(context.Context, io.Writer,
	) error) {
	deadline := time.Now().Add(longListTimeout)
	ctx, cancel := context.WithDeadline(r.Context(), deadline)
	defer cancel()
	_ = http.NewResponseController(w).SetWriteDeadline(deadline) // A writer that has no deadlines goes without.

	w.Header().Set("Content-Type", mediaType)
	if err := write(ctx, w); err != nil {
		a.Logger.WarnContext(r.Context(), "a list was cut short", "path", r.URL.Path, "error", err)
		// The status has gone out, so only a broken connection can say that the list is not whole.
		panic(http.ErrAbortHandler)
	}
}

func (file export) writeTo(ctx context.Context, w io.Writer) error {
	send := func(line string) error {
		_, err := io.WriteString(w, line)
		return err
	}
	if err := send(file.header); err != nil {
		return err
	}
	return file.lines(ctx, send)
}

func (list longList) writeTo(ctx context.Context, w io.Writer) error {
	if _, err := io.WriteString(w, "["); err != nil {
		return err
	}
	separator := ""
	err := list.items(ctx, func(item any) error {
		data, err := plainjson.Marshal(item)
		if err != nil {
			return err
		}
		_, err = fmt.Fprintf(w, "%s%s", separator, data)
		separator = ","
		return err
	})
	if err != nil {
		return err
	}
	_, err = io.WriteString(w, "]\n")
	return err
}

func writeJSON(w http.ResponseWriter, status int, body []byte) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_, _ = w.Write(append(body, '\n'))
}
