package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/mcptools/mcp-tools/internal/export"
	"github.com/mcptools/mcp-tools/registry"
)

func (a *app) exportCommand() *cobra.Command {
	var (
		formatName string
		strict     bool
		names      []string
	)
	cmd := &cobra.Command{
		Use:   "export",
		Short: "Print the tools as function definitions for a model's API",
		Long: `Print the tools as a JSON array of function definitions. For OpenAI, a tool is strict
wherever that loses nothing; why one is not goes to stderr.`,
		Example: `  mcp-tools export > tools.json
  mcp-tools export --demo --format responses --tool send_invoice`,
		Args: onlyFlags,
		RunE: func(cmd *cobra.Command, _ []string) error {
			format, err := export.Lookup(formatName)
			if err != nil {
				return usageError(err)
			}
			set, err := a.openTools(cmd.Context())
			if err != nil {
				return err
			}
			defer set.Close()
			tools, err := selectTools(a.onTarget(set), names)
			if err != nil {
				return err
			}
			output, err := format.Write(tools, strict)
			if err != nil {
				return err
			}
			for _, t := range tools {
				for _, reason := range output.NotStrict[t.Name] {
					fmt.Fprintf(cmd.ErrOrStderr(), "%s is not strict: %s\n", t.Name, reason)
				}
			}
			printWarnings(cmd.ErrOrStderr(), slices.Concat(set.Warnings, output.Warnings))
			return printJSON(cmd, output.JSON)
		},
	}
	var formats []string
	for _, format := range export.Formats {
		formats = append(formats, format.Name+" ("+format.Title+")")
	}
	cmd.Flags().StringVar(&formatName, "format", export.Formats[0].Name, strings.Join(formats, ", "))
	cmd.Flags().BoolVar(&strict, "strict", true, "use OpenAI's strict mode where it loses nothing")
	cmd.Flags().StringArrayVar(&names, "tool", nil, "export only the tool with this `name` (repeatable)")
	choices(cmd, "format", export.Names()...)
	_ = cmd.RegisterFlagCompletionFunc("tool", a.completeTools)
	return cmd
}

// selectTools keeps the named tools, or all if there are no names.
func selectTools(tools []*registry.Tool, names []string) ([]*registry.Tool, error) {
	for _, name := range names {
		if !slices.ContainsFunc(tools, func(t *registry.Tool) bool { return t.Name == name }) {
			return nil, unknownTool(name, tools)
		}
	}
	unwanted := func(t *registry.Tool) bool { return len(names) > 0 && !slices.Contains(names, t.Name) }
	return slices.DeleteFunc(tools, unwanted), nil
}

func printJSON(cmd *cobra.Command, data []byte) error {
	var indented bytes.Buffer
	if err := json.Indent(&indented, bytes.TrimSpace(data), "", "  "); err != nil {
		return err
	}
	_, err := fmt.Fprintln(cmd.OutOrStdout(), indented.String())
	return err
}
