package testenv

import "os"

// Size chooses how much a sampled test tries: a little by default, so that the whole suite takes minutes,
// more under CI=true, and the most under AGENT_WT_TEST_LONG=1.
func Size[T any](quick, ci, long T) T {
	switch {
	case os.Getenv("AGENT_WT_TEST_LONG") == "1":
		return long
	case os.Getenv("CI") == "true":
		return ci
	}
	return quick
}
