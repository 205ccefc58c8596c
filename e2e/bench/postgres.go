package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"net"
	"os"
	"os/exec"
	"path/filepath"
)

// startPostgres runs a private server on loopback. Unlike that of the tests, it
// waits for the disk as a real one does.
func startPostgres(ctx context.Context) (url string, stop func(), err error) {
	control, err := exec.LookPath("pg_ctl")
	if err != nil { // Debian keeps it off the PATH.
		debian, _ := filepath.Glob("/usr/lib/postgresql/*/bin/pg_ctl")
		if len(debian) == 0 {
			return "", nil, errors.New("pg_ctl is not on the PATH; " +
				"install PostgreSQL, or leave this part out with -parts")
		}
		control = debian[0]
	}
	addr, err := freeAddress()
	if err != nil {
		return "", nil, err
	}
	// Not in the scratch folder, which the server's user may be unable to enter.
	dir, err := os.MkdirTemp("", "bench-postgres")
	if err != nil {
		return "", nil, err
	}
	run := func(ctx context.Context, args ...string) error {
		argv := append([]string{control, "--pgdata", filepath.Join(dir, "data")}, args...)
		if os.Geteuid() == 0 { // PostgreSQL refuses to run as root.
			argv = append([]string{"setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"}, argv...)
		}
		_, err := command(ctx, dir, argv...)
		return err
	}
	stop = func() {
		stopErr := run(context.WithoutCancel(ctx), "stop", "--mode=immediate")
		if err := errors.Join(stopErr, os.RemoveAll(dir)); err != nil {
			log.Print("stop PostgreSQL: ", err)
		}
	}
	host, port, _ := net.SplitHostPort(addr)
	if err = os.Chmod(dir, 0o777); err == nil {
		err = run(ctx, "init", "-o", "--auth=trust --username=postgres --no-sync --encoding=UTF8 --locale=C")
	}
	if err == nil {
		options := fmt.Sprintf("-h %s -p %s -k %s", host, port, dir)
		err = run(ctx, "start", "--wait", "--log", filepath.Join(dir, "log"), "-o", options)
	}
	if err != nil {
		stop()
		return "", nil, err
	}
	return "postgres://postgres@" + addr + "/postgres?sslmode=disable", stop, nil
}
