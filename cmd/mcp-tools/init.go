package main

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/mcptools/mcp-tools/internal/app/manifest"
	"github.com/mcptools/mcp-tools/internal/app/scaffold"
)

func (a *app) initCommand() *cobra.Command {
	var from string
	cmd := &cobra.Command{
		Use:   "init [DIR]",
		Short: "Write a working tools.yaml to start from",
		Long: `Write a working, commented tools.yaml in DIR, or here. It never overwrites a file.

With --from, the manifest has the operations of an OpenAPI document, or the
servers of a client's configuration: that of Claude Desktop, Cursor, VS Code or
CAMEL. Tools that write ask first. Secrets become variables, and those that
were in the file go in tools.env beside the manifest.`,
		Example: `  mcp-tools init my-tools && cd my-tools && mcp-tools check
  mcp-tools init --from .vscode/mcp.json
  mcp-tools init --from http://localhost:8000/openapi.json`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			path := a.file
			if len(args) == 1 {
				if ext := filepath.Ext(args[0]); ext == ".yaml" || ext == ".yml" || filepath.IsAbs(a.file) {
					return usageError(errors.New("name either a folder, as in `init my-tools`, " +
						"or a file, as in `init -f my-tools.yaml`"))
				}
				path = filepath.Join(args[0], a.file)
			}
			draft := &scaffold.Draft{Manifest: []byte(manifest.Starter)}
			if cmd.Flags().Changed("from") {
				var err error
				if draft, err = scaffold.From(cmd.Context(), from, path); err != nil {
					return usageError(err)
				}
			}
			return saveDraft(cmd.OutOrStdout(), draft, path)
		},
	}
	cmd.Flags().StringVar(&from, "from", "", "a client's mcp.json, or the file or URL of an OpenAPI document")
	return cmd
}

// saveDraft writes the manifest and the values of its variables, or neither, and says what to do next.
func saveDraft(out io.Writer, draft *scaffold.Draft, path string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	if err := createFile(path, draft.Manifest, 0o644); err != nil {
		return err
	}
	var exports string
	var steps []string
	for _, v := range draft.Variables {
		if v.Value != "" {
			exports += "export " + v.Name + "='" + strings.ReplaceAll(v.Value, "'", `'\''`) + "'\n"
		} else if _, set := os.LookupEnv(v.Name); !set {
			steps = append(steps, "export "+v.Name+"=…")
		}
	}
	written := path
	if exports != "" {
		envPath := manifest.EnvFile(path)
		if err := createFile(envPath, []byte(exports), 0o600); err != nil {
			return errors.Join(err, os.Remove(path))
		}
		written += ", and its secrets to " + envPath + ", which must stay out of version control"
		if filepath.Base(envPath) == envPath {
			envPath = "./" + envPath // Or the shell would look on its PATH.
		}
		steps = append(steps, ". "+envPath)
	}
	printWarnings(out, draft.Notes)
	steps = append(steps, "mcp-tools check -f "+path, "mcp-tools config -f "+path)
	fmt.Fprintf(out, "Wrote %s. Next:\n  %s\n", written, strings.Join(steps, "\n  "))
	return nil
}

func createFile(path string, content []byte, mode fs.FileMode) error {
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if errors.Is(err, fs.ErrExist) {
		return usageError(fmt.Errorf("%s already exists, and is left as it is; name another folder", path))
	}
	if err != nil {
		return err
	}
	_, err = f.Write(content)
	if err := errors.Join(err, f.Close()); err != nil {
		return errors.Join(err, os.Remove(path))
	}
	return nil
}
