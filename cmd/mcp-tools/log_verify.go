package main

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/mcptools/mcp-tools/internal/app/review/console"
	"github.com/mcptools/mcp-tools/store"
)

func (a *app) checkpointCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "checkpoint",
		Short: "Print the log's count and hash, to keep elsewhere",
		Long: `Print one line that stands for the whole log as it is now. Keep it where the
store's writers cannot change it, and give it to log verify later.`,
		Example: `  mcp-tools log checkpoint >> /mnt/audit/checkpoints.txt`,
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := a.requireStore(cmd); err != nil {
				return err
			}
			return a.withConsole(cmd, func(ctx context.Context, c *console.Console) error {
				checkpoint, err := c.Source.Checkpoint(ctx)
				if err != nil {
					return err
				}
				_, err = fmt.Fprintln(c.Out, checkpoint)
				return err
			})
		},
	}
}

func (a *app) verifyCommand() *cobra.Command {
	var files []string
	cmd := &cobra.Command{
		Use:   "verify",
		Short: "Check that no entry was changed, removed or added",
		Long: `Check the log's hash chain. Exit with 1, and name the first entry, if one was
changed, removed or added. Only a checkpoint that was kept elsewhere also reveals
a chain that was cut short or computed anew.`,
		Example: `  mcp-tools log verify --checkpoint /mnt/audit/checkpoints.txt
  grep 'log checkpoint' server.log | mcp-tools log verify --checkpoint -`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if cmd.Flags().Changed("server") {
				return usageError(errors.New("verify reads the stored rows itself, and takes no server's word; " +
					"give --store, for which the right to read is enough"))
			}
			var checkpoints []store.Checkpoint
			for _, file := range files {
				inFile, err := readCheckpoints(cmd, file)
				if err != nil {
					return usageError(fmt.Errorf("--checkpoint %q: %w", file, err))
				}
				checkpoints = append(checkpoints, inFile...)
			}
			return a.verify(cmd, checkpoints)
		},
	}
	cmd.Flags().StringArrayVar(&files, "checkpoint", nil,
		"compare with the checkpoints in this `file`, one a line; - is stdin (repeatable)")
	return cmd
}

func readCheckpoints(cmd *cobra.Command, path string) ([]store.Checkpoint, error) {
	if path == "-" {
		return console.ReadCheckpoints(cmd.InOrStdin())
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return console.ReadCheckpoints(file)
}

func (a *app) verify(cmd *cobra.Command, checkpoints []store.Checkpoint) error {
	if err := a.requireStore(cmd); err != nil {
		return err
	}
	st, err := a.openStore(cmd.Context())
	if err != nil {
		return err
	}
	defer st.Close()
	progress := newProgress("Verifying the log")
	verified, err := st.VerifyLog(cmd.Context(), store.VerifyOptions{Checkpoints: checkpoints, Progress: progress.show})
	progress.clear()
	if _, isBroken := errors.AsType[*store.ChainError](err); isBroken {
		return fmt.Errorf("the log is not as it was written: %w", err)
	}
	if err != nil {
		return fmt.Errorf("the log could not be verified: %w", err)
	}
	_, err = fmt.Fprint(cmd.OutOrStdout(), console.DescribeVerified(verified))
	return err
}
