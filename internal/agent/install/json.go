package install

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tailscale/hujson"

	"github.com/agent-wt/git-agent-wt/internal/agent"
)

// entry adds one of our entries to a parsed file, or removes it.
type entry agent.JSONEntry

// jsonEntries edits a JSON file, which may have comments and trailing commas.
type jsonEntries []agent.JSONEntry

// isElement is true for an element of an array, and false for a member of an object.
func (e entry) isElement() bool { return e.Element != "" || e.HookMark != "" }

// recognize reports whether an element of the array is ours. It fails for a group that mixes our hook with others.
func (e entry) recognize(element jsonValue) (bool, error) {
	if e.HookMark == "" {
		return strings.TrimSuffix(element.text(), "/") == e.Element, nil
	}
	ours, all := 0, element.at("/hooks").elements()
	for _, hook := range all {
		if strings.Contains(hook.at("/command").text(), e.HookMark) {
			ours++
		}
	}
	if 0 < ours && ours < len(all) {
		return true, fmt.Errorf("our %s hook shares its group with another", e.Path[len(e.Path)-1])
	}
	return ours > 0, nil
}

// maxBrackets keeps the parser, which recurses, from exhausting the stack. No real settings file comes near it.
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
		if err := change(entry(e), &top); err != nil {
			return "", err
		}
	}
	return top.String(), nil
}

func (e entry) where(depth int) string {
	return cmp.Or(strings.Join(e.Path[:depth], "."), "its top level")
}

// member finds the next step of the path in parent, or returns -1.
func (e entry) member(parent *hujson.Value, depth int) (*hujson.Object, int, error) {
	object, ok := parent.Value.(*hujson.Object)
	if !ok {
		return nil, 0, fmt.Errorf("%s is not an object", e.where(depth))
	}
	named := func(m hujson.ObjectMember) bool { return jsonValue{&m.Name}.text() == e.Path[depth] }
	at := slices.IndexFunc(object.Members, named)
	if at >= 0 && slices.ContainsFunc(object.Members[at+1:], named) {
		return nil, 0, fmt.Errorf("it has %s twice", e.where(depth+1))
	}
	return object, at, nil
}

func (e entry) add(parent *hujson.Value, depth int, indent string) error {
	if depth == len(e.Path) {
		return e.addElement(parent, indent)
	}
	object, at, err := e.member(parent, depth)
	if err != nil {
		return err
	}
	if at >= 0 {
		return e.add(&object.Members[at].Value, depth+1, indent)
	}
	text := e.Value
	if e.isElement() {
		text = "[" + text + "]"
	}
	for _, key := range slices.Backward(e.Path[depth+1:]) {
		text = "{" + agent.Quote(key) + ": " + text + "}"
	}
	var last *hujson.Value
	if len(object.Members) > 0 {
		last = &object.Members[len(object.Members)-1].Value
	}
	value, err := following(last, &object.AfterExtra, text, indent, depth)
	name := hujson.Value{BeforeExtra: value.BeforeExtra, Value: hujson.String(e.Path[depth])}
	value.BeforeExtra = hujson.Extra(" ")
	object.Members = append(object.Members, hujson.ObjectMember{Name: name, Value: value})
	return err
}

func (e entry) addElement(parent *hujson.Value, indent string) error {
	if !e.isElement() { // the member is there, perhaps with the user's own flags
		return nil
	}
	array, ok := parent.Value.(*hujson.Array)
	if !ok {
		return fmt.Errorf("%s is not an array", e.where(len(e.Path)))
	}
	var last *hujson.Value
	for i := range array.Elements {
		last = &array.Elements[i]
		if ours, _ := e.recognize(jsonValue{last}); ours {
			return nil
		}
	}
	if e.IsExclusive && last != nil {
		return fmt.Errorf("%s has another hook, which ours must replace", e.where(len(e.Path)))
	}
	value, err := following(last, &array.AfterExtra, e.Value, indent, len(e.Path))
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

// remove takes the entry out, along with the objects and arrays that it leaves empty.
func (e entry) remove(parent *hujson.Value, depth int) error {
	if depth == len(e.Path) {
		return e.removeElements(parent)
	}
	object, at, err := e.member(parent, depth)
	if err != nil || at < 0 {
		return err
	}
	gone := &object.Members[at]
	if e.isElement() || depth+1 < len(e.Path) {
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
	before := slices.Concat(gone.Name.BeforeExtra, gone.Name.AfterExtra, gone.Value.BeforeExtra)
	closeGap(previous, before, gone.Value.AfterExtra, next)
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

// closeGap keeps the comments around a removed item, by moving them to next. If the item was the last,
// previous becomes the last item, and has a trailing comma only if the removed item had one.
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

// jsonValue reads a value whose shape is unknown. A value that is missing, or has another type, reads as empty.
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
