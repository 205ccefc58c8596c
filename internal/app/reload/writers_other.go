//go:build !linux

package reload

// openForWriting is false where the system does not say.
func openForWriting(string) bool { return false }
