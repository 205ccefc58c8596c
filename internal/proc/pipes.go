package proc

import (
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"sync"
	"time"
)

// drainTime bounds the wait for a pipe that is held by a process outside the group.
const drainTime = time.Second

// flushTime is how long the rest of a group may go on writing after the child has exited. A filter of the
// child's output, such as tee, needs a moment to pass on the last of it.
var flushTime = 250 * time.Millisecond

// maxPipeSize is as much as a program without privileges can make a pipe hold on Linux.
const maxPipeSize = 1 << 20

// pipes copies a child's streams. Left to package exec, the copying would keep
// Wait from returning while a grandchild holds a pipe, and the group can only
// be killed once Wait has returned.
type pipes struct {
	ours, theirs []*os.File
	copying      sync.WaitGroup
	// outputsEnded has a channel for each output, which is closed when its copying ends.
	outputsEnded []chan struct{}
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
	s.ours, s.theirs = append(s.ours, w), append(s.theirs, r)
	s.copying.Go(func() {
		defer w.Close()
		_, _ = io.Copy(w, from) // A child is free to leave its input unread.
	})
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
	ended := make(chan struct{})
	s.ours, s.theirs, s.outputsEnded = append(s.ours, r), append(s.theirs, w), append(s.outputsEnded, ended)
	s.copying.Go(func() {
		defer close(ended)
		defer r.Close()
		copyOutput(to, r)
	})
	return w, nil
}

// copyOutput copies until the pipe ends or its deadline passes. What is in the pipe by then is copied too,
// since it may be we who were slow.
func copyOutput(to io.Writer, pipe *os.File) {
	_, err := io.Copy(to, pipe)
	if !errors.Is(err, os.ErrDeadlineExceeded) {
		return
	}
	rest := make([]byte, maxPipeSize)
	_ = pipe.SetReadDeadline(time.Now().Add(100 * time.Millisecond))
	if n, _ := pipe.Read(rest); n > 0 {
		_, _ = to.Write(rest[:n])
	}
}

func (s *pipes) closeChildEnds() { closeAll(s.theirs) }

// awaitOutputs waits, for at most flushTime, until every process has closed the child's outputs.
func (s *pipes) awaitOutputs(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, flushTime)
	defer cancel()
	for _, ended := range s.outputsEnded {
		select {
		case <-ended:
		case <-ctx.Done():
		}
	}
}

func (s *pipes) drain() {
	giveUp := time.AfterFunc(drainTime, s.interrupt)
	defer giveUp.Stop()
	s.copying.Wait()
}

func (s *pipes) interrupt() {
	for _, pipe := range s.ours {
		if pipe.SetDeadline(time.Now()) != nil {
			_ = pipe.Close() // On Windows a pipe has no deadline.
		}
	}
}

func closeAll(files []*os.File) {
	for _, f := range files {
		_ = f.Close()
	}
}
