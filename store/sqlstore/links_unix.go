//go:build unix

package sqlstore

import (
	"io/fs"
	"syscall"
)

// hardLinks returns how many names a file has.
func hardLinks(info fs.FileInfo) int { return int(info.Sys().(*syscall.Stat_t).Nlink) }
