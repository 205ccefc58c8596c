package proc

import (
	"bytes"
	"fmt"
	"os"
	"os/signal"
	"regexp"
	"strings"

	"golang.org/x/sys/unix"
)

// HideSecrets keeps this process's children from reading its secrets in /proc. It changes the whole process,
// so only a main function may call it, and before anything else.
//
// The process becomes undumpable, which closes its environment, memory and open files to its own user. That
// does not stop root, and anybody may read a command line, so the secrets in what the kernel shows are also
// erased. [os.Args] and [os.Environ] keep their values.
func HideSecrets() error {
	// This comes first, because an undumpable process cannot open its own memory. It fails where /proc is
	// missing or the process is undumpable already, and little is shown there.
	_ = eraseShownSecrets()
	if err := unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0); err != nil {
		return fmt.Errorf("make the process undumpable: %w", err)
	}
	return nil
}

// databaseURL matches, up to the end of an argument, a URL that may hold a password in several places.
var databaseURL = regexp.MustCompile(`postgres(?:ql)?://([^\x00]*)`)

func eraseShownSecrets() error {
	self, err := readStat("self")
	if err != nil {
		return err
	}
	memory, err := os.OpenFile("/proc/self/mem", os.O_RDWR, 0)
	if err != nil {
		return err
	}
	defer memory.Close()

	// The runtime has copied the environment, but its arguments, and a C library's environment, are the original.
	for i, argument := range os.Args {
		os.Args[i] = strings.Clone(argument)
	}
	for _, entry := range os.Environ() {
		name, value, _ := strings.Cut(entry, "=")
		_ = os.Setenv(name, value) // It refuses only an entry that no program can look up.
	}
	blank := make([]byte, self.environment.end-self.environment.start)
	if _, err := memory.WriteAt(blank, self.environment.start); err != nil {
		return err
	}

	commandLine := make([]byte, self.arguments.end-self.arguments.start)
	if _, err := memory.ReadAt(commandLine, self.arguments.start); err != nil {
		return err
	}
	for _, match := range databaseURL.FindAllSubmatchIndex(commandLine, -1) {
		start, end := match[2], match[3]
		copy(commandLine[start:end], bytes.Repeat([]byte("*"), end-start))
	}
	_, err = memory.WriteAt(commandLine, self.arguments.start)
	return err
}

// InheritsOrphans reports whether this is the first process of a container, which becomes the parent of every
// process there whose own parent ends.
func InheritsOrphans() bool { return os.Getpid() == 1 }

// ReapOrphans waits for orphans, which would otherwise stay as zombies, and never returns. It must run on the
// main thread, to which the kernel gives them. It waits for no other thread's children, so package exec still
// gets the exit status of each program that it starts.
func ReapOrphans() {
	ended := make(chan os.Signal, 1)
	signal.Notify(ended, unix.SIGCHLD)
	for {
		pid, _ := unix.Wait4(-1, nil, unix.WNOHANG|unix.WNOTHREAD, nil)
		if pid <= 0 {
			<-ended
		}
	}
}
