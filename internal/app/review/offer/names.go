package offer

import (
	"regexp"
	"slices"
	"strings"

	"github.com/mcptools/mcp-tools/schema"
)

// This file tells the part of a tool or an argument from its name.

// A vocabulary is a set of words in lower case.
type vocabulary []string

func wordsOf(text string) vocabulary { return strings.Fields(text) }

var (
	// Of tools.
	runningWords = wordsOf("sh bash zsh shell powershell terminal cmd command exec execute run spawn eval " +
		"script python sql query")
	webWords     = wordsOf("http https url api fetch request")
	writingWords = wordsOf("write edit create append insert replace save update")
	fileWords    = wordsOf("file files directory folder")

	// Of arguments.
	codeNames    = wordsOf("command commands cmd script code argv args sql query")
	webNames     = wordsOf("url method")
	pathWords    = wordsOf("path paths filepath file files filename filenames")
	folderWords  = wordsOf("dir directory folder")
	endNames     = wordsOf("source src destination dest dst")
	contentWords = wordsOf("content contents text string str edits line lines title")
	amountWords  = wordsOf("amount total cost cents quantity qty")
	// Less of these is not safer.
	notAmountWords = wordsOf("min minimum id")
	// These say what an amount is for. Who gets it, and in which currency, is never left open.
	purposeWords   = wordsOf("order invoice ticket booking reason note memo comment description")
	referenceWords = wordsOf("id number ref reference")
)

var wordInName = regexp.MustCompile(`[A-Z]?[a-z]+|[A-Z]+`)

// split returns the words of a name in snake_case, camelCase or the like.
func split(name string) []string {
	words := wordInName.FindAllString(name, -1)
	for i, word := range words {
		words[i] = strings.ToLower(word)
	}
	return words
}

func (v vocabulary) has(word string) bool { return slices.Contains(v, strings.ToLower(word)) }

func (v vocabulary) occursIn(name string) bool { return slices.ContainsFunc(split(name), v.has) }

func (v vocabulary) ends(name string) bool {
	words := split(name)
	return len(words) > 0 && v.has(words[len(words)-1])
}

// runsCode is true for a shell and its like, in whose arguments any difference may be another program.
func (s subject) runsCode() bool {
	return runningWords.occursIn(s.tool) || slices.ContainsFunc(s.shape.Names(), codeNames.has)
}

// callsTheWeb is true where a path is a URL's, which has other ways to spell "..".
func (s subject) callsTheWeb() bool {
	return webWords.occursIn(s.tool) || slices.ContainsFunc(s.shape.Names(), webNames.has)
}

func (s subject) isPath(name string) bool {
	return pathWords.ends(name) || folderWords.ends(name) || endNames.has(name) && fileWords.occursIn(s.tool)
}

// isContent is true for what a tool writes into a file: text, rows of text, or a list of edits that are only text.
func isContent(parent schema.Shape, name string) bool {
	shape, _ := parent.Property(name)
	return contentWords.ends(name) && holdsOnlyText(shape, listsInContent)
}

// listsInContent is how deep lists may nest: rows, and their cells. It also ends a schema that refers to itself.
const listsInContent = 2

func holdsOnlyText(shape schema.Shape, lists int) bool {
	item, isList := shape.Items()
	if lists == 0 || !isList || !hasOnlyTypes(shape, "string", "array", "null") {
		return isScalar(shape)
	}
	isText := func(key string) bool {
		part, _ := item.Property(key)
		return contentWords.ends(key) && isScalar(part)
	}
	isEdit := hasOnlyTypes(item, "object") && len(item.Names()) > 0 && all(item.Names(), isText)
	return isEdit || holdsOnlyText(item, lists-1)
}

func isDryRun(name string) bool { return slices.Equal(split(name), []string{"dry", "run"}) }

func isAmount(name string) bool { return amountWords.occursIn(name) && !notAmountWords.occursIn(name) }

// isPurpose takes "order" and "order_id", but neither "order_account" nor "refund_to_order".
func (s subject) isPurpose(name string) bool {
	words := split(name)
	shape, _ := s.shape.Property(name)
	return len(words) > 0 && purposeWords.has(words[0]) && all(words[1:], referenceWords.has) && isScalar(shape)
}

func isScalar(shape schema.Shape) bool { return hasOnlyTypes(shape, "string", "integer", "null") }

func hasOnlyTypes(shape schema.Shape, types ...string) bool {
	return shape.Types() != nil && all(shape.Types(), func(t string) bool { return slices.Contains(types, t) })
}
