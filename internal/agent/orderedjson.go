package agent

import (
	"slices"

	"github.com/tailscale/hujson"
)

// These functions change JSON objects without changing the order of their members.

func nameOf(m hujson.ObjectMember) string { return m.Name.Value.(hujson.Literal).String() }

// member returns the value of an object's member, or nil.
func member(object *hujson.Object, name string) *hujson.Value {
	for i, m := range slices.Backward(object.Members) {
		if nameOf(m) == name {
			return &object.Members[i].Value
		}
	}
	return nil
}

// objectAt returns a member that is an object, or nil.
func objectAt(object *hujson.Object, name string) *hujson.Object {
	value := member(object, name)
	if value == nil {
		return nil
	}
	inner, _ := value.Value.(*hujson.Object)
	return inner
}

// objectOf returns an object with one member.
func objectOf(name string, value hujson.ValueTrimmed) *hujson.Object {
	only := hujson.ObjectMember{Name: hujson.Value{Value: hujson.String(name)}, Value: hujson.Value{Value: value}}
	return &hujson.Object{Members: []hujson.ObjectMember{only}}
}

// keepMembers deletes the members that are not named.
func keepMembers(object *hujson.Object, names ...string) {
	object.Members = slices.DeleteFunc(object.Members, func(m hujson.ObjectMember) bool {
		return !slices.Contains(names, nameOf(m))
	})
}

// overlay merges top into base. Objects are merged, other values are replaced, and new members go last.
func overlay(base, top *hujson.Object) {
	for _, m := range top.Members {
		name := nameOf(m)
		below, above := objectAt(base, name), objectAt(top, name)
		if below != nil && above != nil {
			overlay(below, above)
		} else if existing := member(base, name); existing != nil {
			*existing = m.Value
		} else {
			base.Members = append(base.Members, m)
		}
	}
}
