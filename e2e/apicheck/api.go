package main

import (
	"errors"
	"fmt"
	"go/types"
	"maps"
	"slices"
	"strings"

	"golang.org/x/exp/apidiff"
	"golang.org/x/tools/go/packages"
)

// An api is the public packages of a module, by import path.
type api map[string]*types.Package

func loadAPI(dir string) (api, error) {
	all, err := packages.Load(&packages.Config{Dir: dir, Mode: packages.NeedName}, "./...")
	if err != nil {
		return nil, err
	}
	var paths []string
	for _, pkg := range all {
		if pkg.Name != "main" && !inFolder(pkg.PkgPath, "internal") && !inFolder(pkg.PkgPath, "e2e") {
			paths = append(paths, pkg.PkgPath)
		}
	}
	if len(paths) == 0 {
		return nil, fmt.Errorf("there is no public package in %s", dir)
	}
	// With NeedDeps, a type is the same object in every package that mentions it.
	mode := packages.NeedName | packages.NeedTypes | packages.NeedImports | packages.NeedDeps
	loaded, err := packages.Load(&packages.Config{Dir: dir, Mode: mode}, paths...)
	if err != nil {
		return nil, err
	}
	if packages.PrintErrors(loaded) > 0 {
		return nil, errors.New("the public packages do not compile")
	}
	public := api{}
	for _, pkg := range loaded {
		adoptAliasedTypes(pkg.Types)
		public[pkg.PkgPath] = pkg.Types
	}
	return public, nil
}

func inFolder(path, folder string) bool { return slices.Contains(strings.Split(path, "/"), folder) }

// adoptAliasedTypes makes each internal type that pkg exports through an alias a
// type of pkg, under the alias's name. That is how a user sees it.
//
// The apidiff command cannot do this. It compares a type of another package by its
// name alone, so it would miss a removed field, and refuse an alias that became a real type.
func adoptAliasedTypes(pkg *types.Package) {
	for _, name := range pkg.Scope().Names() {
		alias, ok := pkg.Scope().Lookup(name).(*types.TypeName)
		if !ok || !alias.Exported() || !alias.IsAlias() {
			continue
		}
		named, ok := types.Unalias(alias.Type()).(*types.Named)
		if ok && named.Obj().Pkg() != nil && inFolder(named.Obj().Pkg().Path(), "internal") {
			*named.Obj() = *types.NewTypeName(alias.Pos(), pkg, name, named)
		}
	}
}

func incompatibilities(released, current api) []string {
	var found []string
	for _, path := range slices.Sorted(maps.Keys(released)) {
		if current[path] == nil {
			found = append(found, path+": removed")
			continue
		}
		for _, change := range apidiff.Changes(released[path], current[path]).Changes {
			if !change.Compatible {
				found = append(found, path+": "+change.Message)
			}
		}
	}
	return found
}
