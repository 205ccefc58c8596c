//go:build !unix

package sqlstore

import "io/fs"

// hardLinks assumes one name, since package os does not report the number here.
func hardLinks(fs.FileInfo) int { return 1 }
