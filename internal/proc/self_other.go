//go:build !linux

package proc

// HideSecrets does nothing, because only Linux shows a process's secrets as files.
func HideSecrets() error { return nil }

// InheritsOrphans is false, because this program is a container's first process only on Linux.
func InheritsOrphans() bool { return false }

// ReapOrphans never returns, and has nothing to do.
func ReapOrphans() { select {} }
