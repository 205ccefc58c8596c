package policy

import (
	"errors"
	"fmt"
	pathpkg "path"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"golang.org/x/text/unicode/norm"
)

const (
	underFunction = "under"
	// maxPathBytes is Linux's PATH_MAX. A program may cut a longer path.
	maxPathBytes = 4096
)

// under declares path.under(folder).
//
// Where the answer depends on what a condition cannot see, it is an error. False
// would be cautious only under a negation, but an error asks or blocks either way.
func under() cel.EnvOption {
	binding := func(file, folder ref.Val) ref.Val {
		inside, err := isUnder(string(file.(types.String)), string(folder.(types.String)))
		if err != nil {
			return types.NewErr("under: %v", err)
		}
		return types.Bool(inside)
	}
	operands := []*cel.Type{cel.StringType, cel.StringType}
	return cel.Function(underFunction,
		cel.MemberOverload("string_under_string", operands, cel.BoolType, cel.BinaryBinding(binding)))
}

func isUnder(fileText, folderText string) (bool, error) {
	file, err := cleanPath(fileText)
	if err != nil {
		return false, fmt.Errorf("the path %w", err)
	}
	folder, err := cleanPath(folderText)
	if err != nil {
		return false, fmt.Errorf("the folder %w", err)
	}
	switch {
	case file.absolute != folder.absolute:
		return false, errors.New("one path is absolute and the other is relative")
	case file.parents != folder.parents:
		return false, errors.New("a leading .. makes the paths start in different folders")
	case len(file.names) < len(folder.names):
		return false, nil
	}
	leading := file.names[:len(folder.names)]
	if slices.Equal(leading, folder.names) {
		return true, nil
	}
	if slices.EqualFunc(leading, folder.names, maySpellOneName) {
		return false, errors.New("the paths differ only in case or in Unicode form, which some systems ignore")
	}
	return false, nil
}

func maySpellOneName(a, b string) bool {
	return strings.EqualFold(norm.NFC.String(a), norm.NFC.String(b))
}

// cleanedPath is a path with no "." in it, and ".." only at its start.
type cleanedPath struct {
	absolute bool
	parents  int // how many times it starts with ".."
	names    []string
}

var driveOrScheme = regexp.MustCompile(`^[A-Za-z]:|^[A-Za-z][A-Za-z0-9+.-]*:/`)

// cleanPath refuses a path that programs read in different ways. Its errors never quote it.
func cleanPath(text string) (cleanedPath, error) {
	cleaned := pathpkg.Clean(text)
	switch {
	case text == "":
		return cleanedPath{}, errors.New("is empty")
	case len(text) > maxPathBytes:
		return cleanedPath{}, fmt.Errorf("is longer than %d bytes", maxPathBytes)
	case strings.Contains(text, `\`):
		return cleanedPath{}, errors.New("has a backslash, which some programs read as a slash")
	case strings.ContainsFunc(text, unicode.IsControl):
		return cleanedPath{}, errors.New("has a control character")
	case strings.TrimSpace(text) != text:
		return cleanedPath{}, errors.New("starts or ends with a space, which some programs remove")
	case text[0] == '~' || cleaned[0] == '~':
		return cleanedPath{}, errors.New("starts with ~, which some programs read as a home folder")
	case driveOrScheme.MatchString(text):
		return cleanedPath{}, errors.New("starts with a drive or a URL's scheme")
	}
	result := cleanedPath{absolute: pathpkg.IsAbs(cleaned)}
	for name := range strings.SplitSeq(cleaned, "/") {
		switch name {
		case "", ".":
		case "..":
			result.parents++
		default:
			result.names = append(result.names, name)
		}
	}
	return result, nil
}

// A prefixTest is a call of startsWith on an argument, with a literal.
type prefixTest struct {
	field  path
	prefix string
}

var pathLikeName = regexp.MustCompile(`(?i)path|file|dir|folder|source|dest|target`)

// isOnAPath leaves out URLs, and names with a slash such as a branch's.
func (t prefixTest) isOnAPath() bool {
	if !strings.Contains(t.prefix, "/") || strings.Contains(t.prefix, "://") {
		return false
	}
	startsLikeAPath := strings.HasPrefix(t.prefix, "/") || strings.HasPrefix(t.prefix, "./")
	return startsLikeAPath || pathLikeName.MatchString(string(t.field))
}

// Warnings returns one message for each part of the condition that is valid, but is likely a slip.
func (x *expression) Warnings() []string {
	var warnings []string
	for _, test := range x.uses.prefixTests {
		if test.isOnAPath() {
			const advice = `startsWith does not see a path leave its folder by ".."; write %s.under(%q)`
			warnings = append(warnings, fmt.Sprintf(advice, test.field, test.prefix))
		}
	}
	return warnings
}
