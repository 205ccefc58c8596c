package scaffold

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"

	"github.com/mcptools/mcp-tools/internal/app/utf8text"
)

const maxSource = 128 << 20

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
	text, err := utf8text.Read(f, maxSource)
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
