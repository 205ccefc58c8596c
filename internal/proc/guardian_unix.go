//go:build unix

package proc

import (
	"fmt"
	"os"
	"os/exec"
	"slices"
	"sync"
	"syscall"
	"time"
)

// guardianScript kills the children on the last whole line of its input, once
// that ends. Each is written as pid:serial, and $1 is the markers' suffix. The
// groups need nothing but the shell's builtins; descendants outside them are
// found where there is grep, and a /proc of our own PID namespace.
const guardianScript = `trap '' HUP INT TERM
suffix=$1
set --
while read -r line; do children=$line; done
for child in $children; do
	kill -s KILL -- "-${child%:*}"
	set -- "$@" -e "` + markerVariable + `=${child#*:}.$suffix"
done
[ $# -gt 0 ] && [ /proc/self -ef /proc/$$ ] || exit
for search in 1 2 3; do
	for file in $(grep -lsF "$@" /proc/[0-9]*/environ); do
		pid=${file#/proc/}
		kill -s KILL "${pid%/environ}"
	done
done`

// A guardian kills the children's groups when this process dies without doing
// so. It is a shell that reads a socket, which the kernel closes however we end.
//
// A copy of this program would need no shell, but would run the initialisers of
// whatever program links this package. An image without a shell goes without a
// guardian; there the end of the container's first process ends all the others.
type guardian struct {
	shell string

	mu       sync.Mutex
	children []child
	cmd      *exec.Cmd
	input    *os.File
}

func (g *guardian) prepare() {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.cmd == nil {
		g.start()
	}
}

func (g *guardian) watch(c child) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.children = append(g.children, c)
	g.update()
}

func (g *guardian) forget(pid int) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.children = slices.DeleteFunc(g.children, func(c child) bool { return c.pid == pid })
	g.update()
}

// update tells the guardian the children, and replaces it if it does not listen.
func (g *guardian) update() {
	if g.cmd == nil || g.send() == nil {
		return
	}
	// Killed before its input closes, which would have it kill the groups.
	_ = g.cmd.Process.Kill()
	_ = g.cmd.Wait()
	_ = g.input.Close()
	g.cmd, g.input = nil, nil
	if g.start(); g.cmd != nil {
		_ = g.send() // The next update tries again.
	}
}

func (g *guardian) send() error {
	var line []byte
	for _, c := range g.children {
		line = fmt.Appendf(line, "%d:%d ", c.pid, c.serial)
	}
	_ = g.input.SetWriteDeadline(time.Now().Add(time.Second))
	_, err := g.input.Write(append(line, '\n'))
	return err
}

func (g *guardian) start() {
	r, w, err := socketPair()
	if err != nil {
		return
	}
	defer r.Close()
	cmd := exec.Command(g.shell, "-c", guardianScript, "mcp-tools-guardian", markerSuffix)
	cmd.Stdin, cmd.Dir, cmd.Env = r, "/", []string{}
	// In a group of its own, it survives a signal sent to ours.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if cmd.Start() != nil {
		_ = w.Close()
		return
	}
	g.cmd, g.input = cmd, w
}

// socketPair serves as a pipe that, unlike a real one, no tool can open through /proc.
func socketPair() (r, w *os.File, err error) {
	// The lock keeps a child that starts just now from inheriting the sockets.
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	sockets, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM, 0)
	if err != nil {
		return nil, nil, err
	}
	syscall.CloseOnExec(sockets[0])
	syscall.CloseOnExec(sockets[1])
	_ = syscall.SetNonblock(sockets[1], true) // For the write deadline. It cannot fail on a new socket.
	return os.NewFile(uintptr(sockets[0]), "guardian"), os.NewFile(uintptr(sockets[1]), "guardian"), nil
}
