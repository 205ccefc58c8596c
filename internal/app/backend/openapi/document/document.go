package document

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/url"
	"strings"

	"github.com/mcptools/mcp-tools/internal/app/utf8text"
)

// The limits of a document, with all the files that it refers to.
const (
	MaxBytes = 64 << 20
	maxFiles = 5000
	maxDepth = 256
	// maxSeparators bounds the number of values before they are read, which takes a hundred bytes or more for each.
	maxSeparators = 6_000_000
	// maxHops bounds a chain of references.
	maxHops = 64
)

// A Refusal says why a whole document cannot be used. Any other error concerns only the part that was asked for.
type Refusal struct{ Message string }

func (r *Refusal) Error() string { return r.Message }

// A Document is a first file, and those that it refers to. Each of them is read when it is first needed.
// It is not safe for concurrent use.
type Document struct {
	// Root is the value of the first file.
	Root *Node

	home  home
	files map[string]*file
	// bytes and separators count what has been read.
	bytes, separators int
}

// A home is where the files of a document may lie: in a folder, or at an origin.
type home interface {
	// name is what messages call a file. It is false for an address outside the home.
	name(address *url.URL) (string, bool)
	// open returns a file's content, and its address after any redirect.
	open(address *url.URL) (io.ReadCloser, *url.URL, error)
	// String completes "outside …".
	String() string
}

type file struct {
	name    string
	address *url.URL
	root    *Node
	// err says why there is no root.
	err error
}

func load(h home, address *url.URL) (*Document, error) {
	d := &Document{home: h, files: map[string]*file{}}
	name, _ := h.name(address)
	first := d.file(address, name)
	d.Root = first.root
	return d, first.err
}

// Address returns the URL of a document that was fetched, or nil.
func (d *Document) Address() *url.URL {
	if d.Root.file.address.Scheme == fileScheme {
		return nil
	}
	return d.Root.file.address
}

func (d *Document) file(address *url.URL, name string) *file {
	key := address.String()
	if d.files[key] == nil {
		f := &file{name: name, address: address}
		d.files[key] = f
		f.root, f.err = d.read(f)
	}
	return d.files[key]
}

func (d *Document) read(f *file) (*Node, error) {
	if len(d.files) > maxFiles {
		return nil, f.refuse(0, "a document is at most %d files", maxFiles)
	}
	text, err := d.readText(f)
	if err != nil {
		return nil, err
	}
	d.bytes += len(text)
	for _, separator := range []string{"\n", "\r", ",", "[", "{", "- ", "? "} {
		d.separators += bytes.Count(text, []byte(separator))
	}
	if d.separators > maxSeparators {
		return nil, f.refuse(0, "a document has at most %d lines, commas and brackets together", maxSeparators)
	}
	start := bytes.TrimSpace(text)
	switch {
	case bytes.HasPrefix(start, []byte("<")):
		return nil, f.refuse(0, "this is HTML or XML, perhaps the API's page of documentation; "+
			"name the JSON or YAML document itself, which is often /openapi.json")
	case bytes.HasPrefix(start, []byte("{")):
		return readJSON(f, text)
	}
	return readYAML(f, text)
}

func (d *Document) readText(f *file) ([]byte, error) {
	content, address, err := d.home.open(f.address)
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		err = failure.Err // The message names the file.
	}
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%s: there is no such file", f.name)
	}
	if err != nil {
		return nil, f.refuse(0, "%v", err)
	}
	defer content.Close()
	f.address = address
	text, err := utf8text.Read(content, MaxBytes-d.bytes)
	encoding, misencoded := errors.AsType[*utf8text.EncodingError](err)
	switch {
	case errors.Is(err, utf8text.ErrTooLong):
		return nil, f.refuse(0, "a document is at most %d MiB, with the files that it refers to", MaxBytes>>20)
	case misencoded:
		return nil, f.refuse(int32(encoding.Line), "this is not UTF-8 text; save the file as UTF-8, uncompressed")
	case err != nil:
		return nil, f.refuse(0, "%v", err)
	}
	return text, nil
}

// Target returns what the $ref of n points to.
func (d *Document) Target(n *Node) (*Node, error) {
	reference := n.Get("$ref")
	location, pointer, _ := strings.Cut(reference.Text(), "#")
	f := reference.file
	if location != "" {
		address, err := f.address.Parse(location)
		if err != nil {
			return nil, fmt.Errorf("%s: the reference %q is no address", reference.Place(), reference.Text())
		}
		name, inside := d.home.name(address)
		if !inside {
			return nil, f.refuse(reference.line, "the reference %q leads outside %s; copy what it names into the "+
				"document, or exclude the operation", reference.Text(), d.home)
		}
		if f = d.file(address, name); f.err != nil {
			return nil, fmt.Errorf("%s refers to %w", reference.Place(), f.err)
		}
	}
	if decoded, err := url.PathUnescape(pointer); err == nil {
		pointer = decoded
	}
	target := f.root.At(pointer)
	if target == nil || pointer != "" && pointer[0] != '/' {
		return nil, fmt.Errorf("%s: the reference %q points to nothing", reference.Place(), reference.Text())
	}
	return target, nil
}

// Resolve follows references until it reaches a value that is none.
func (d *Document) Resolve(n *Node) (_ *Node, err error) {
	for hops := 0; n.IsReference(); hops++ {
		if hops == maxHops {
			return nil, fmt.Errorf("%s: the references go round in a circle", n.Place())
		}
		if n, err = d.Target(n); err != nil {
			return nil, err
		}
	}
	return n, nil
}

// IsReference reports whether n has a $ref.
func (n *Node) IsReference() bool { return n.Get("$ref").Is(String) }

// refuse takes line 0 for the whole file.
func (f *file) refuse(line int32, format string, args ...any) error {
	place := f.name
	if line > 0 {
		place = fmt.Sprintf("%s:%d", f.name, line)
	}
	return &Refusal{place + ": " + fmt.Sprintf(format, args...)}
}

func (f *file) tooDeep(line int32) error {
	return f.refuse(line, "values are nested more than %d levels deep", maxDepth)
}
