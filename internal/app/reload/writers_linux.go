package reload

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

// openForWriting reports whether a process is known to have the file open for writing.
// Linux refuses a read lease on such a file. It tells only the file's owner, and root.
func openForWriting(path string) bool {
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	_, err = unix.FcntlInt(file.Fd(), unix.F_SETLEASE, unix.F_RDLCK)
	if err == nil {
		// Closing would not end the lease while a child that is being started shares the descriptor.
		_, _ = unix.FcntlInt(file.Fd(), unix.F_SETLEASE, unix.F_UNLCK)
		return false
	}
	return errors.Is(err, unix.EAGAIN) && isLocal(file)
}

// isLocal is false for NFS and SMB, which also refuse a lease on a file that nobody writes.
func isLocal(file *os.File) bool {
	var fs unix.Statfs_t
	if unix.Fstatfs(int(file.Fd()), &fs) != nil {
		return false
	}
	switch uint32(fs.Type) {
	case unix.NFS_SUPER_MAGIC, unix.CIFS_SUPER_MAGIC, unix.SMB2_SUPER_MAGIC:
		return false
	}
	return true
}
