// Package filediff is the preview that compares a call's text with a file, or with another text.
package filediff

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"unicode"
	"unicode/utf8"

	"github.com/aymanbagabas/go-udiff"

	"github.com/mcptools/mcp-tools/internal/app/backend"
	"github.com/mcptools/mcp-tools/internal/app/manifest/placeholder"
	"github.com/mcptools/mcp-tools/registry"
	"github.com/mcptools/mcp-tools/schema"
)

// maxFileBytes is four times the most that a call can write.
const maxFileBytes = 16 << 20

// A comparison has either file or old.
type comparison struct {
	file, old *placeholder.Template
	new       placeholder.Template
	// root is the absolute folder at which file starts, and which it cannot leave.
	root string
}

func (c comparison) run(_ context.Context, args schema.Arguments) (registry.Result, error) {
	after, hasAfter := backend.Fill(c.new, args, nil)
	source := c.file
	if source == nil {
		source = c.old
	}
	text, hasSource := backend.Fill(*source, args, nil)
	switch {
	case !hasAfter || !hasSource:
		return registry.Result{}, errors.New("the call lacks an argument that the diff needs")
	case c.file == nil:
		return registry.Text(unified("old", "new", text, after)), nil
	}
	diff, err := c.diffFile(text, after)
	return registry.Text(diff), err
}

// diffFile gives another text for every state of the file, so that a recheck sees any change.
func (c comparison) diffFile(path, after string) (string, error) {
	label := path
	if strings.ContainsFunc(path, unicode.IsControl) { // It must not pass for lines of the diff.
		label = strconv.Quote(path)
	}
	before, err := c.read(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return unified("/dev/null", label, "", after), nil
	case err != nil:
		return "", err
	case !utf8.Valid(before) || bytes.IndexByte(before, 0) >= 0:
		const replaced = "This replaces a file that is not UTF-8 text: %d bytes, SHA-256 %x\n"
		return fmt.Sprintf(replaced, len(before), sha256.Sum256(before)) + unified(label, label, "", after), nil
	}
	return unified(label, label, string(before), after), nil
}

func unified(oldLabel, newLabel, before, after string) string {
	if before == after {
		return fmt.Sprintf("--- %s\n+++ %s\n", oldLabel, newLabel)
	}
	return udiff.Unified(oldLabel, newLabel, before, after)
}

// read returns [fs.ErrNotExist] only for a file that is missing within the root.
func (c comparison) read(path string) ([]byte, error) {
	root, err := os.OpenRoot(c.root)
	if err != nil {
		return nil, fmt.Errorf("the folder of `root` cannot be read: %s", err.Error())
	}
	defer root.Close()
	inside, err := c.within(path)
	if err != nil {
		return nil, err
	}
	// Without O_NONBLOCK, a named pipe would keep the call waiting for a writer.
	file, err := root.OpenFile(inside, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	if info, err := file.Stat(); err != nil || !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%q is not a regular file", path)
	}
	content, err := io.ReadAll(io.LimitReader(file, maxFileBytes+1))
	if len(content) > maxFileBytes {
		return nil, fmt.Errorf("%q is larger than %d MiB", path, maxFileBytes>>20)
	}
	return content, err
}

// within returns the path from the root. It refuses one that programs read in different ways, since a
// diff against another file than the tool's would mislead.
func (c comparison) within(path string) (string, error) {
	parts := strings.Split(filepath.ToSlash(path), "/")
	for _, part := range parts {
		if part == ".." { // After a link, that depends on whether the path is cleaned first.
			return "", fmt.Errorf("%q has .. in it, so which file it means is not certain", path)
		}
	}
	if strings.HasPrefix(path, "~") || strings.Trim(path, " \t\r\n\"'") != path {
		return "", fmt.Errorf("which file %q means depends on the tool", path)
	}
	if !filepath.IsAbs(path) {
		return path, nil
	}
	resolved, _ := filepath.EvalSymlinks(c.root) // A server may name its folder either way.
	for _, root := range []string{c.root, resolved} {
		if inside, err := filepath.Rel(root, path); err == nil && filepath.IsLocal(inside) {
			return inside, nil
		}
	}
	return "", fmt.Errorf("%q is outside the folder %s", path, c.root)
}
