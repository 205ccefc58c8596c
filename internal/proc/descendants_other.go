//go:build !linux

package proc

// killDescendants does nothing, because only Linux has the /proc in which to find them.
func killDescendants(child) {}
