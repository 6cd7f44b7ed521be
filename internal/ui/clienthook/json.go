package clienthook

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tailscale/hujson"
)

// entry is one thing of ours in a JSON file: the member at path, or with recognize an element of the array there.
type entry struct {
	path  []string
	value string
	// recognize tells whether an element is ours, and fails for one that is only partly so.
	recognize func(element jsonValue) (bool, error)
	// alone is for an element that does harm beside others.
	alone bool
}

type jsonEntries []entry

// The parser recurses, and no settings file comes near this.
const maxBrackets = 20_000

func (entries jsonEntries) install(text string) (string, error) {
	if strings.TrimSpace(text) == "" && len(entries) > 0 {
		text = "{}\n"
	}
	return entries.each(text, func(e entry, top *hujson.Value) error { return e.add(top, 0, indentOf(top)) })
}

func (entries jsonEntries) uninstall(text string) (string, error) {
	edited, err := entries.each(text, func(e entry, top *hujson.Value) error { return e.remove(top, 0) })
	if edited != text && strings.Join(strings.Fields(edited), "") == "{}" {
		return "", err
	}
	return edited, err
}

func (entries jsonEntries) each(text string, change func(entry, *hujson.Value) error) (string, error) {
	if strings.TrimSpace(text) == "" {
		return text, nil
	}
	if strings.Count(text, "[")+strings.Count(text, "{") > maxBrackets {
		return "", fmt.Errorf("it has more than %d objects and arrays", maxBrackets)
	}
	top, err := hujson.Parse([]byte(text))
	if err != nil {
		return "", errors.New("it is not valid JSON: " + strings.TrimPrefix(err.Error(), "hujson: "))
	}
	for _, e := range entries {
		if err := change(e, &top); err != nil {
			return "", err
		}
	}
	return top.String(), nil
}

func (e entry) where(depth int) string {
	return cmp.Or(strings.Join(e.path[:depth], "."), "its top level")
}

// member finds the next step of the path in parent, or returns -1.
func (e entry) member(parent *hujson.Value, depth int) (*hujson.Object, int, error) {
	object, ok := parent.Value.(*hujson.Object)
	if !ok {
		return nil, 0, fmt.Errorf("%s is not an object", e.where(depth))
	}
	named := func(m hujson.ObjectMember) bool { return jsonValue{&m.Name}.text() == e.path[depth] }
	at := slices.IndexFunc(object.Members, named)
	if at >= 0 && slices.ContainsFunc(object.Members[at+1:], named) {
		return nil, 0, fmt.Errorf("it has %s twice", e.where(depth+1))
	}
	return object, at, nil
}

func (e entry) add(parent *hujson.Value, depth int, indent string) error {
	if depth == len(e.path) {
		return e.addElement(parent, indent)
	}
	object, at, err := e.member(parent, depth)
	if err != nil {
		return err
	}
	if at >= 0 {
		return e.add(&object.Members[at].Value, depth+1, indent)
	}
	text := e.value
	if e.recognize != nil {
		text = "[" + text + "]"
	}
	for _, key := range slices.Backward(e.path[depth+1:]) {
		text = "{" + quote(key) + ": " + text + "}"
	}
	var last *hujson.Value
	if len(object.Members) > 0 {
		last = &object.Members[len(object.Members)-1].Value
	}
	value, err := following(last, &object.AfterExtra, text, indent, depth)
	name := hujson.Value{BeforeExtra: value.BeforeExtra, Value: hujson.String(e.path[depth])}
	value.BeforeExtra = hujson.Extra(" ")
	object.Members = append(object.Members, hujson.ObjectMember{Name: name, Value: value})
	return err
}

func (e entry) addElement(parent *hujson.Value, indent string) error {
	if e.recognize == nil { // the member is there, perhaps with the user's own flags
		return nil
	}
	array, ok := parent.Value.(*hujson.Array)
	if !ok {
		return fmt.Errorf("%s is not an array", e.where(len(e.path)))
	}
	var last *hujson.Value
	for i := range array.Elements {
		last = &array.Elements[i]
		if ours, _ := e.recognize(jsonValue{last}); ours {
			return nil
		}
	}
	if e.alone && last != nil {
		return fmt.Errorf("%s has another hook, which ours must replace", e.where(len(e.path)))
	}
	value, err := following(last, &array.AfterExtra, e.value, indent, len(e.path))
	array.Elements = append(array.Elements, value)
	return err
}

// following lays text out as the item after last. It takes over the comments
// before the closing bracket, so that they stay beside what they describe.
func following(last *hujson.Value, closing *hujson.Extra, text, indent string, depth int) (hujson.Value, error) {
	comments := bytes.TrimRight(*closing, " \t\r\n")
	space, gap := (*closing)[len(comments):], " "
	if last == nil || bytes.Contains(space, []byte("\n")) {
		gap = "\n" + strings.Repeat(indent, depth+1)
		var spread bytes.Buffer
		if err := json.Indent(&spread, []byte(text), gap[1:], indent); err != nil {
			return hujson.Value{}, err
		}
		text = spread.String()
		if !bytes.Contains(space, []byte("\n")) {
			space = []byte("\n" + strings.Repeat(indent, depth))
		}
	}
	value, err := hujson.Parse([]byte(text))
	value.BeforeExtra = slices.Concat(comments, []byte(gap))
	value.AfterExtra = nil
	*closing = space
	if last != nil && last.AfterExtra != nil { // the file has trailing commas
		value.AfterExtra = hujson.Extra{}
	}
	return value, err
}

// remove also takes out the objects and arrays that it leaves empty.
func (e entry) remove(parent *hujson.Value, depth int) error {
	if depth == len(e.path) {
		return e.removeElements(parent)
	}
	object, at, err := e.member(parent, depth)
	if err != nil || at < 0 {
		return err
	}
	gone := &object.Members[at]
	if e.recognize != nil || depth+1 < len(e.path) {
		wasEmpty := isEmpty(gone.Value)
		if err := e.remove(&gone.Value, depth+1); err != nil || wasEmpty || !isEmpty(gone.Value) {
			return err
		}
	}
	next, previous := &object.AfterExtra, (*hujson.Value)(nil)
	if at+1 < len(object.Members) {
		next = &object.Members[at+1].Name.BeforeExtra
	} else if at > 0 {
		previous = &object.Members[at-1].Value
	}
	closeGap(previous, slices.Concat(gone.Name.BeforeExtra, gone.Name.AfterExtra, gone.Value.BeforeExtra), gone.Value.AfterExtra, next)
	object.Members = slices.Delete(object.Members, at, at+1)
	return nil
}

func (e entry) removeElements(parent *hujson.Value) error {
	array, ok := parent.Value.(*hujson.Array)
	if !ok {
		return nil
	}
	for at, gone := range slices.Backward(array.Elements) {
		ours, err := e.recognize(jsonValue{&gone})
		if err != nil {
			return err
		}
		if !ours {
			continue
		}
		next, previous := &array.AfterExtra, (*hujson.Value)(nil)
		if at+1 < len(array.Elements) {
			next = &array.Elements[at+1].BeforeExtra
		} else if at > 0 {
			previous = &array.Elements[at-1]
		}
		closeGap(previous, gone.BeforeExtra, gone.AfterExtra, next)
		array.Elements = slices.Delete(array.Elements, at, at+1)
	}
	return nil
}

// closeGap hands the comments around a removed item to what comes next. When it
// was the last, previous takes its place, with or without a trailing comma.
func closeGap(previous *hujson.Value, before, after hujson.Extra, next *hujson.Extra) {
	around := slices.Concat(before, after)
	if previous != nil && after == nil {
		around, previous.AfterExtra = slices.Concat(previous.AfterExtra, around), nil
	} else if previous != nil && previous.AfterExtra == nil {
		previous.AfterExtra = hujson.Extra{}
	}
	comments := bytes.TrimRight(around, " \t\r\n")
	if bytes.Contains(comments, []byte("//")) && !bytes.HasPrefix(bytes.TrimLeft(*next, "\r"), []byte("\n")) {
		comments = append(comments, '\n')
	}
	*next = slices.Concat(comments, *next)
}

func isEmpty(value hujson.Value) bool {
	switch v := value.Value.(type) {
	case *hujson.Object:
		return len(v.Members) == 0 && v.AfterExtra.IsStandard()
	case *hujson.Array:
		return len(v.Elements) == 0 && v.AfterExtra.IsStandard()
	}
	return false
}

// indentOf is the indentation of the file's first member.
func indentOf(top *hujson.Value) string {
	if object, ok := top.Value.(*hujson.Object); ok && len(object.Members) > 0 {
		before := string(object.Members[0].Name.BeforeExtra)
		if at := strings.LastIndexByte(before, '\n'); at >= 0 && strings.Trim(before[at+1:], " \t") == "" {
			return before[at+1:]
		}
	}
	return "  "
}

// jsonValue reads a value of any shape, or none: what is not there is empty.
type jsonValue struct{ *hujson.Value }

func (v jsonValue) at(pointer string) jsonValue { return jsonValue{v.Find(pointer)} }

func (v jsonValue) text() string {
	if v.Value == nil || v.Value.Value.Kind() != '"' {
		return ""
	}
	return v.Value.Value.(hujson.Literal).String()
}

func (v jsonValue) elements() (all []jsonValue) {
	if v.Value == nil || v.Value.Value.Kind() != '[' {
		return nil
	}
	for _, element := range v.Value.Value.(*hujson.Array).Elements {
		all = append(all, jsonValue{&element})
	}
	return all
}

// quote spells a string for JSON, and so for TOML.
func quote(text string) string { return string(hujson.String(text)) }
