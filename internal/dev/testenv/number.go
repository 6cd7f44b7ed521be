package testenv

import (
	"cmp"
	"os"
	"strconv"
	"testing"

	"gotest.tools/v3/assert"
)

// Number returns the positive number in an environment variable, or standard if the variable is not set.
func Number(t *testing.T, name string, standard int) int {
	t.Helper()
	number, err := strconv.Atoi(cmp.Or(os.Getenv(name), strconv.Itoa(standard)))
	assert.Assert(t, err == nil && number > 0, "%s must be a positive number", name)
	return number
}
