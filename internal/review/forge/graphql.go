package forge

import "encoding/json"

// page is a part of a long list in a GraphQL answer.
type page[T any] struct {
	Nodes    []T
	PageInfo struct {
		HasNextPage bool
		EndCursor   string
	}
}

// graphQLString quotes a text. GraphQL has the same syntax for strings as JSON.
func graphQLString(text string) string {
	quoted, _ := json.Marshal(text) // a string can always be encoded
	return string(quoted)
}

// after is the argument that asks for the page behind a cursor.
func after(cursor string) string {
	if cursor == "" {
		return ""
	}
	return ", after: " + graphQLString(cursor)
}
