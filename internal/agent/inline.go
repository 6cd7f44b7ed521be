package agent

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// tomlTable is a part of a user's settings that we hand on to their client, whatever its shape.
type tomlTable = map[string]any

// tomlArray returns the elements of a decoded array, or none for another value.
func tomlArray(value any) []any {
	elements, _ := value.([]any)
	tables, _ := value.([]tomlTable)
	for _, table := range tables {
		elements = append(elements, table)
	}
	return elements
}

// without returns a table less one key, or nil if that leaves nothing. It returns any other value as it is.
func without(value any, key string) any {
	table, isTable := value.(tomlTable)
	if !isTable {
		return value
	}
	table = maps.Clone(table)
	delete(table, key)
	if len(table) == 0 {
		return nil
	}
	return table
}

// inlineTOML spells a decoded value on one line, which the library's encoder cannot do for a table.
func inlineTOML(value any) string {
	var parts []string
	switch value := value.(type) {
	case string:
		return Quote(value)
	case tomlTable:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			parts = append(parts, Quote(key)+"="+inlineTOML(value[key]))
		}
		return "{" + strings.Join(parts, ",") + "}"
	case []any, []tomlTable:
		for _, element := range tomlArray(value) {
			parts = append(parts, inlineTOML(element))
		}
		return "[" + strings.Join(parts, ",") + "]"
	}
	return fmt.Sprint(value)
}
