package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/mcptools/mcp-tools/internal/app/manifest"
)

func (a *app) initCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "init [DIR]",
		Short:   "Write a working tools.yaml to start from",
		Long:    "Write a working, commented tools.yaml in DIR, or here. It never overwrites one.",
		Example: "  mcp-tools init my-tools && cd my-tools && mcp-tools check",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			path := a.file
			if len(args) == 1 {
				if ext := filepath.Ext(args[0]); ext == ".yaml" || ext == ".yml" || filepath.IsAbs(a.file) {
					return usageError(errors.New("name either a folder, as in `init my-tools`, " +
						"or a file, as in `init -f my-tools.yaml`"))
				}
				path = filepath.Join(args[0], a.file)
			}
			if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
				return err
			}
			f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
			if errors.Is(err, fs.ErrExist) {
				return usageError(fmt.Errorf("%s already exists, and is left as it is; name another folder", path))
			}
			if err != nil {
				return err
			}
			_, err = f.WriteString(manifest.Starter)
			if err := errors.Join(err, f.Close()); err != nil {
				return errors.Join(err, os.Remove(path))
			}
			fmt.Fprintf(cmd.OutOrStdout(),
				"Wrote %[1]s. Next:\n  mcp-tools check -f %[1]s\n  mcp-tools config -f %[1]s\n", path)
			return nil
		},
	}
}
