// Command mcptools serves add(a, b) with this project's public packages: validated,
// guarded and limited, and with the process settings of `mcp-tools serve`.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"log"
	"math"
	"net/http"
	"os"
	"os/signal"
	"runtime/pprof"
	"strconv"
	"syscall"

	"github.com/mcptools/mcp-tools/executor"
	"github.com/mcptools/mcp-tools/registry"
	"github.com/mcptools/mcp-tools/server"
	"github.com/mcptools/mcp-tools/store/sqlstore"
)

var (
	addr     = flag.String("http", "", "listen on this `address` in place of stdio")
	location = flag.String("store", "", "keep the call log and the run limit in this SQLite `file`")
	profile  = flag.String("cpuprofile", "", "write a CPU profile to this `file`")
)

type operands struct {
	A float64 `json:"a"`
	B float64 `json:"b"`
}

func add(_ context.Context, in operands) (string, error) {
	return strconv.FormatFloat(in.A+in.B, 'f', -1, 64), nil
}

func refuseHuge(_ context.Context, call registry.Call) error {
	for _, value := range call.Arguments.Values {
		number, _ := value.(json.Number)
		if n, err := number.Float64(); err != nil || math.Abs(n) > 1e100 {
			return executor.Block("Numbers over 1e100 are not added.")
		}
	}
	return nil
}

func main() {
	flag.Parse()
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

func run() error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	if *profile != "" {
		file, err := os.Create(*profile)
		if err != nil {
			return err
		}
		defer file.Close()
		if err := pprof.StartCPUProfile(file); err != nil {
			return err
		}
		defer pprof.StopCPUProfile()
	}

	reg := registry.New()
	if err := registry.AddFunc(reg, registry.Spec{Name: "add", Description: "Add two numbers."}, add); err != nil {
		return err
	}
	opts := executor.Options{
		Guards: []executor.Guard{{Arguments: refuseHuge}},
		Limits: []executor.Limit{{MaxCalls: math.MaxInt32}},
	}
	if *location != "" {
		var err error
		if opts.Store, err = sqlstore.Open(ctx, *location); err != nil {
			return err
		}
		defer opts.Store.Close()
	}
	exec, err := executor.New(reg, opts)
	if err != nil {
		return err
	}
	err = serve(ctx, server.New(exec, server.Options{}))
	return errors.Join(err, exec.Close(context.Background()))
}

func serve(ctx context.Context, srv *server.Server) error {
	if *addr == "" {
		return srv.ServeStdio(ctx, server.TuneForStdio(), os.Stdout, server.StdioOptions{})
	}
	server.TuneForHTTP()
	http.Handle("/mcp", srv.Handler(server.HTTPOptions{}))
	failed := make(chan error, 1)
	go func() { failed <- http.ListenAndServe(*addr, nil) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
		return nil
	}
}
