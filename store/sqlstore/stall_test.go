package sqlstore

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net"
	"net/url"
	"testing"
	"time"

	"github.com/mcptools/mcp-tools/internal/calls/storage"
	"github.com/mcptools/mcp-tools/internal/testkit/pgtest"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func openDatabase(t *testing.T, location string) *database {
	t.Helper()
	db, err := open(t.Context(), location, Options{})
	must(t, err)
	t.Cleanup(func() { must(t, db.Close()) })
	return db
}

func putMeter(name string) func(storage.Tx) error {
	return func(tx storage.Tx) error {
		return tx.PutMeter(name, storage.Meter{KeepUntil: time.Now().Add(time.Hour)})
	}
}

// withhold returns the URL of a proxy to a database. Once a client sends the
// statement, nothing more of its connection reaches the server, not even its end.
func withhold(t *testing.T, statement, location string) string {
	address, err := url.Parse(location)
	must(t, err)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	t.Cleanup(func() { listener.Close() })
	target := address.Host
	relay := func(client net.Conn) {
		defer client.Close()
		server, err := net.Dial("tcp", target)
		if err != nil {
			return
		}
		defer server.Close()
		go func() { _, _ = io.Copy(client, server) }()
		buffer := make([]byte, 1<<16)
		for {
			n, err := client.Read(buffer)
			if err != nil {
				return
			}
			if bytes.HasSuffix(buffer[:n], []byte(statement+"\x00")) {
				<-t.Context().Done()
				return
			}
			_, _ = server.Write(buffer[:n])
		}
	}
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			go relay(client)
		}
	}()
	address.Host = listener.Addr().String()
	return address.String()
}

func TestAStalledCommitEndsAtTheDeadlineAndFreesItsRow(t *testing.T) {
	t.Parallel()
	server := pgtest.Start(t)
	direct := openDatabase(t, server.URL)
	stalled := openDatabase(t, withhold(t, "commit", server.URL))

	ctx, cancel := context.WithTimeout(t.Context(), time.Second)
	defer cancel()
	began := time.Now()
	err := stalled.Write(ctx, true, putMeter("row"))
	if !errors.Is(err, storage.ErrCommitUnknown) {
		t.Errorf("error = %v, want ErrCommitUnknown", err)
	}
	if time.Since(began) >= commitTimeout {
		t.Error("the commit outlasted its context")
	}

	ctx, cancel = context.WithTimeout(t.Context(), 12*time.Second)
	defer cancel()
	must(t, direct.Write(ctx, true, putMeter("row")))
	if connections := stalled.durable.Stats().InUse; connections != 0 {
		t.Errorf("the stalled commit holds %d connections", connections)
	}
}

func TestARefusedCommitIsNotInDoubt(t *testing.T) {
	t.Parallel()
	db := openDatabase(t, pgtest.Start(t).URL)
	err := db.write(t.Context(), true, func(tx *transaction) error {
		return tx.exec("CREATE TABLE twice (n INT UNIQUE INITIALLY DEFERRED); INSERT INTO twice VALUES (1), (1)")
	})
	if err == nil || errors.Is(err, storage.ErrCommitUnknown) {
		t.Errorf("error = %v, want a plain failure", err)
	}
}

func TestAStalledRollbackHoldsUpNoLaterWrite(t *testing.T) {
	t.Parallel()
	location := pgtest.Start(t).URL
	openDatabase(t, location)
	db := openDatabase(t, withhold(t, "rollback", location))
	refusal := errors.New("refused")
	if err := db.Write(t.Context(), true, func(storage.Tx) error { return refusal }); !errors.Is(err, refusal) {
		t.Fatalf("got %v", err)
	}
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	must(t, db.Write(ctx, true, putMeter("later")))
}
