package main

import (
	"go/ast"
	"go/types"
	"reflect"
	"regexp"
	"slices"
	"strings"
)

func isTagged(tag string) bool {
	_, ok := reflect.StructTag(tag).Lookup("inject")
	return ok
}

var (
	quoted = regexp.MustCompile(`"(?:[^"\\]|\\.)*"`)
	word   = regexp.MustCompile(`\w+`)
)

func (c *checker) checkTags() {
	usesSluice := slices.ContainsFunc(c.Pkg.Imports(), func(p *types.Package) bool { return strings.HasPrefix(p.Path(), sluice+"/") })
	workers := c.workers()
	for _, file := range c.files {
		for _, n := range each[*ast.StructType](file) {
			s := structOf(c.TypesInfo.TypeOf(n))
			for i := 0; s != nil && i < s.NumFields(); i++ {
				c.checkSpelling(s.Field(i), s.Tag(i), usesSluice || len(workers) > 0)
			}
		}
	}
	for _, worker := range workers {
		c.checkFields(structOf(worker.Type()), map[*types.Struct]bool{})
	}
}

// checkSpelling is stricter where Sluice is in use: elsewhere a similar key may be another library's.
func (c *checker) checkSpelling(field *types.Var, tag string, strict bool) {
	for _, key := range word.FindAllString(quoted.ReplaceAllString(tag, " "), -1) {
		if !isTagged(tag) && (strings.EqualFold(key, "inject") || strict && nearInject(strings.ToLower(key))) {
			c.report(field.Pos(), "the tag `%s` of %s is misspelt, so the field is never filled: write `inject:\"\"`", tag, field.Name())
		}
	}
}

// nearInject reports whether one slip of the hand turns "inject" into key.
func nearInject(key string) bool {
	a, b := "inject", key
	for a != "" && b != "" && a[0] == b[0] {
		a, b = a[1:], b[1:]
	}
	for a != "" && b != "" && a[len(a)-1] == b[len(b)-1] {
		a, b = a[:len(a)-1], b[:len(b)-1]
	}
	return len(a) <= 1 && len(b) <= 1 || a == "" && b == "ed" || len(a) == 2 && len(b) == 2 && a[0] == b[1] && a[1] == b[0]
}

// checkFields reports the fields of a worker that need injecting, and that nothing sets.
func (c *checker) checkFields(s *types.Struct, seen map[*types.Struct]bool) {
	if s == nil || seen[s] {
		return
	}
	seen[s] = true
	for i := range s.NumFields() {
		field, t := s.Field(i).Origin(), s.Field(i).Type()
		switch {
		case isTagged(s.Tag(i)), field.Pkg() != c.Pkg, c.isSet(field):
		case isOut(t), oneOf(typeName(t), specPkg+".Task "+specPkg+".File"),
			is[*types.Pointer](t) && oneOf(typeName(t), specPkg+".Counter "+specPkg+".Counters"):
			c.report(field.Pos(), "%s has no inject tag, so it is never filled: add `inject:\"\"`", field.Name())
		case field.Embedded():
			c.checkFields(structOf(t), seen)
		case hasTags(structOf(t), map[*types.Struct]bool{}):
			c.report(field.Pos(), "the inject tags inside %s are out of reach, since it is neither embedded nor tagged: embed it, or tag it and bind it", field.Name())
		}
	}
}

// isSet reports whether the package sets a field, or hands it to code that may.
func (c *checker) isSet(field *types.Var) bool {
	return len(c.values[field]) > 0 || slices.ContainsFunc(c.uses[field], func(use cursor) bool {
		parent, ok := use.Parent().Node().(ast.Expr)
		return isAssigned(use) || ok && isAddress(parent)
	})
}

func hasTags(s *types.Struct, seen map[*types.Struct]bool) bool {
	if s == nil || seen[s] {
		return false
	}
	seen[s] = true
	for i := range s.NumFields() {
		if isTagged(s.Tag(i)) || s.Field(i).Embedded() && hasTags(structOf(s.Field(i).Type()), seen) {
			return true
		}
	}
	return false
}
