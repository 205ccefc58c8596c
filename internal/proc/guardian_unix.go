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

// guardianScript kills the groups on the last whole line of its input, once
// that ends. It needs nothing but the shell's builtins.
const guardianScript = `trap '' HUP INT TERM
while read -r line; do groups=$line; done
for group in $groups; do kill -s KILL -- "-$group"; done`

// A guardian kills the children's groups when this process dies without doing
// so. It is a shell that reads a pipe, which the kernel closes however we end.
//
// A copy of this program would need no shell, but would run the initialisers of
// whatever program links this package. An image without a shell goes without a
// guardian; there the end of the container's first process ends all the others.
type guardian struct {
	shell string

	mu     sync.Mutex
	groups []int
	cmd    *exec.Cmd
	pipe   *os.File
}

func (g *guardian) prepare() {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.cmd == nil {
		g.start()
	}
}

func (g *guardian) watch(group int) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.groups = append(g.groups, group)
	g.update()
}

func (g *guardian) forget(group int) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.groups = slices.DeleteFunc(g.groups, func(id int) bool { return id == group })
	g.update()
}

// update tells the guardian the groups, and replaces it if it does not listen.
func (g *guardian) update() {
	if g.cmd == nil || g.send() == nil {
		return
	}
	// Killed before its pipe closes, which would have it kill the groups.
	_ = g.cmd.Process.Kill()
	_ = g.cmd.Wait()
	_ = g.pipe.Close()
	g.cmd, g.pipe = nil, nil
	if g.start(); g.cmd != nil {
		_ = g.send() // The next update tries again.
	}
}

func (g *guardian) send() error {
	var line []byte
	for _, group := range g.groups {
		line = fmt.Append(line, group, " ")
	}
	_ = g.pipe.SetWriteDeadline(time.Now().Add(time.Second))
	_, err := g.pipe.Write(append(line, '\n'))
	return err
}

func (g *guardian) start() {
	r, w, err := os.Pipe()
	if err != nil {
		return
	}
	defer r.Close()
	cmd := exec.Command(g.shell, "-c", guardianScript, "mcp-tools-guardian")
	cmd.Stdin, cmd.Dir, cmd.Env = r, "/", []string{}
	// In a group of its own, it survives a signal sent to ours.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if cmd.Start() != nil {
		_ = w.Close()
		return
	}
	g.cmd, g.pipe = cmd, w
}
