package confine

import (
	"fmt"
	"os"
	"path/filepath"
)

// systemFolders hold the system's programs and libraries.
var systemFolders = []string{"/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/nix/store"}

// systemSettings are the parts of /etc that programs need, as globs. The rest holds password hashes, private
// keys and the environments of services, all of which root could read.
var systemSettings = []string{
	"ld.so.*", "ld-musl-*", "alternatives", "os-release", "lsb-release", "debian_version",
	"passwd", "group", "nsswitch.conf", "localtime", "timezone", "locale.alias", "locale.conf",
	"hosts", "hostname", "host.conf", "resolv.conf", "gai.conf", "services", "protocols",
	"ssl/certs", "ssl/cert.pem", "ssl/openssl.cnf", "ca-certificates", "crypto-policies",
	"pki/ca-trust", "pki/tls/certs", "pki/tls/openssl.cnf", "pki/tls/openssl.d",
	"bash.bashrc", "inputrc", "terminfo", "mime.types", "magic", "fonts",
	"gitconfig", "gitattributes", "python3*", "perl", "java*",
}

// systemFacts tell a runtime how large the machine is. The rest of /proc shows other processes.
var systemFacts = []string{
	"/proc/cpuinfo", "/proc/meminfo", "/proc/stat", "/proc/loadavg", "/proc/uptime", "/proc/version",
	"/proc/filesystems", "/proc/sys/vm/overcommit_memory",
	"/sys/devices/system/cpu", "/sys/kernel/mm/transparent_hugepage",
}

var devices = []string{"/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom"}

// allowSystem adds what every program may reach.
func (s *Sandbox) allowSystem() error {
	for _, path := range systemFolders {
		folder := follow(path)
		if folder.err != nil || s.covers(folder.end) {
			continue
		}
		for _, file := range s.site.kept {
			if file.secret == Secret && folder.isAmong(file.ancestry) {
				return fmt.Errorf("every sandbox may read %s, which holds %s (%s); move that",
					path, file.what, file.path)
			}
		}
		s.rules = append(s.rules, rule{path: folder.end, access: readAccess, optional: true})
	}
	for _, pattern := range systemSettings {
		paths, _ := filepath.Glob("/etc/" + pattern) // The patterns are well formed.
		for _, path := range paths {
			s.allowIfSafe(path)
		}
	}
	for _, path := range systemFacts {
		s.allowIfSafe(path)
	}
	for _, path := range devices {
		s.rules = append(s.rules, rule{path: path, access: deviceAccess, optional: true})
	}
	return nil
}

// ownPaths returns this process's binary, and the name by which it was started, which may be a link.
func ownPaths() (paths []string) {
	if path, err := os.Executable(); err == nil {
		paths = append(paths, path)
	}
	if len(os.Args) > 0 && filepath.IsAbs(os.Args[0]) {
		paths = append(paths, os.Args[0])
	}
	return paths
}
