package redact

import (
	"slices"
	"strings"
)

// A password may begin as code does. So a value is code only if all of it reads as code.

// valueEnd follows a whole value: the brackets around it, the next pair of a query, or another variable.
const valueEnd = `(?:[)}\],;]*(?:$|[\s"'\\])|[&;,]\w+=|[:/]\$[A-Z{])`

var (
	placeholder = pattern(`^(?i:(?:bearer|basic|token) +)?(?:` + strings.Join([]string{
		`\$\{ ?[A-Za-z_][\w.]* ?[}:\[(-]`,
		`\$?\{\{`,
		`\$\((?:[a-z/.<][\w/.-]* |< )`,
		`(?:\$\((?:[a-z/.<][a-z_/.-]*|[A-Z_]+)\)|<[\pL _-]+>|\$[A-Z_]+|%s|%\([a-z_]+\)s)` + valueEnd,
	}, "|") + `)`)

	call       = pattern(`^[A-Za-z_][\w.]*[(\[]`)
	identifier = pattern(`^[A-Za-z_][A-Za-z_.]*$`)
	// stringLiteral may be cut short by lookAhead.
	stringLiteral = pattern(`\\?"[^"\n]*"?|'[^'\n]*'?`)
	// callText is a call up to its first space, without its strings. It ends where code can end.
	callText = pattern(`^[\w.,()\[\]{}=:*+/&-]*(?:[()\[\]{},;:]|[)\]]\.\w+)$`)
	// openCallText is the start of a call whose arguments have a space in them.
	openCallText = pattern(`^[\w.()\[\]{}=*]*$`)
	// plainOpening is a call whose arguments are on the next lines. With none to judge by, its name must be plain.
	plainOpening = pattern(`^(?:(?:[a-z]+\d*|[A-Z][a-z]{2,})(?:[A-Z][a-z]{2,})*[_.]*[(\[{]*|_)+$`)
	nameOrNumber = pattern(`[A-Za-z\d]+`)
	// readable is a number, or a word or several in camel case, such as b64encode and getAPIKeyById.
	readable = pattern(`^(?:\d+[A-Za-z]?|(?:[a-z]+(?:\d+[a-z]*)?)?` +
		`(?:[A-Z]+[a-z]{2,}\d*|Id|By|To|Of|In|Or|As)*(?:[A-Z]{2,}\d*)?|[A-Z])$`)

	keywords = strings.Fields(`none null nil undefined true false str string bytes int bool any await new`)
	// variableEndings end the names of variables that hold a secret.
	variableEndings = slices.Concat(secretEndings, secretWords, []string{"pw", "pwd", "value"})
	// receivers are the usual names before the dot of an attribute.
	receivers = strings.Fields(`self this cls args opts options params props config conf cfg settings env os process
		request req response resp res result data form body payload user session ctx context var local`)
)

// isCode recognises an expression that stands for a value, and is not the value itself.
func (a assignment) isCode(value, after string) bool {
	operator := strings.TrimSpace(a.operator)
	// The operator may really be ==, or ::, or the arrow of a function.
	isDoubled := value[0] == a.operator[len(a.operator)-1] && strings.ContainsAny(value[:1], "=:")
	if isDoubled || operator == "=>" {
		operand := strings.TrimLeft(a.rest, "=:")
		word := strings.Trim(value, "=:)")
		isSpaced := operator != a.operator && !isDoubled
		return isSpaced || word == "" || isCall(operand) || (identifier().MatchString(word) && isReadable(word))
	}
	isStatement := operator != ":" && operator != a.operator
	if call().MatchString(a.rest) {
		// Summer(2024) is a password, and Optional[str] a type.
		isFunctionName := operator == ":" || value[0] < 'A' || value[0] > 'Z'
		return (isStatement || isFunctionName) && isCall(a.rest)
	}
	word := strings.TrimRight(value, "):")
	if slices.Contains(keywords, strings.ToLower(word)) || word == a.name[strings.LastIndex(a.name, ".")+1:] {
		return true
	}
	isArgument := strings.HasSuffix(value, ")") || strings.HasPrefix(after, ",")
	return (isStatement || isArgument) && isVariable(word)
}

// isVariable recognises db_password and args.pin, but not correct.horse.battery.
func isVariable(name string) bool {
	words := split(name)
	if !identifier().MatchString(name) || len(words) == 0 {
		return false
	}
	receiver, _, isAttribute := strings.Cut(name, ".")
	hasUsualReceiver := isAttribute && slices.Contains(receivers, receiver)
	return hasUsualReceiver || slices.Contains(variableEndings, words[len(words)-1])
}

// isCall reports whether text begins with a call or an index, such as make_token(user) or tokens[0].
func isCall(text string) bool {
	line, _, _ := strings.Cut(text, "\n")
	line = stringLiteral().ReplaceAllLiteralString(strings.TrimSpace(line), "")
	head, tail, _ := strings.Cut(line, " ")
	if !call().MatchString(head) || !isReadable(head) {
		return false
	}
	if tail == "" && strings.HasSuffix(head, "(") {
		return plainOpening().MatchString(head) || strings.Contains(head, ".")
	}
	closesLater := openCallText().MatchString(head) && strings.ContainsAny(tail, ")]")
	return closesLater || callText().MatchString(head)
}

// isReadable reports whether each name in code is one that a person would write.
func isReadable(code string) bool {
	for _, name := range nameOrNumber().FindAllString(code, -1) {
		if !readable().MatchString(name) {
			return false
		}
	}
	return true
}
