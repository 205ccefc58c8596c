package main

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/mcptools/mcp-tools/internal/export"
	"github.com/mcptools/mcp-tools/registry"
	"github.com/mcptools/mcp-tools/schema"
)

func (a *app) checkCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "check",
		Short: "Load the manifest, and show its tools and any warnings",
		Long: `Load the manifest, start its servers and prepare its SQL. Show each tool's
backend, whether it needs confirmation, and whether its export is strict.
If rules name reviewers or a quorum, show who must approve what.
If the manifest has a sandbox, show what each program may reach.
A mistake exits with 2; a warning does not.`,
		Example: "  mcp-tools check -f tools.yaml",
		Args:    onlyFlags,
		RunE: func(cmd *cobra.Command, _ []string) error {
			set, err := a.openTools(cmd.Context())
			if err != nil {
				return err
			}
			defer set.Close()
			tools := a.onTarget(set)
			exported, err := export.Formats[0].Write(tools, true)
			if err != nil {
				return err
			}
			provider, refusable := set.Manifest.Provider, exported.Warnings
			if format, err := export.Lookup(string(provider)); err == nil {
				forProvider, _ := format.Write(tools, false) // What OpenAI's format could write, this can.
				refusable = forProvider.Warnings
			}
			warnings := slices.Concat(set.Warnings, set.Probe(cmd.Context()), refusable,
				unlistableWarnings(tools, provider))

			table := tabwriter.NewWriter(cmd.OutOrStdout(), 0, 0, 2, ' ', 0)
			fmt.Fprintln(table, "TOOL\tBACKEND\tCONFIRM\tSTRICT")
			for _, t := range tools {
				confirm, strict := describeConfirm(set.Asks(t.Name)), "yes"
				if reasons := exported.NotStrict[t.Name]; len(reasons) > 0 {
					strict = "no: " + firstDetails(reasons, "; ")
				}
				fmt.Fprintf(table, "%s\t%s\t%s\t%s\n", t.Name, set.Backends[t.Name], confirm, strict)
			}
			if err := table.Flush(); err != nil {
				return err
			}
			if err := printReviewers(cmd.OutOrStdout(), set.Options); err != nil {
				return err
			}
			printSandboxes(cmd.OutOrStdout(), set)
			printWarnings(cmd.OutOrStdout(), warnings)
			return nil
		},
	}
}

// mostDetails is how many of a kind `check` spells out. An API's document may have hundreds.
const mostDetails = 5

func firstDetails(details []string, separator string) string {
	if len(details) <= mostDetails {
		return strings.Join(details, separator)
	}
	first := strings.Join(details[:mostDetails], separator)
	return fmt.Sprintf("%s%sand %d more", first, separator, len(details)-mostDetails)
}

// unlistableWarnings name each tool that stock CAMEL would harm.
func unlistableWarnings(tools []*registry.Tool, provider schema.Provider) (warnings []string) {
	const format = "stock CAMEL's MCPToolkit cannot carry %s whole (%s); use the Python bridge, mcp_tools_camel"
	var others []string
	for _, t := range tools {
		switch _, reasons := t.Input.ListedFor(provider); {
		case len(reasons) == 0:
		case len(warnings) < mostDetails:
			warnings = append(warnings, fmt.Sprintf(format, t.Name, firstDetails(reasons, "; ")))
		default:
			others = append(others, t.Name)
		}
	}
	if len(others) > 0 {
		warnings = append(warnings, fmt.Sprintf(format, "these other tools", strings.Join(others, ", ")))
	}
	return warnings
}

func describeConfirm(always bool, conditions []string) string {
	switch {
	case always:
		return "yes"
	case len(conditions) == 0:
		return "no"
	}
	return "if " + strings.Join(strings.Fields(strings.Join(conditions, " || ")), " ")
}

func printWarnings(w io.Writer, warnings []string) {
	for _, warning := range warnings {
		fmt.Fprintln(w, "warning:", warning)
	}
}
