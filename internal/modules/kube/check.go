package kube

import (
	"errors"
	"slices"

	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/program"
	"github.com/telo-operator/telo-operator/kernel/value"
)

// checkObjects finds items that are sure to name one object.
func checkObjects(declared *program.Resource) error {
	object := declared.Config.Map("object")
	metadata := object.Map("metadata")
	count := len(declared.Config.List("forEach")) + declared.Config.Map("forEach").Len()
	if count < 2 || metadata == nil || program.ReadsItem(declared.Config.At("when")) {
		return nil
	}
	for _, part := range []any{object.At("apiVersion"), object.At("kind"), metadata.At("namespace"), metadata.At("name")} {
		// What a templated kind hands on may read the item.
		if e, computed := part.(*program.Expr); program.ReadsItem(part) || computed && e.SelfPath() != nil {
			return nil
		}
	}
	err := errors.New("every item names the same object; put something of `item` in its name or its namespace")
	return fault.Locate(err, "", declared.Node.Locate("object", "metadata", "name"))
}

func checkLookup(declared *program.Resource) error {
	object, selector := declared.Config.At("object"), declared.Config.At("selector")
	fields, _ := object.(*value.Map)
	name := fields.Map("metadata").At("name")
	// An expression may give null, and so leave the choice to the controller.
	for _, part := range []any{object, fields.At("metadata"), name, selector} {
		if _, computed := part.(*program.Expr); computed {
			return nil
		}
	}
	if (name == nil) == (selector == nil) {
		return fault.Locate(errNameOrSelector, "", declared.Node.Locate("object"))
	}
	return nil
}

// checkOutput finds the secrets that the manifest itself shows to be such.
func checkOutput(declared *program.Resource) error {
	for leaf := range value.Leaves(declared.Config.At("value")) {
		e, computed := leaf.(*program.Expr)
		if !computed {
			continue
		}
		for _, part := range e.Parts {
			if slices.ContainsFunc(part.Reveals(), func(path []string) bool { return isSecretPath(path, e.Block) }) {
				return fault.Locate(errSecretOutput(), "", e.At)
			}
		}
	}
	return nil
}

func isSecretPath(path []string, in *program.Block) bool {
	if path[0] != "resources" || len(path) < 3 {
		return path[0] == "secrets"
	}
	read := in.Lookup(path[1])
	if read == nil || read.Kind == nil || read.Kind.Module.Builtin == nil || read.Kind.Module.Builtin.Name != "kube" {
		return false
	}
	object, fields := read.Config.Map("object"), path[3:]
	if path[2] == "objects" && len(fields) > 0 {
		fields = fields[1:]
	}
	return object.Text("apiVersion") == "v1" && object.Text("kind") == "Secret" && (len(fields) == 0 || fields[0] == "data")
}
