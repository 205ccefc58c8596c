package confine

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// maxLinks is how many symbolic links Linux follows in one path.
const maxLinks = 40

// A route is the way that the system takes to the end of a path. Whoever can write a folder on it can change
// where it ends. Folders are compared by identity, as Landlock does, so a second mount of one is the same.
type route struct {
	// path is as it was given, and end is the same without symbolic links.
	path, end string
	// err says why the end cannot be reached. The lists then stop at the last folder that can.
	err error
	// ancestry runs from the root to the end itself.
	ancestry []fs.FileInfo
	// passed also has the folders that the route left again.
	passed []fs.FileInfo
	// aboveLinks are the folders that hold one of the route's links, at any depth.
	aboveLinks []fs.FileInfo
}

// follow finds the route of an absolute path.
func follow(path string) route {
	const separator = string(filepath.Separator)
	r := route{path: path, end: separator}
	root, err := os.Lstat(separator)
	if err != nil {
		r.err = err
		return r
	}
	r.enter(root)
	names, links := strings.Split(path, separator), 0
	for len(names) > 0 {
		name := names[0]
		names = names[1:]
		next := filepath.Join(r.end, name)
		if next == r.end {
			continue
		}
		if name == ".." {
			r.end, r.ancestry = next, r.ancestry[:len(r.ancestry)-1]
			continue
		}
		info, target, err := readEntry(next)
		if links > maxLinks {
			err = errors.New("its symbolic links form a loop")
		}
		switch {
		case err != nil:
			r.end, r.err = filepath.Join(next, filepath.Join(names...)), err
			return r
		case target == "":
			r.end = next
			r.enter(info)
		default:
			links++
			r.aboveLinks = append(r.aboveLinks, r.ancestry...)
			names = append(strings.Split(target, separator), names...)
			if filepath.IsAbs(target) {
				r.end, r.ancestry = separator, r.ancestry[:1]
			}
		}
	}
	return r
}

// readEntry returns a target only for a symbolic link.
func readEntry(path string) (info fs.FileInfo, target string, err error) {
	info, err = os.Lstat(path)
	if err == nil && info.Mode()&fs.ModeSymlink != 0 {
		target, err = os.Readlink(path)
	}
	return info, target, err
}

func (r *route) enter(info fs.FileInfo) {
	r.ancestry = append(r.ancestry, info)
	r.passed = append(r.passed, info)
}

// file returns what is at the end of a route that has no error.
func (r route) file() fs.FileInfo { return r.ancestry[len(r.ancestry)-1] }

// isAmong reports whether the end of the route exists, and is one of files.
func (r route) isAmong(files []fs.FileInfo) bool {
	return r.err == nil && slices.ContainsFunc(files, func(f fs.FileInfo) bool { return os.SameFile(f, r.file()) })
}

// hardLinkTo returns a name beneath the end of r for the file at the end of other, or "".
func (r route) hardLinkTo(other route) (name string) {
	if other.err != nil || !other.file().Mode().IsRegular() || !mayLink(r.file(), other.file()) {
		return ""
	}
	// What we cannot list, a confined program cannot either.
	_ = filepath.WalkDir(r.end, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return nil
		}
		info, err := entry.Info()
		if err == nil && os.SameFile(info, other.file()) {
			name = path
			return fs.SkipAll
		}
		return nil
	})
	return name
}

// isWithin compares two clean paths as text.
func isWithin(path, folder string) bool {
	rest, ok := strings.CutPrefix(path, folder)
	return ok && (rest == "" || os.IsPathSeparator(rest[0]) || os.IsPathSeparator(folder[len(folder)-1]))
}
