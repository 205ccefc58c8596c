package proc

import (
	"errors"
	"io"
	"os"
	"os/exec"
	"sync"
	"time"
)

// drainTime bounds the wait for a pipe that is held by a process outside the group.
const drainTime = time.Second

// pipes copies a child's streams. Left to package exec, the copying would keep
// Wait from returning while a grandchild holds a pipe, and the group can only
// be killed once Wait has returned.
type pipes struct {
	ours, theirs []*os.File
	copying      sync.WaitGroup
}

func (s *pipes) connect(cmd *exec.Cmd, p Program) error {
	var errs [3]error
	cmd.Stdin, errs[0] = s.input(p.Stdin)
	cmd.Stdout, errs[1] = s.output(p.Stdout)
	cmd.Stderr, errs[2] = s.output(p.Stderr)
	return errors.Join(errs[:]...)
}

func (s *pipes) input(from io.Reader) (io.Reader, error) {
	if _, isFile := from.(*os.File); isFile || from == nil {
		return from, nil
	}
	r, w, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	s.copy(w, from, w, r)
	return r, nil
}

func (s *pipes) output(to io.Writer) (io.Writer, error) {
	if _, isFile := to.(*os.File); isFile || to == nil {
		return to, nil
	}
	r, w, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	s.copy(to, r, r, w)
	return w, nil
}

func (s *pipes) copy(to io.Writer, from io.Reader, ours, theirs *os.File) {
	s.ours, s.theirs = append(s.ours, ours), append(s.theirs, theirs)
	s.copying.Go(func() {
		defer ours.Close()
		_, _ = io.Copy(to, from) // A child is free to leave its input unread.
	})
}

func (s *pipes) closeChildEnds() { closeAll(s.theirs) }

func (s *pipes) drain() {
	giveUp := time.AfterFunc(drainTime, func() { closeAll(s.ours) })
	defer giveUp.Stop()
	s.copying.Wait()
}

func closeAll(files []*os.File) {
	for _, f := range files {
		_ = f.Close()
	}
}
