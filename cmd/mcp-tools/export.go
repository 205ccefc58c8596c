package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/mcptools/mcp-tools/registry"
	"github.com/mcptools/mcp-tools/schema/openai"
)

func (a *app) exportCommand() *cobra.Command {
	var (
		format string
		strict bool
		names  []string
	)
	cmd := &cobra.Command{
		Use:   "export",
		Short: "Print the tools as OpenAI function definitions",
		Long: `Print the tools as a JSON array of OpenAI function definitions. A tool is strict
wherever that loses nothing; why one is not goes to stderr.`,
		Example: `  mcp-tools export > tools.json
  mcp-tools export --demo --format responses --tool send_invoice`,
		Args: onlyFlags,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if _, err := openai.Marshal(nil, openai.Format(format)); err != nil {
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
			functions := exportAll(tools, strict)
			for _, f := range functions {
				for _, reason := range f.NotStrict {
					fmt.Fprintf(cmd.ErrOrStderr(), "%s is not strict: %s\n", f.Name, reason)
				}
			}
			printWarnings(cmd.ErrOrStderr(), slices.Concat(set.Warnings, openai.Warnings(functions)))
			data, err := openai.Marshal(functions, openai.Format(format))
			if err != nil {
				return err
			}
			return printJSON(cmd, data)
		},
	}
	cmd.Flags().StringVar(&format, "format", string(openai.Chat), "chat (Chat Completions) or responses")
	cmd.Flags().BoolVar(&strict, "strict", true, "use strict mode where it loses nothing")
	cmd.Flags().StringArrayVar(&names, "tool", nil, "export only the tool with this `name` (repeatable)")
	choices(cmd, "format", string(openai.Chat), string(openai.Responses))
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
	return slices.DeleteFunc(tools, func(t *registry.Tool) bool { return len(names) > 0 && !slices.Contains(names, t.Name) }), nil
}

func exportAll(tools []*registry.Tool, strict bool) []openai.Function {
	functions := make([]openai.Function, len(tools))
	for i, t := range tools {
		functions[i] = openai.Export(t.Name, t.Description, t.Input, strict)
	}
	return functions
}

func printJSON(cmd *cobra.Command, data []byte) error {
	var indented bytes.Buffer
	if err := json.Indent(&indented, bytes.TrimSpace(data), "", "  "); err != nil {
		return err
	}
	_, err := fmt.Fprintln(cmd.OutOrStdout(), indented.String())
	return err
}
