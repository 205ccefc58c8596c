package main

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/mcptools/mcp-tools/executor"
)

// printReviewers shows who must approve what. It prints nothing if any one reviewer may approve everything.
func printReviewers(w io.Writer, options executor.Options) error {
	var rows []string
	add := func(who executor.Approvers, when string, tools, except []string) {
		if len(who.Reviewers) == 0 && who.Quorum <= 1 {
			return
		}
		names := cmp.Or(strings.Join(who.Reviewers, ", "), "any reviewers")
		which := cmp.Or(firstDetails(tools, ", "), "*")
		if len(except) > 0 {
			which += " except " + firstDetails(except, ", ")
		}
		when = strings.Join(strings.Fields(when), " ")
		rows = append(rows, fmt.Sprintf("%d of %s\t%s\t%s", max(who.Quorum, 1), names, when, which))
	}
	for _, rule := range options.Confirms {
		add(rule.Approvers, rule.Name, rule.Tools, rule.Except)
	}
	for _, budget := range options.Budgets {
		if budget.Over != nil {
			add(*budget.Over, "over the budget for "+budget.Name, budget.Tools, budget.Except)
		}
	}
	if len(rows) == 0 {
		return nil
	}
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	for _, row := range slices.Insert(rows, 0, "", "APPROVED BY\tWHEN\tTOOLS") {
		fmt.Fprintln(table, row)
	}
	return table.Flush()
}
