package confine

import (
	"bufio"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/mcptools/mcp-tools/internal/proc"
)

var interpreter = regexp.MustCompile(
	`^((ba|da|z|k|a|fi|tc|c)?sh|pwsh|(python|pypy|perl|ruby|php|lua)[\d.]*|node(js)?|deno|bun|Rscript)$`)

// IsInterpreter reports whether a program is a shell, or the interpreter of a well-known language.
func IsInterpreter(program string) bool { return interpreter.MatchString(filepath.Base(program)) }

// Script returns the file that p's interpreter is given to run, or "".
func Script(p proc.Program) string {
	if !IsInterpreter(p.Argv[0]) {
		return ""
	}
	for _, argument := range p.Argv[1:] {
		if slices.Contains([]string{"-c", "-m"}, argument) {
			return ""
		}
		if strings.HasPrefix(argument, "-") {
			continue
		}
		if isFile(p.Abs(argument)) {
			return p.Abs(argument)
		}
		return ""
	}
	return ""
}

// ProgramFiles returns the files that decide what p does: its program, the interpreter that the program's
// first line names, and the script that it is given.
func ProgramFiles(p proc.Program) (files []string) {
	return programFiles(p, func(string) bool { return true })
}

// programFiles looks into no file that trusted refuses.
func programFiles(p proc.Program, trusted func(path string) bool) (files []string) {
	if len(p.Argv) == 0 {
		return nil
	}
	program, err := proc.LookPath(p)
	if err != nil && filepath.Base(p.Argv[0]) == p.Argv[0] {
		return nil
	}
	if err != nil {
		program = p.Abs(p.Argv[0]) // It may be there by the time of a call.
	}
	files = append(files, program)
	if script := Script(p); script != "" {
		files = append(files, script)
	}
	if !trusted(program) {
		return files
	}
	if p.Argv = interpreterLine(program); len(p.Argv) > 0 {
		if path, err := proc.LookPath(p); err == nil {
			files = append(files, path)
		}
	}
	return files
}

// interpreterLine returns the command on a script's #! line, without any env before it.
func interpreterLine(script string) []string {
	const longestLine = 256 // Linux reads no more.
	if !isFile(script) {
		return nil
	}
	file, err := os.Open(script)
	if err != nil {
		return nil
	}
	defer file.Close()
	line, _ := bufio.NewReader(io.LimitReader(file, longestLine)).ReadString('\n')
	line, isScript := strings.CutPrefix(line, "#!")
	words := strings.Fields(line)
	if !isScript || len(words) == 0 {
		return nil
	}
	if filepath.Base(words[0]) != "env" {
		return words
	}
	return slices.DeleteFunc(words[1:], func(word string) bool {
		return strings.HasPrefix(word, "-") || strings.Contains(word, "=")
	})
}

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}
