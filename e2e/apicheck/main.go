// Apicheck fails if the public Go API of the working tree would break a program
// that was written against one of the commits in releases.txt. Run it as `make api`.
package main

import (
	"archive/zip"
	"bytes"
	_ "embed"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
)

//go:embed releases.txt
var releases string

func main() {
	if err := run("../..", releases); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

// run checks the module at the root of a repository against a list of its commits.
func run(root, releases string) error {
	current, err := loadAPI(root)
	if err != nil {
		return err
	}
	var problems []error
	for line := range strings.Lines(releases) {
		commit := strings.TrimSpace(line)
		if commit != "" && !strings.HasPrefix(commit, "#") {
			problems = append(problems, check(root, commit, current))
		}
	}
	return errors.Join(problems...)
}

func check(root, commit string, current api) error {
	folder, err := os.MkdirTemp("", "apicheck")
	if err != nil {
		return err
	}
	defer os.RemoveAll(folder)
	if err := export(root, commit, folder); err != nil {
		return err
	}
	released, err := loadAPI(folder)
	if err != nil {
		return fmt.Errorf("the release %.7s: %w", commit, err)
	}
	if breaks := incompatibilities(released, current); len(breaks) > 0 {
		return fmt.Errorf("these changes break the Go API of the release %.7s:\n  %s",
			commit, strings.Join(breaks, "\n  "))
	}
	fmt.Printf("The %d public Go packages of the release %.7s are intact.\n", len(released), commit)
	return nil
}

// export writes the files of a commit into folder.
func export(root, commit, folder string) error {
	git := exec.Command("git", "-C", root, "archive", "--format=zip", commit)
	git.Stderr = os.Stderr
	data, err := git.Output()
	if err != nil {
		return fmt.Errorf("cannot read the release %.7s from git's history (%w); "+
			"in a shallow clone, run `git fetch --unshallow` first", commit, err)
	}
	files, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		return err
	}
	return os.CopyFS(folder, files)
}
