package document

import (
	"errors"
	"io"
	"net/url"
	"os"
	"path/filepath"
	"strings"
)

const fileScheme = "file"

// ReadFile reads the document at path. Its references may lead to files in the same folder, or below it.
func ReadFile(path string) (*Document, error) {
	absolute, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	f := folder{dir: filepath.Dir(absolute), first: filepath.Base(absolute)}
	// The address is below a made-up folder, so that a reference with too many .. is seen to leave it.
	return load(f, &url.URL{Scheme: fileScheme, Path: insideFolder + f.first})
}

// LocalFiles returns the files that have been read from the document's folder, in no order.
func (d *Document) LocalFiles() (paths []string) {
	if home, isLocal := d.home.(folder); isLocal {
		for _, f := range d.files {
			paths = append(paths, filepath.Join(home.dir, f.name))
		}
	}
	return paths
}

const insideFolder = "/\x00/"

type folder struct{ dir, first string }

func (folder) String() string { return "the document's folder" }

func (folder) name(address *url.URL) (string, bool) {
	name, below := strings.CutPrefix(address.Path, insideFolder)
	return name, below && address.Scheme == fileScheme && address.Host == "" && filepath.IsLocal(name)
}

func (f folder) open(address *url.URL) (io.ReadCloser, *url.URL, error) {
	name, _ := f.name(address)
	// The user chose the first file, which may be a link to anywhere. The document chose the others.
	stat, open := os.Stat, os.Open
	if name == f.first {
		name = filepath.Join(f.dir, name)
	} else {
		root, err := os.OpenRoot(f.dir)
		if err != nil {
			return nil, nil, err
		}
		defer root.Close()
		stat, open = root.Stat, root.Open
	}
	info, err := stat(name)
	if err != nil {
		return nil, nil, err
	}
	if !info.Mode().IsRegular() { // Opening a pipe would wait for ever.
		return nil, nil, errors.New("this is not a file")
	}
	content, err := open(name)
	return content, address, err
}
