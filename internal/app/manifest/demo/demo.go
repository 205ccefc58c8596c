// Package demo carries the billing manifest behind --demo.
package demo

import (
	"bytes"
	"embed"
	"errors"
	"fmt"
	"os"
	"path/filepath"
)

//go:embed tools.yaml billing.sql
var files embed.FS

// Install writes the demo's files into dir and returns the path of its
// manifest, which loads like any other. Several processes may do so at once.
func Install(dir string) (manifestPath string, err error) {
	// The manifest comes last, so that whoever finds it finds the rest.
	for _, name := range []string{"billing.sql", "tools.yaml"} {
		if err := install(dir, name); err != nil {
			return "", fmt.Errorf("install the demo: %w", err)
		}
	}
	return filepath.Join(dir, "tools.yaml"), nil
}

func install(dir, name string) error {
	want, err := files.ReadFile(name)
	if err != nil {
		return err
	}
	path := filepath.Join(dir, name)
	if have, err := os.ReadFile(path); err == nil && bytes.Equal(have, want) {
		return nil
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	temp, err := os.CreateTemp(dir, "."+name+"-*")
	if err != nil {
		return err
	}
	defer os.Remove(temp.Name())
	_, err = temp.Write(want)
	if err := errors.Join(err, temp.Close()); err != nil {
		return err
	}
	return os.Rename(temp.Name(), path)
}
